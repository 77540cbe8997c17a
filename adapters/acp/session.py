"""One conversation with an ACP agent. Subclasses add what their agent has beyond the protocol."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path

import structlog

from adapters import gate
from adapters.acp import prompts, settings
from adapters.acp.approvals import CANCELLED, AcpApprovals, is_question, refuse
from adapters.acp.errors import diagnose
from adapters.acp.process import EXIT_SECONDS, AgentProcess
from adapters.acp.shapes import number_at, object_at, objects_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.acp.turn import AcpTurn
from adapters.acp.updates import Updates
from adapters.events import (
    Cause,
    Compacted,
    ContextUsed,
    Event,
    Failure,
    ReplyDelivered,
    RequestWithdrawn,
)
from adapters.session import Access, BackendError, Catalog, Json, Prompt, Reply, SessionSpec
from adapters.tasks import Tasks, wait_for
from adapters.transport.mcp import SERVER
from adapters.transport.peer import Refused
from adapters.transport.tool_server import ToolServer

log = structlog.get_logger()

CANCEL_SECONDS = 1.5  # for the agent to end a turn, before it is killed
CANCEL_REPEAT_SECONDS = 0.3  # a cancel that overtakes its prompt is ignored
LATE_SECONDS = 2.0  # for something that the agent is about to say


class AcpSession:
    login = ""  # the shell command that logs the agent in

    def __init__(self, process: AgentProcess, greeting: Json, spec: SessionSpec) -> None:
        self.id = spec.resume or ""
        self.approvals = AcpApprovals(spec, self._pass_on, self._emit)
        self.catalog = Catalog()
        self._process = process
        self._capabilities = object_at(greeting, "agentCapabilities")
        self._spec = spec
        self._tools = ToolServer(spec.tools)
        self._gate = gate.GateChecks(spec.gate)
        self._gates_requests = bool(spec.gate)  # for want of a hook that sees every call
        self._halted = False  # from a cancel to the next turn, no call may start
        self._tasks = Tasks()
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()  # None: the agent is gone
        self._turn: AcpTurn | None = None
        self._stopping: asyncio.Task[None] | None = None
        self._commands: set[str] = set()
        self._commands_listed = asyncio.Event()
        self._instructed = False
        self._held_context = ""
        process.on_notification = self._on_notification
        process.on_permission = self._on_permission

    @property
    def transcript(self) -> Path | None:
        return None

    @property
    def has_background_work(self) -> bool:
        return False

    @property
    def can_steer(self) -> bool:
        return False

    @property
    def gate_problem(self) -> str:
        return ""

    async def begin(self) -> Json:
        """Make or load the conversation. What a load replays is dropped, as no turn is running."""
        self._tasks.spawn(self._watch())
        params = {"cwd": str(self._spec.directory), "mcpServers": await self._serve_tools()}
        if self._spec.resume:
            return await self._load(params | {"sessionId": self.id})
        opened = await self._process.request("session/new", **params)
        self.id = text_at(opened, "sessionId")
        return opened

    async def configure(self, opened: Json) -> None:
        self.catalog = await settings.apply(self._process, self.id, opened, self._spec)

    async def events(self) -> AsyncIterator[Event]:
        while True:
            if event := await self._events.get():
                yield event
            elif not self._turn and self._events.empty():  # a turn may be sent to a dead agent
                self._events.put_nowait(None)
                return

    async def send(self, prompt: Prompt) -> None:
        self._hold(prompt.context)
        await self._start_turn(lambda turn: self._converse(turn, prompt))

    async def compact(self) -> None:
        await self._start_turn(self._compact)

    async def steer(self, steer_id: str, text: str) -> bool:
        return False

    async def restrict(self, access: Access) -> bool:
        return self.approvals.restrict(access)

    async def answer(self, request_id: str, reply: Reply) -> None:
        self.approvals.answer(request_id, reply)

    async def interrupt(self) -> None:
        if not (turn := self._turn):
            return
        turn.cancelled = self._halted = True
        turn.changed.set()
        if turn.updates.may_run_commands and not turn.ending_commands:
            ending = self._process.end_commands(spared=turn.older_processes)
            turn.ending_commands = self._tasks.spawn(ending)
        try:
            async with asyncio.timeout(CANCEL_SECONDS):
                while not turn.ended.is_set():
                    self._cancel()
                    self._withdraw_all()
                    await wait_for(turn.ended, CANCEL_REPEAT_SECONDS)
        except TimeoutError:
            await self._stop(patience=0)
            await turn.ended.wait()

    async def close(self) -> None:
        if turn := self._turn:
            turn.cancelled = True
        await self._stop()
        if turn:
            await turn.ended.wait()
        await self._gate.close()
        await self._tasks.close()

    async def abandon(self) -> None:
        """Close a session that failed to open, without waiting for an agent that may hang."""
        await self._stop(patience=0)
        await self.close()

    async def _serve_tools(self) -> list[Json]:
        if not self._spec.tools:
            return []
        url, headers = await self._tools.start()
        named = [{"name": name, "value": value} for name, value in headers.items()]
        return [{"type": "http", "name": SERVER, "url": url, "headers": named}]

    async def _load(self, params: Json) -> Json:
        return await self._process.request("session/load", **params)

    async def _compact(self, turn: AcpTurn) -> Json:
        """Plain ACP has no compaction."""
        return {}

    def _cancel(self) -> None:
        self._process.notify("session/cancel", sessionId=self.id)

    async def _settle(self) -> None:
        """Runs after the agent's last word in a turn, before `TurnEnded`."""

    def _tidy(self, message: str) -> str:
        """The message without what the agent adds for its own interface."""
        return message

    async def _explain(self, refusal: str) -> None:
        """ACP's rejection carries no reason, so the model gets it with the next prompt."""
        self._hold(refusal)

    async def _pass_on(self, request_id: str, call: AcpToolCall, words: str) -> bool:
        """Give the model the words that deny a call, and report their fate. Plain ACP cannot."""
        if not self._turn:  # and no further prompt is coming
            self._emit(RequestWithdrawn(request_id))
        return not self._turn

    def _hold(self, context: str) -> None:
        self._held_context = "\n\n".join(filter(None, (self._held_context, context)))

    def _compacted(self) -> None:
        self._instructed = False
        self._emit(Compacted())

    async def _start_turn(self, work: Callable[[AcpTurn], Awaitable[Json]]) -> None:
        self._halted = False
        self._turn = AcpTurn(Updates(self._spec.classifier, self._tidy, self._spec.streams_text))
        self._tasks.spawn(self._run_turn(self._turn, work))
        await asyncio.sleep(0)  # puts the request ahead of any steer or cancel

    async def _run_turn(self, turn: AcpTurn, work: Callable[[AcpTurn], Awaitable[Json]]) -> None:
        reply: Json = {}
        failure = None
        try:
            reply = await work(turn)
        except Refused as error:
            failure = diagnose(error, self.login)
        except BackendError as error:
            failure = error.failure
        except ConnectionError:
            await self._stop()
            failure = Failure(Cause.CRASHED, self._process.last_words)
        except Exception as error:  # whatever goes wrong, the turn must end
            log.exception("turn failed")
            failure = Failure(Cause.OTHER, repr(error))
        if turn.ending_commands:
            await asyncio.wait([turn.ending_commands])
        await self._settle()
        self._withdraw_all()
        self._emit_all(turn.last_events(reply, failure))
        self._turn = None
        turn.ended.set()
        if self._stopping and self._stopping.done():
            self._events.put_nowait(None)

    async def _converse(self, turn: AcpTurn, prompt: Prompt) -> Json:
        images = [prompts.image_block(path) for path in prompt.images]
        # A command counts only at the very start, so context waits for the next prompt.
        ahead = "" if await self._is_command(prompt.text) else self._take_context(prompt.text)
        reply = await self._prompt(prompts.text_block(ahead + prompt.text), *images)
        written = self.approvals.written
        while written and not turn.cancelled:  # as a further prompt, which is the last resort
            words = "\n\n".join(written.values())
            self._emit_all([*turn.updates.end_message(), *map(ReplyDelivered, written)])
            written.clear()
            reply = await self._prompt(prompts.text_block(self._take_context(words) + words))
        return reply

    async def _prompt(self, *blocks: Json) -> Json:
        try:
            reply = await self._process.request("session/prompt", sessionId=self.id, prompt=blocks)
        except Refused:
            self._instructed = False  # the agent may not have kept the prompt
            raise
        self._instructed &= reply.get("stopReason") != "cancelled"
        return reply

    def _take_context(self, text: str) -> str:
        parts = ("" if self._instructed else self._spec.instructions, self._held_context)
        self._instructed, self._held_context = True, ""
        # Even empty, it keeps a path such as /etc/hosts from being dropped as an unknown command.
        return prompts.wrap(*parts) if any(parts) or text.lstrip().startswith("/") else ""

    async def _is_command(self, text: str) -> bool:
        if not text.startswith("/"):
            return False
        await wait_for(self._commands_listed, LATE_SECONDS)
        return text.split()[0][1:] in self._commands

    def _list_commands(self, commands: list[Json]) -> None:
        self._commands = {text_at(command, "name").removeprefix("/") for command in commands}
        self._commands_listed.set()

    def _on_notification(self, method: str, params: Json) -> None:
        if method != "session/update":
            return
        update = object_at(params, "update")
        if self._is_ours(params):
            self._on_update(update)
        elif self._turn and "toolCallId" in update:  # a sub-agent's, which may ask for permission
            self._turn.updates.note(update)

    def _is_ours(self, params: Json) -> bool:
        return not self.id or params.get("sessionId", self.id) == self.id

    def _on_update(self, update: Json) -> None:
        if update.get("sessionUpdate") == "available_commands_update":
            self._list_commands(objects_at(update, "availableCommands"))
        elif turn := self._turn:
            self._emit_all(turn.updates.read(update))
            turn.changed.set()
            # After a cancel or a failure, OpenCode claims that nothing is used.
            if (used := number_at(update, "used")) and (size := number_at(update, "size")):
                self._emit(ContextUsed(min(used / size, 1.0)))

    async def _on_permission(self, request: Json) -> Json:
        turn = self._turn
        if not turn and not self.has_background_work:
            return CANCELLED
        updates = turn.updates if turn else Updates(self._spec.classifier)
        call = updates.note(object_at(request, "toolCall"))
        gated = self._gates_requests and not is_question(request)
        if turn:
            # OpenCode's request can overtake the update that says what the call is about.
            needs_more = partial(self.approvals.needs_arguments, request=request, gated=gated)
            calls = updates.calls
            await turn.wait_until(lambda: not needs_more(calls.get(call.id, call)), LATE_SECONDS)
            call = calls.get(call.id, call)
            if turn.cancelled or turn.ended.is_set():
                return CANCELLED
            self._emit_all(updates.end_message())
        if gated and (refusal := await self._refusal(call)):
            if refusal == gate.CANCELLED:
                return CANCELLED
            await self._explain(f"AgEnD refused your call to {call.name}: {refusal}")
            return refuse(request)
        by_subagent = not self._is_ours(request)
        return await self.approvals.decide(self.id, call, request, by_subagent=by_subagent)

    async def _refusal(self, call: AcpToolCall, servers: Iterable[str] = ()) -> str | None:
        if self._halted or self._stopping:
            return gate.CANCELLED
        return await self._gate.refusal(call.for_gate(self._spec.directory, (SERVER, *servers)))

    def _withdraw_all(self) -> None:
        self.approvals.withdraw_all()
        self._emit_all(map(RequestWithdrawn, self.approvals.written))
        self.approvals.written.clear()
        self._gate.withdraw_all()

    async def _watch(self) -> None:
        await self._process.ended.wait()
        await self._stop()

    async def _stop(self, patience: float = EXIT_SECONDS) -> None:
        self._stopping = self._stopping or self._tasks.spawn(self._shut_down(patience))
        await asyncio.shield(self._stopping)

    async def _shut_down(self, patience: float) -> None:
        self._gate.withdraw_all()
        await self._process.stop(patience)
        await self._tools.close()
        self._events.put_nowait(None)
        if self._turn:
            self._turn.changed.set()

    def _emit(self, event: Event) -> None:
        self._events.put_nowait(event)

    def _emit_all(self, events: Iterable[Event]) -> None:
        for event in events:
            self._emit(event)
