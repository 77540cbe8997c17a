"""Puts each call of a thread and its sub-agents to `SessionSpec.gate`, and sees the verdict out."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Coroutine
from dataclasses import replace

import structlog

from adapters.codex import hook, hook_input, instructions, stops
from adapters.codex.hook_input import PendingCall
from adapters.codex.thread import Thread
from adapters.session import Json, SessionSpec, ToolCall
from adapters.tasks import Tasks, wait_for
from adapters.transport.peer import RpcError

log = structlog.get_logger()

HOLD_AFTER_SECONDS = 0.05  # a verdict that is quicker costs no requests
LAST_NOTE_SECONDS = 2.0
NO_REASON = "The user does not allow this call."
NOT_CHECKED = "AgEnD could not check this call against the user's guards."
WITHDRAWN = "It had not been allowed yet, and the wait was ended."


class CallGate:
    def __init__(
        self,
        thread: Thread,
        spec: SessionSpec,
        emit: Callable[..., None],
        interrupt: Callable[[], Coroutine[None, None, None]],
    ) -> None:
        self._thread = thread
        self._spec = spec
        self._emit = emit
        self._interrupt = interrupt
        self._waiting: dict[PendingCall, asyncio.Task[str | None]] = {}
        # Codex may drop a note that is added to a turn as it aborts, so these wait for its end.
        self._withdrawn: dict[str, list[str]] = defaultdict(list)  # by thread
        self._telling: list[asyncio.Task[None]] = []
        self._failure = ""  # of the hook's latest run
        self._tasks = Tasks()
        if thread.socket:
            thread.socket.decide = self._decide

    @property
    def problem(self) -> str:
        return self._thread.hook_problem or self._failure

    def watch(self, method: str, params: Json) -> None:
        match method, params:
            case "turn/completed", {"threadId": thread_id}:
                self.withdraw(thread_id)  # or a later Allow would run what nobody waits for
                if notes := self._withdrawn.pop(thread_id, None):
                    self._telling = [one for one in self._telling if not one.done()]
                    self._telling += (self._tasks.spawn(self._tell(thread_id, n)) for n in notes)
            case "hook/completed", {"run": {"sourcePath": hook.SOURCE} as run}:
                self._hook_ran(params["threadId"], run)

    def withdraw(self, thread_id: str | None = None) -> None:
        """Stop the calls that wait: one thread's, or all."""
        for pending in list(self._waiting):
            if thread_id in (None, pending.thread_id):
                self._withdrawn[pending.thread_id].append(self._stop(pending, WITHDRAWN))

    async def close(self) -> None:
        if self._telling:
            await asyncio.wait(self._telling, timeout=LAST_NOTE_SECONDS)
        await self._tasks.close()

    async def _decide(self, asked: Json, hung_up: asyncio.Future[None]) -> str | None:
        pending = hook_input.read(asked, self._spec)
        verdict = self._waiting[pending] = self._tasks.spawn(self._ask(pending.call))
        hung_up.add_done_callback(lambda _: verdict.cancel())
        answered = asyncio.Event()
        self._tasks.spawn(self._hold_model(pending.thread_id, answered))
        try:
            await asyncio.wait([verdict], timeout=hook.TIMEOUT_SECONDS / 2)
            if pending not in self._waiting:
                return WITHDRAWN
            is_decided = verdict.done() and not verdict.cancelled()
            if (reason := verdict.result() if is_decided else WITHDRAWN) is not None:
                await self._tell(pending.thread_id, self._stop(pending, reason))
            return reason
        finally:
            self._waiting.pop(pending, None)
            answered.set()

    async def _ask(self, call: ToolCall) -> str | None:
        try:
            if call.name.startswith("mcp__"):
                call = replace(call, name=await self._thread.mcp_tool_name(call.name))
            reason = await self._spec.gate(call) if self._spec.gate else None
        except Exception:
            log.exception("could not check a tool call", tool=call.name)
            return NOT_CHECKED
        # Codex would run a call that is stopped for a blank reason.
        return None if reason is None else reason.strip() or NO_REASON

    async def _hold_model(self, thread_id: str, answered: asyncio.Event) -> None:
        """Code mode would soon tell the model that its script is running, and let it go on."""
        await wait_for(answered, HOLD_AFTER_SECONDS)
        if not answered.is_set():
            with contextlib.suppress(RpcError):
                await self._thread.server.call("thread/increment_elicitation", threadId=thread_id)
                await answered.wait()
                await self._thread.server.call("thread/decrement_elicitation", threadId=thread_id)

    def _stop(self, pending: PendingCall, reason: str) -> str:
        """Returns the note for the thread's history."""
        self._waiting.pop(pending).cancel()
        self._report(pending.thread_id, note := stops.note(pending.item, reason))
        return note

    def _report(self, thread_id: str, note: str) -> None:
        if thread_id == self._thread.id:  # a sub-agent's calls are not the agent's
            self._emit(*stops.events(note, self._spec.classifier))

    async def _tell(self, thread_id: str, note: str) -> None:
        with contextlib.suppress(RpcError):  # some sub-agents take no input from outside
            told = [instructions.developer_message(note)]
            await self._thread.server.call("thread/inject_items", threadId=thread_id, items=told)

    def _hook_ran(self, thread_id: str, run: Json) -> None:
        said = " ".join(entry["text"] for entry in run["entries"])
        self._failure = ""
        if run["status"] == "failed":  # the hook's shell did not start, or was killed
            self._failure = f"AgEnD's hook failed in Codex, which let a call through: {said}"
            if self._spec.guarded:
                self._tasks.spawn(self._interrupt())
        elif said.endswith(hook.UNREACHABLE):
            self._failure = f"Codex could not reach AgEnD, so a call was stopped: {said}"
            call_id = run["id"].rpartition(f"{hook.SOURCE}:")[2]
            note = stops.note({"id": call_id, "type": "dynamicToolCall", "tool": "tool"}, said)
            self._report(thread_id, note)
            self._tasks.spawn(self._tell(thread_id, note))
            self._tasks.spawn(self._listen_again())

    async def _listen_again(self) -> None:
        if self._thread.socket:
            with contextlib.suppress(OSError):  # the next call then fails as this one did
                await self._thread.socket.listen()
