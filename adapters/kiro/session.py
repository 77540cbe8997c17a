"""Kiro's extensions to ACP, on both of its engines."""

import asyncio
import uuid
from pathlib import Path

from adapters.acp import prompts
from adapters.acp.errors import cause_in
from adapters.acp.process import AgentProcess
from adapters.acp.session import AcpSession
from adapters.acp.shapes import at, number_at, object_at, objects_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.acp.turn import AcpTurn
from adapters.events import (
    Cause,
    Event,
    Failure,
    ReplyDelivered,
    RequestWithdrawn,
    SteerDelivered,
    TextDelta,
)
from adapters.kiro.files import SessionFiles
from adapters.kiro.receipts import ReceiptFilter, without_receipts
from adapters.kiro.usage import context_used, credits_spent
from adapters.pending import denied_with
from adapters.registry import BACKENDS
from adapters.session import BackendError, Json, Prompt, SessionSpec
from adapters.transport.peer import METHOD_NOT_FOUND, Refused, RpcError

STEER_SECONDS = 3.0  # for Kiro to queue a steer, or to clear its queue
COMPACT_SECONDS = 300.0
STALL_SECONDS = 60.0  # for a turn to go on after its compaction has failed
# Kiro says exactly this when its security filter stops a call, and never answers the prompt.
_FILTERED = "Tool uses were interrupted, waiting for the next user prompt"
_STEER_ECHOES = ("AgentExecutionSteeringInjected", "steering_consumed", "steering_injected")
_OWN = "agend:"  # starts the id of a steer that is AgEnD's own
_REPLY = "reply:"  # with a request's id, that of the words that denied it


