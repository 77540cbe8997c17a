"""What OpenCode needs beyond ACP: failures in time, compaction, questions and sub-agents."""

import asyncio
import contextlib
import json
import re
import time
from datetime import UTC, datetime

import structlog

from adapters.acp import prompts
from adapters.acp.errors import cause_in, diagnose
from adapters.acp.process import AgentProcess
from adapters.acp.session import LATE_SECONDS, AcpSession
from adapters.acp.shapes import at, number_at, object_at, objects_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.acp.turn import AcpTurn
from adapters.events import Cause, Failure, ReplyDelivered, RequestWithdrawn, SubagentFinished
from adapters.opencode.plugin import PluginServer
from adapters.opencode.server import OpencodeServer
from adapters.pending import question_from
from adapters.registry import BACKENDS
from adapters.session import BackendError, Json, Prompt, SessionSpec
from adapters.tasks import wait_for
from adapters.transport.peer import Refused

log = structlog.get_logger()

RETRY_SECONDS = 10.0  # OpenCode would go on in silence for a minute, or until a limit resets
LIMIT_WAIT_SECONDS = 60.0  # its own back-off stays below this, so a longer wait is a limit's
_OPTIONS = [
    {"optionId": "once", "kind": "allow_once"},
    {"optionId": "reject", "kind": "reject_once"},
]
_TASK_RESULT = re.compile(r"<task_result>(.*)</task_result>", re.DOTALL)


