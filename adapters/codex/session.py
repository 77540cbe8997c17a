"""One agent's conversation: exactly one end for every turn, whatever the server does."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from pathlib import Path

from adapters.codex.errors import is_context_full, turn_failure
from adapters.codex.escalation import has_network
from adapters.codex.gate import CallGate
from adapters.codex.requests import ServerRequests
from adapters.codex.stream import CodexStream
from adapters.codex.thread import Thread
from adapters.events import Cause, Compacted, Event, Failure, Outcome, TurnEnded, TurnStarted
from adapters.pending import listed
from adapters.session import Access, Json, Permissions, Prompt, Reply, SessionSpec
from adapters.tasks import Tasks
from adapters.transport.peer import RequestId, RpcError

RESTRICT_SECONDS = 10.0
INTERRUPT_SECONDS = 1.4  # leaves time to kill the commands within the two seconds promised


@dataclass(slots=True)
class CodexTurn:
    id: str = ""
    is_compaction: bool = False
    cancelling: bool = False
    report: Json | None = None  # Codex's account of the finished turn
    begun: asyncio.Event = field(default_factory=asyncio.Event)  # it has an id, or never will
    halted: asyncio.Event = field(default_factory=asyncio.Event)  # Codex is done with it
    ended: asyncio.Event = field(default_factory=asyncio.Event)  # `TurnEnded` has been emitted


class CodexSession:
    def __init__(
        self,
        thread: Thread,
        spec: SessionSpec,
        zone: tzinfo | None,
        release: Callable[["CodexSession"], Awaitable[None]],
        has_sandbox: Callable[[], Awaitable[bool]],
    ) -> None:
        self._thread = thread
        self._server = thread.server
        self._has_sandbox = has_sandbox
        self._recall = spec.recall
        self._zone = zone
        self._release = release
        self._queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self._stream = CodexStream(spec.classifier, thread.id)
        self._requests = ServerRequests(thread, spec, self._emit)
        self._gate = CallGate(thread, spec, self._emit, self.interrupt)
        self._turn: CodexTurn | None = None
        self._over = False  # `events` has been ended
        self._closed = False
        self._closing = asyncio.Lock()
        self._tasks = Tasks()
        self._server.listeners[thread.id] = self

    @property
    def id(self) -> str:
        return self._thread.id

    @property
    def transcript(self) -> Path | None:
        return self._thread.rollout

    @property
    def has_background_work(self) -> bool:
        subagents = self._stream.subagents.values()
        return bool(self._stream.running_calls) or any(each.running for each in subagents)

    @property
    def can_steer(self) -> bool:
        return True

    @property
    def gate_problem(self) -> str:
        return self._gate.problem

    async def events(self) -> AsyncIterator[Event]:
        while (event := await self._queue.get()) is not None:
            yield event
        self._queue.put_nowait(None)

    async def send(self, prompt: Prompt) -> None:
        await self._begin(CodexTurn(), partial(self._start_turn, prompt))

    async def compact(self) -> None:
        start = partial(self._thread.call, "thread/compact/start")
        await self._begin(CodexTurn(is_compaction=True), start)

    async def steer(self, steer_id: str, text: str) -> bool:
        self._stream.steers.add(steer_id)
        return await self._offer(text, clientUserMessageId=steer_id)

    async def restrict(self, access: Access) -> bool:
        """Codex fixes the permissions of a running turn, and of each sub-agent, as it begins."""
        old = self._requests.access
        if (access.level, has_network(access)) == (old.level, has_network(old)):
            return True
        if access.level is not Permissions.ASK:
            return False
        try:
            async with asyncio.timeout(RESTRICT_SECONDS):
                if self._turn or not self._thread.can_restrict or not await self._has_sandbox():
                    return False
                await self._thread.restrict_to_ask()
        except (TimeoutError, RpcError):
            return False
        self._requests.restrict(access)
        return not (self._turn or self._stream.subagents)

    async def answer(self, request_id: str, reply: Reply) -> None:
        if asked := self._stream.questions.pop(request_id, None):
            self._stream.answers.add(request_id)
            text = f"You asked: {asked.question}\nMy answer: {', '.join(listed(reply))}"
            await self._offer(text, clientUserMessageId=request_id)
        else:
            self._requests.answer(request_id, reply)

    async def interrupt(self) -> None:
        if turn := self._turn:
            if not turn.cancelling:  # Codex never answers a second interrupt
                turn.cancelling = True
                self._gate.withdraw()
                self._tasks.spawn(self._cancel(turn))
            await turn.ended.wait()

    async def close(self) -> None:
        async with self._closing:
            if self._closed:
                return
            await self.interrupt()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(INTERRUPT_SECONDS):
                    await self._stop_subagents()
            self._end_events()
            await self._tasks.close()
            await self._requests.close()
            await self._gate.close()
            await self._thread.unload(self._stream.subagents)
            await self._release(self)
            self._closed = True

    def notified(self, method: str, params: Json) -> None:
        self._requests.watch(method, params)
        self._gate.watch(method, params)
        is_own = params.get("threadId") == self.id
        if is_own and method == "turn/started":
            self._turn_started(params["turn"]["id"])
        turn = self._turn
        for event in self._stream.read(method, params, in_turn=bool(turn and turn.id)):
            self._emit(event)
            if isinstance(event, Compacted) and turn and not turn.is_compaction:
                self._tasks.spawn(self._remind())
        if "item" in params:
            self._server.listeners.update(dict.fromkeys(self._stream.subagents, self))
        if is_own and method == "turn/completed" and turn and turn.id == params["turn"]["id"]:
            self._turn_completed(turn, params["turn"])
        elif is_own and method == "thread/closed":
            self.disconnected("Codex closed the thread")

    def requested(self, request_id: RequestId, method: str, params: Json) -> bool:
        return not self._over and self._requests.handle(request_id, method, params)

    def disconnected(self, reason: str) -> None:
        self._gate.withdraw()
        self._emit(*self._stream.abandon_work())
        if self._turn:
            self._end(self._turn, Failure(Cause.CRASHED, reason))
        self._end_events()

    async def _begin(self, turn: CodexTurn, start: Callable[[], Awaitable[object]]) -> None:
        if self._turn:  # Codex began a turn of its own just now, and this one would join it
            self._tasks.spawn(self._begin_after(self._turn, turn, start))
        elif self._over:
            self._fail_unsent()
        else:
            self._turn = turn
            try:
                await start()
            except RpcError as error:
                self._end(turn, turn_failure({"message": str(error)}))

    async def _begin_after(
        self, earlier: CodexTurn, turn: CodexTurn, start: Callable[[], Awaitable[object]]
    ) -> None:
        await earlier.ended.wait()
        await self._begin(turn, start)

    def _fail_unsent(self) -> None:
        """The reader may not have reached the end of `events` yet, and must see this first."""
        unread = [self._queue.get_nowait() for _ in range(self._queue.qsize())]
        failed = TurnEnded(Outcome.FAILED, failure=Failure(Cause.CRASHED, "Codex is not running"))
        for event in (*filter(None, unread), failed, None):
            self._queue.put_nowait(event)

    async def _start_turn(self, prompt: Prompt) -> None:
        images = [{"type": "localImage", "path": str(path.absolute())} for path in prompt.images]
        await self._thread.tell(prompt.context)
        if not self._over:
            await self._thread.call("turn/start", input=[_text(prompt.text), *images])

    async def _offer(self, text: str, **params: object) -> bool:
        if (turn := self._turn) is None or turn.is_compaction:
            return False
        await turn.begun.wait()
        if turn.cancelling or turn.halted.is_set():
            return False
        try:
            message = [_text(text)]
            await self._thread.call("turn/steer", expectedTurnId=turn.id, input=message, **params)
        except RpcError:
            return False
        return True

    async def _remind(self) -> None:
        with contextlib.suppress(RpcError):  # the next prompt carries it all anyway
            await self._thread.tell(self._recall())

    def _turn_started(self, turn_id: str) -> None:
        if self._turn and self._turn.id not in ("", turn_id):  # it was still being cleaned up
            self._end(self._turn)
        if self._turn is None:
            self._turn = CodexTurn()
            self._emit(TurnStarted())
        self._turn.id = turn_id
        self._turn.begun.set()

    def _turn_completed(self, turn: CodexTurn, report: Json) -> None:
        turn.report = report
        turn.halted.set()
        if turn.cancelling:
            return
        error = report.get("error") or {}
        is_rejected = error and turn_failure(error).cause is Cause.REJECTED_INPUT
        if is_rejected and not is_context_full(error) and not turn.is_compaction:
            self._tasks.spawn(self._drop(turn, turn_failure(error)))
        else:
            self._end(turn)

    async def _drop(self, turn: CodexTurn, failure: Failure) -> None:
        """What the provider refused would otherwise be sent again with every later turn."""
        with contextlib.suppress(RpcError):
            await self._thread.drop_turn(turn.id)
            failure = replace(failure, dropped=True)
        self._end(turn, failure)

    async def _cancel(self, turn: CodexTurn) -> None:
        """The turn ends last, so that the next one's commands are never caught up in this."""
        try:
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await self._halt(turn)
        except TimeoutError:
            self._server.check_health()
        await self._thread.kill_commands()
        self._emit(*self._stream.abandon_work())
        is_stuck = not turn.halted.is_set()
        self._end(turn)
        if is_stuck and not turn.id:  # a server that was only slow must not run it unwatched
            self._tasks.spawn(self._thread.interrupt(self.id, turn_id=""))
        if is_stuck:
            self._end_events()

    async def _halt(self, turn: CodexTurn) -> None:
        await turn.begun.wait()
        if not turn.halted.is_set():
            await self._thread.interrupt(self.id, turn.id)
            await turn.halted.wait()
        await asyncio.gather(self._thread.close_terminals(self.id), self._stop_subagents())

    async def _stop_subagents(self) -> None:
        for thread_id, subagent in list(self._stream.subagents.items()):
            if subagent.running and subagent.turn_id:
                await self._thread.interrupt(thread_id, subagent.turn_id)
                await self._thread.close_terminals(thread_id)

    def _end(self, turn: CodexTurn, failure: Failure | None = None) -> None:
        if turn is not self._turn:
            return
        self._turn = None
        self._requests.withdraw(lambda pending: pending.thread_id == self.id)
        completed = (turn.report or {}).get("status") == "completed"
        events, answer = self._stream.end_turn(completed=completed)
        self._emit(*events, self._outcome(turn, answer, failure))
        for stage in (turn.begun, turn.halted, turn.ended):
            stage.set()

    def _outcome(self, turn: CodexTurn, answer: str, failure: Failure | None) -> TurnEnded:
        report = turn.report or {}
        if report.get("status") == "completed":
            return TurnEnded(Outcome.COMPLETED, answer)
        if turn.cancelling or report.get("status") == "interrupted":
            return TurnEnded(Outcome.CANCELLED, answer)
        failure = failure or turn_failure(report.get("error") or {}, self._zone)
        return TurnEnded(Outcome.FAILED, answer, failure)

    def _emit(self, *events: Event) -> None:
        if not self._over:
            for event in events:
                self._queue.put_nowait(event)

    def _end_events(self) -> None:
        if not self._over:
            self._requests.withdraw(lambda pending: True)
            self._gate.withdraw()
            self._over = True
            self._queue.put_nowait(None)


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