class KiroSession(AcpSession):
    login = BACKENDS["kiro-cli"].login

    def __init__(self, process: AgentProcess, greeting: Json, spec: SessionSpec) -> None:
        super().__init__(process, greeting, spec)
        self._v3 = at(self._capabilities, "_meta", "kiro") is not None
        self._steers: dict[str, str] = {}  # offered, and not yet echoed
        self._steering = asyncio.Lock()
        self._steerable = False
        self._compacting = False
        self._subagents_working = False
        self._trouble: Failure | None = None  # why this turn may end without an answer
        self._stall: asyncio.TimerHandle | None = None
        self._receipts = ReceiptFilter()

    @property
    def transcript(self) -> Path | None:
        return SessionFiles(self._process.env, self.id).transcript(v3=self._v3)

    @property
    def has_background_work(self) -> bool:
        return self._subagents_working and not self._stopping

    @property
    def can_steer(self) -> bool:
        return True

    async def steer(self, steer_id: str, text: str) -> bool:
        async with self._steering:
            if not self._steerable or not self._turn or self._turn.cancelled:
                return False
            self._steers[steer_id] = text  # the echo may come before the reply
            try:
                async with asyncio.timeout(STEER_SECONDS):
                    queued = (await self._request("_session/steer", message=text)).get("queued")
            except TimeoutError:
                return True  # it may yet be queued, and is then echoed or cleared like any other
            except RpcError:
                queued = False
            return queued is not False or self._steers.pop(steer_id, None) is None

    async def _load(self, params: Json) -> Json:
        files = SessionFiles(self._process.env, self.id)
        files.remove_stale_lock()
        if not self._v3 and files.header.exists():
            params = params | {"_meta": {"_kiro.dev/session_file": str(files.header)}}
        return await super()._load(params)

    async def _converse(self, turn: AcpTurn, prompt: Prompt) -> Json:
        # As a prompt it would go on after its turn, and Kiro ignores prompts meanwhile.
        if prompt.text.strip() == "/compact":
            return await self._compact(turn)
        return await super()._converse(turn, prompt)

    async def _prompt(self, *blocks: Json) -> Json:
        self._steerable, self._trouble = True, None
        try:
            reply = await super()._prompt(*blocks)
        finally:
            self._steerable = False
            self._not_stalled()
        if self._trouble and (turn := self._turn):
            self._emit_all(turn.updates.end_message())
            if not turn.updates.answer:
                raise BackendError(self._trouble)
        return reply

    async def _settle(self) -> None:
        """Kiro would keep an undelivered steer for the next turn, and the core sends it again."""
        async with self._steering:
            if not self._steers:
                return
            try:
                async with asyncio.timeout(STEER_SECONDS):
                    await self._request("_session/steer/clear")
            except (RpcError, TimeoutError):
                await self._stop()  # the queue ends with the process
            replies = (one.removeprefix(_REPLY) for one in self._steers if one.startswith(_REPLY))
            self._emit_all(map(RequestWithdrawn, replies))
            self._steers.clear()

    async def _compact(self, turn: AcpTurn) -> Json:
        self._compacting = True
        try:
            reply = await self._request_compaction()
            if reply.get("success") is False:
                raise BackendError(Failure(Cause.OTHER, text_at(reply, "message")))
            # The reply may only mean that it has begun.
            async with asyncio.timeout(COMPACT_SECONDS):
                while self._compacting and not turn.cancelled:
                    if self._stopping:
                        raise ConnectionError
                    turn.changed.clear()
                    await turn.changed.wait()
        except Refused as error:
            if error.code != METHOD_NOT_FOUND:
                raise
        except TimeoutError as error:
            raise BackendError(Failure(Cause.OTHER, "the compaction did not finish")) from error
        finally:
            self._compacting = False
        return {}

    async def _request_compaction(self) -> Json:
        if self._v3:
            return await self._request("_kiro/session/compact")
        command = {"command": "compact", "args": {}}
        return await self._request("_kiro.dev/commands/execute", command=command)

    async def _request(self, method: str, **params: object) -> Json:
        return await self._process.request(method, sessionId=self.id, **params)

    def _on_notification(self, method: str, params: Json) -> None:
        match method if self._is_ours(params) else "":
            case "_kiro.dev/metadata" if self._turn:
                self._emit_all(context_used(number_at(params, "contextUsagePercentage")))
                self._emit_all(credits_spent(objects_at(params, "meteringUsage"), "value"))
            case "_kiro.dev/session/update":
                if at(params, "update", "sessionUpdate") in _STEER_ECHOES:
                    self._on_echo(text_at(params, "update", "content"))
            case "_kiro.dev/compaction/status":
                status = text_at(params, "status", "type") or text_at(params, "status")
                self._on_compaction(status, text_at(params, "status", "error"))
            case "_kiro.dev/commands/available":
                self._list_commands(objects_at(params, "commands") + objects_at(params, "prompts"))
            case "_kiro.dev/subagent/list_update":
                states = [at(agent, "status", "type") for agent in objects_at(params, "subagents")]
                self._subagents_working = "working" in states
            case "_kiro.dev/error/rate_limit":
                words = text_at(params, "message") or "rate limit"
                self._trouble = Failure(cause_in(words) or Cause.RATE_LIMIT, words)
            case _:
                super()._on_notification(method, params)

    def _on_update(self, update: Json) -> None:
        info = object_at(update, "_meta", "kiro")
        if update.get("sessionUpdate") == "session_info_update" and self._turn:
            self._on_info(info)
        elif "agentSubtaskId" not in info or "toolCallId" in update:  # not a sub-agent's own text
            self._not_stalled()
            is_message = update.get("sessionUpdate") == "agent_message_chunk"
            if is_message and text_at(update, "content", "text").strip() == _FILTERED:
                self._give_up(Failure(Cause.FILTERED, _FILTERED))
            else:
                super()._on_update(update)

    def _tidy(self, message: str) -> str:
        return without_receipts(message)

    def _emit(self, event: Event) -> None:
        if shown := self._receipts.feed(event) if isinstance(event, TextDelta) else event:
            super()._emit(shown)

    def _give_up(self, failure: Failure) -> None:
        """End a turn that Kiro has left open. It takes no other prompt until this is cancelled."""
        if (turn := self._turn) and not turn.cancelled:
            turn.failure = failure
            self._tasks.spawn(self.interrupt())

    def _not_stalled(self) -> None:
        if self._stall:
            self._stall.cancel()

    def _on_info(self, info: Json) -> None:
        match kind := text_at(info, "kind"):
            case "context_usage":
                self._emit_all(context_used(number_at(info, "usagePercentage")))
            case "turn_completion":
                self._emit_all(credits_spent(objects_at(info, "promptTurnSummaries"), "usage"))
            case "steering_injected":
                self._on_echo(text_at(info, "content"))
            case "summarization_completed" | "summarization_failed":
                self._on_compaction(kind.removeprefix("summarization_"), text_at(info, "error"))

    def _on_echo(self, content: str) -> None:
        """An echo carries no id of ours, and may join several steers or decorate one."""
        delivered = [] if content else list(self._steers)[:1]
        for steer_id, text in sorted(self._steers.items(), key=lambda steer: -len(steer[1])):
            if text.strip() in content:
                content = content.replace(text.strip(), "", 1)
                delivered.append(steer_id)
        for steer_id in [steer_id for steer_id in self._steers if steer_id in delivered]:
            del self._steers[steer_id]
            if steer_id.startswith(_REPLY):
                self._emit(ReplyDelivered(steer_id.removeprefix(_REPLY)))
            elif not steer_id.startswith(_OWN):
                self._emit(SteerDelivered(steer_id))

    def _on_compaction(self, status: str, error: str) -> None:
        if status not in ("completed", "failed"):
            return
        asked, self._compacting = self._compacting, False
        if self._turn:
            self._turn.changed.set()
            failure = Failure(Cause.OTHER, error or "the compaction failed")
            self._not_stalled()
            if status == "failed" and asked:
                self._turn.failure = failure
            elif status == "failed" and self._steerable:
                self._trouble, loop = failure, asyncio.get_running_loop()
                self._stall = loop.call_later(STALL_SECONDS, self._give_up, failure)
        if status == "completed":
            self._compacted()
            if self._steerable:
                self._tasks.spawn(self._recall())

    async def _recall(self) -> None:
        parts = (self._spec.instructions, self._spec.recall())
        if any(parts):
            await self._tell(*parts)

    async def _explain(self, refusal: str) -> None:
        if not await self._tell(refusal):
            await super()._explain(refusal)

    async def _pass_on(self, request_id: str, call: AcpToolCall, words: str) -> bool:
        is_queued = await self.steer(_REPLY + request_id, denied_with(words))
        return is_queued or await super()._pass_on(request_id, call, words)

    async def _tell(self, *parts: str) -> bool:
        return await self.steer(f"{_OWN}{uuid.uuid4().hex}", prompts.wrap(*parts))