class OpencodeSession(AcpSession):
    login = BACKENDS["opencode"].login

    def __init__(self, process: AgentProcess, greeting: Json, spec: SessionSpec) -> None:
        super().__init__(process, greeting, spec)
        self._server: OpencodeServer | None = None
        self._plugin: PluginServer | None = None
        self._summary: list[str] | None = None  # what the model writes during `compact`
        self._compacting_unasked = False
        self._failing_since = 0.0
        self._error: Json = {}
        self._error_told = asyncio.Event()
        self._abort: asyncio.Task[None] | None = None
        self._permissions: dict[str, str] = {}  # the call that each open request is for
        self._replying = asyncio.Lock()

    @property
    def gate_problem(self) -> str:
        return (self._plugin.problem or self._gate.problem) if self._plugin else ""

    def adopt(self, plugin: PluginServer) -> None:
        """Answer the plugin from now on, and close it with the session."""
        self._plugin = plugin
        self._gates_requests &= bool(plugin.problem)  # or the person could be asked twice
        plugin.on_call = self._refusal

    async def begin(self) -> Json:
        # Asked now, before OpenCode starts other programs that may listen too.
        if port := await asyncio.to_thread(self._process.listening_port):
            self._server = OpencodeServer(port, self._process.env, self._spec.directory)
            self._tasks.spawn(self._follow(self._server))
        else:
            log.warning("OpenCode's server was not found; questions and sub-agents will hang")
        return await super().begin()

    async def close(self) -> None:
        await super().close()
        if self._plugin:
            await self._plugin.close()
        if self._server:
            await self._server.close()

    async def send(self, prompt: Prompt) -> None:
        if skills := self._spec.skills:
            await skills.refresh(frozenset())  # its own too, or a repair would wait for a restart
        await super().send(prompt)

    async def _load(self, params: Json) -> Json:
        try:
            return await super()._load(params)
        except Refused as error:  # its words are the same whatever the cause
            with contextlib.suppress(ConnectionError):
                if self._server and await self._server.is_missing(f"/session/{self.id}"):
                    raise BackendError(Failure(Cause.RESUME_FAILED, str(error))) from error
            raise

    def _cancel(self) -> None:
        """ACP's cancel has no reply, and OpenCode can carry it out late, on the next prompt."""
        if not self._server:
            super()._cancel()
        elif not self._abort or self._abort.done():
            self._abort = self._tasks.spawn(self._request_abort())

    async def _request_abort(self) -> None:
        await self._post(f"/session/{self.id}/abort", {})

    async def _settle(self) -> None:
        """The turn can end before the server has said that it took an abort or a reply."""
        while self._abort and not self._abort.done():
            await asyncio.wait([self._abort])
        async with self._replying:
            self._permissions.clear()

    def _list_commands(self, commands: list[Json]) -> None:
        super()._list_commands([*commands, {"name": "compact"}])

    async def _compact(self, turn: AcpTurn) -> Json:
        return await self._prompt(prompts.text_block("/compact"))

    async def _prompt(self, *blocks: Json) -> Json:
        summary: list[str] = []
        self._summary = summary if blocks[0]["text"].split(None, 1)[:1] == ["/compact"] else None
        self._error = {}
        self._error_told.clear()
        try:
            reply = await super()._prompt(*blocks)
        except Refused as error:
            if self._server:
                await wait_for(self._error_told, LATE_SECONDS)
            raise BackendError(provider_failure(self._error, error, self.login)) from error
        finally:
            self._summary = None
        if any(summary) and self._turn and not self._turn.cancelled:
            self._compacted()
        return reply

    def _on_update(self, update: Json) -> None:
        if self._summary is not None and update.get("sessionUpdate") == "agent_message_chunk":
            self._summary.append(text_at(update, "content", "text"))
            return
        if self._plugin and update.get("status") == "failed":
            self._plugin.on_call_failed(text_at(update, "rawOutput", "error"))
        call = self._turn and self._turn.updates.calls.get(text_at(update, "toolCallId"))
        super()._on_update(update)
        result = _TASK_RESULT.search(text_at(update, "rawOutput", "output"))
        if call and call.name == "task" and result:
            self._emit(SubagentFinished(text_at(call.arguments, "description"), result[1].strip()))

    async def _follow(self, server: OpencodeServer) -> None:
        try:
            async for event in server.events():
                if turn := self._turn:
                    self._on_event(turn, text_at(event, "type"), object_at(event, "properties"))
        except ConnectionError as error:
            await wait_for(self._process.ended, LATE_SECONDS)
            if not self._stopping:
                log.warning("lost OpenCode's events", reason=str(error))

    def _on_event(self, turn: AcpTurn, kind: str, event: Json) -> None:
        ours = self._is_ours({"sessionId": event.get("sessionID", self.id)})
        match kind:
            case "question.asked":
                self._tasks.spawn(self._pass_on_questions(turn, event))
            case "permission.asked":
                self._permissions[text_at(event, "id")] = _call_id(event)
                if not ours:
                    self._tasks.spawn(self._pass_on_permission(event))
            case "permission.replied":  # a rejection also rejects the others that are open
                self._permissions.pop(text_at(event, "requestID"), None)
            case "session.status" if at(event, "status", "type") == "retry":
                self._on_retry(turn, object_at(event, "status"))
            case "session.error" if ours:
                self._error = object_at(event, "error")
                self._error_told.set()
            case "message.updated" if at(event, "info", "summary") is True:
                turn.updates.muted.add(text_at(event, "info", "id"))
            case "message.part.updated":
                self._on_part(turn, object_at(event, "part"))
            case "session.compacted" if ours and self._compacting_unasked:
                self._compacting_unasked = False
                self._compacted()

    def _on_part(self, turn: AcpTurn, part: Json) -> None:
        ours = part.get("sessionID") == self.id
        if part.get("type") == "compaction" and ours:
            self._compacting_unasked = part.get("auto") is True
        elif part.get("type") == "tool" and not ours:
            call = {"toolCallId": part.get("callID"), "title": part.get("tool")}
            turn.updates.note(call | {"rawInput": at(part, "state", "input")})
            turn.changed.set()

    def _on_retry(self, turn: AcpTurn, status: Json) -> None:
        now = time.time()
        if status.get("attempt") == 1:
            self._failing_since = now
        next_try = (number_at(status, "next") or 0) / 1000
        if next_try - self._failing_since > RETRY_SECONDS and not turn.cancelled:
            turn.failure = retry_failure(text_at(status, "message"), next_try, now)
            self._tasks.spawn(self.interrupt())

    async def _pass_on_permission(self, asked: Json) -> None:
        """OpenCode sends only the top session's requests over ACP."""
        call = {
            "toolCallId": _call_id(asked),
            "title": asked.get("permission"),
            "kind": "other",
            "rawInput": asked.get("metadata"),
        }
        request = {"sessionId": asked.get("sessionID"), "toolCall": call, "options": _OPTIONS}
        decided = await self._on_permission(request)
        reply = text_at(decided, "outcome", "optionId") or "reject"
        await self._post(f"/permission/{asked.get('id')}/reply", {"reply": reply})

    async def _catch_up(self, turn: AcpTurn, call_id: str) -> None:
        """The server's events can overtake what the model said before that call, over ACP."""
        await turn.wait_until(lambda: call_id in turn.updates.calls or turn.cancelled, LATE_SECONDS)
        self._emit_all(turn.updates.end_message())

    async def _pass_on_questions(self, turn: AcpTurn, asked: Json) -> None:
        await self._catch_up(turn, _call_id(asked))
        if turn.ended.is_set():
            return
        questions = [
            question_from(one, multiple=one.get("multiple") is True)
            for one in objects_at(asked, "questions")
        ]
        answers, path = await self.approvals.ask(*questions), f"/question/{asked.get('id')}"
        if not all(answers):
            await self._post(f"{path}/reject", {})
            return
        async with self._replying:
            is_taken = await self._post(f"{path}/reply", {"answers": answers})
            fate = ReplyDelivered if is_taken else RequestWithdrawn
            self._emit_all(fate(question.request_id) for question in questions)

    async def _pass_on(self, request_id: str, call: AcpToolCall, words: str) -> bool:
        """Its server takes a reason with a rejection. The one over ACP then comes too late."""
        async with self._replying:
            permission = next((key for key, to in self._permissions.items() if to == call.id), "")
            rejection = {"reply": "reject", "message": words}
            if permission and await self._post(f"/permission/{permission}/reply", rejection):
                self._emit(ReplyDelivered(request_id))
                return True
        return await super()._pass_on(request_id, call, words)

    async def _post(self, path: str, body: Json) -> bool:
        assert self._server
        try:
            await self._server.post(path, body)
        except ConnectionError as error:  # usually because the turn was cancelled meanwhile
            log.info("OpenCode took no reply", path=path, reason=str(error))
            return False
        return True


def _call_id(permission: Json) -> str:
    return text_at(permission, "tool", "callID") or text_at(permission, "id")


def provider_failure(told: Json, error: Refused, login: str) -> Failure:
    """The ACP error lacks the HTTP status and body that OpenCode's own event has."""
    message = text_at(told, "data", "message")
    if not message:
        return diagnose(error, login)
    status, body = number_at(told, "data", "statusCode"), text_at(told, "data", "responseBody")
    detail = f"{message} (HTTP {status})" if status else message
    cause = cause_in(f"{told.get('name')} {detail} {body}") or diagnose(error, login).cause
    fix = login if cause is Cause.NOT_LOGGED_IN else ""
    return Failure(cause, detail, fix, _reset_time(body))


def retry_failure(message: str, next_try: float, now: float) -> Failure:
    if next_try - now < LIMIT_WAIT_SECONDS:
        return Failure(cause_in(message) or Cause.UNREACHABLE, message)
    cause = cause_in(message) or Cause.RATE_LIMIT
    return Failure(cause, message, resets_at=datetime.fromtimestamp(next_try, UTC))


def _reset_time(body: str) -> datetime | None:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if seconds := number_at(json.loads(body), "error", "resets_at"):
            return datetime.fromtimestamp(seconds, UTC)
    return None
