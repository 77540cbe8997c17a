"""One conversation with one long-lived `claude` process."""

import asyncio
import contextlib
import tempfile
import time
import uuid
from collections import deque
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from pathlib import Path

from adapters.claude import command, errors, gate, host, placeholders, prompts, skills
from adapters.claude.access import redirect_caches
from adapters.claude.approvals import ClaudeApprovals
from adapters.claude.grants import CONTROL_SECONDS, ClaudeGrants
from adapters.claude.plan_mode import EXIT, ClaudePlanMode
from adapters.claude.stream import ClaudeStream
from adapters.claude.turn import ClaudeTurn
from adapters.claude.wire import MARK, Wire
from adapters.events import Cause, Event, Failure, Outcome, TurnEnded, TurnStarted
from adapters.failures import timed_out
from adapters.session import (
    Access,
    BackendError,
    Json,
    Launch,
    Permissions,
    Prompt,
    Reply,
    SessionSpec,
)
from adapters.tasks import Tasks
from adapters.transport import mcp, processes
from adapters.transport.peer import RpcError

INTERRUPT_SECONDS = 1.5  # after which the CLI is killed
EXIT_SECONDS = 2.0  # for an idle CLI to save its transcript and leave


class ClaudeSession:
    """See `adapters.session.Session`."""

    def __init__(self, launch: Launch, spec: SessionSpec) -> None:
        self.id = spec.resume or str(uuid.uuid4())
        self.models: list[Json] = []  # as the CLI lists them
        self._launch = launch
        self._spec = spec
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._emit = self._events.put_nowait
        self._wire = Wire(self.id, self._on_frame, self._on_request)
        self._stream = ClaudeStream(spec.classifier, resumed=bool(spec.resume))
        self._grants = ClaudeGrants(self._wire, spec.access, spec.grants)
        self._approvals = ClaudeApprovals(spec.classifier, self._grants, self._emit)
        self._plan_mode = plan_mode = ClaudePlanMode(launch.env)
        self._gate = gate.ClaudeGate(spec.gate, spec.directory, plan_mode) if spec.gate else None
        self._reminder = host.ContextReminder(spec.recall)
        self._skills = skills.ClaudeSkills(spec.skills, launch.env)
        self._tasks = Tasks()
        self._files = contextlib.ExitStack()
        self._turn: ClaudeTurn | None = None
        self._turn_ended = asyncio.Event()
        self._held: deque[Prompt] = deque()  # sent just as the CLI began a turn of its own
        self._model: str | None = None
        self._transcript: Path | None = None
        self._supervisor: asyncio.Task[None] | None = None
        self._stopped = False  # on purpose, so the CLI's end is no crash
        self._gone: Failure | None = None

    @property
    def transcript(self) -> Path | None:
        known = self._transcript
        if not (known and known.stem == self.id and known.exists()):
            self._transcript = command.transcript(self._launch.env, self._spec.directory, self.id)
        return self._transcript

    @property
    def has_background_work(self) -> bool:
        return self._stream.has_background_work and not self._gone

    @property
    def can_steer(self) -> bool:
        return True

    @property
    def gate_problem(self) -> str:
        return self._gate.problem if self._gate else ""

    @property
    def is_alive(self) -> bool:
        return self._gone is None

    async def start(self) -> None:
        spec = self._spec
        with contextlib.ExitStack() as files:
            try:
                async with asyncio.timeout(spec.start_timeout):
                    await self._spawn(files)
                    await self._initialize()
            except TimeoutError:
                raise BackendError(timed_out(spec.start_timeout)) from None
            self._files = files.pop_all()
        self._supervisor = self._tasks.spawn(self._supervise())

    async def events(self) -> AsyncIterator[Event]:
        while self.is_alive or not self._events.empty():
            if (event := await self._events.get()) is not None:
                yield event

    async def send(self, prompt: Prompt) -> None:
        await self._skills.before_turn(self._wire)
        await self._leave_plan_mode()
        self._held.append(prompt)
        self._begin_next()

    async def steer(self, steer_id: str, text: str) -> bool:
        turn = self._turn
        if turn is None or turn.stopping or self._held or not text.strip():
            return False
        message = prompts.verbatim_message(text)
        turn.queued[message["uuid"]] = steer_id
        self._wire.write(message)
        return True

    async def interrupt(self) -> None:
        if (turn := self._turn) is None:
            return
        turn.stopping = True
        turn.unsent += len(self._held)
        self._held.clear()
        ended = self._turn_ended
        try:
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await self._wire.request("interrupt", cancel_queued=True)
                await ended.wait()
        except (TimeoutError, RpcError):
            if not ended.is_set():
                self._stopped = True
                await self._wire.kill_all()
                await ended.wait()
        detached = await asyncio.to_thread(self._wire.detached_since, turn.began)
        if not self._wire.ended.is_set():  # else the mark may be a resumed session's by now
            await processes.end(detached)

    async def restrict(self, access: Access) -> bool:
        if access.level is not Permissions.ASK:
            # The sandbox gets its environment at the start, and remembers each host it let through.
            return access.level is Permissions.FULL
        return await self._grants.restrict(access)

    async def answer(self, request_id: str, reply: Reply) -> None:
        self._approvals.answer(request_id, reply)

    async def compact(self) -> None:
        await self.send(Prompt("/compact"))

    async def close(self) -> None:
        self._stopped = True
        busy = self._turn is not None or self.has_background_work
        if self.is_alive:
            await self._wire.stop(0 if busy else EXIT_SECONDS)
        if self._supervisor:
            await asyncio.wait([self._supervisor])
        await self._tasks.close()

    async def _spawn(self, files: contextlib.ExitStack) -> None:
        spec, env = self._spec, command.environment(self._launch)
        argv = command.program(self._launch) + command.session_flags(spec, self.id)
        if not spec.directory.is_dir():
            raise BackendError(Failure(Cause.OTHER, f"{spec.directory} is not a directory"))
        if spec.resume:  # if AgEnD was killed, its CLI may still be at work on this conversation
            await processes.end_marked(MARK, self.id)
            self._check_transcript()
        if spec.access.level is Permissions.WORKSPACE:
            folder = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="agend-")))
            env |= await asyncio.to_thread(placeholders.hide_from_git, spec, env, folder / "ignore")
            env |= redirect_caches(spec.access, env, folder / "env")
        await self._skills.before_start()
        await self._wire.start(argv, spec.directory, env)

    def _check_transcript(self) -> None:
        """The CLI would report a file that it cannot open just now as no conversation at all."""
        try:
            if transcript := self.transcript:
                transcript.open("rb").close()
        except FileNotFoundError:
            pass
        except OSError as error:
            raise BackendError(Failure(Cause.OTHER, str(error))) from error

    async def _initialize(self) -> None:
        try:
            # Sent here because a command line is too short for them, and open to every user.
            instructions = self._spec.instructions
            hooks = skills.with_hook({**host.HOOKS, **(gate.HOOKS if self._gate else {})})
            reply = await self._wire.request(
                "initialize", hooks=hooks, appendSystemPrompt=instructions
            )
            self.models = reply.get("models") or []
            if self._gate:
                await self._gate.verify(self._wire, reply)
            binary = await self._wire.request("get_binary_version")
            if outdated := errors.outdated(binary.get("version", "")):
                raise BackendError(outdated)
        except BaseException as error:
            self._wire.kill()
            await self._wire.stop()
            if isinstance(error, RpcError):
                failure = errors.start_failure(str(error), resuming=bool(self._spec.resume))
                raise BackendError(failure) from error
            raise

    async def _supervise(self) -> None:
        """Once the CLI has gone, for whatever reason, settle all that was waiting on it."""
        await self._wire.ended.wait()
        self._approvals.withdraw_all()
        self._spec.grants.end_session()
        await self._wire.stop()
        if self._gate:
            await self._gate.checks.close()
        self._files.close()
        self._gone = Failure(Cause.CRASHED, self._wire.last_words)
        if turn := self._turn:
            turn.cut_off(None if self._stopped else self._gone)
            self._end_turn(turn)
        self._emit(None)  # wakes the reader

    def _begin_next(self) -> None:
        while self._held and self._turn is None:
            prompt = self._held.popleft()
            if self._gone:
                self._emit(TurnEnded(Outcome.FAILED, failure=self._gone))
                continue
            try:
                message = prompts.prompt_message(prompt)
            except BackendError as error:
                self._emit(TurnEnded(Outcome.FAILED, failure=error.failure))
                continue
            self._turn = ClaudeTurn(time.time(), {message["uuid"]: None})
            self._wire.write(message)

    def _end_turn(self, turn: ClaudeTurn) -> None:
        if self._turn is not turn:
            return
        self._turn = None
        if turn.outcome is Outcome.CANCELLED:
            self._approvals.withdraw_all()
        ended = turn.ending()
        self._emit(replace(ended, answer=self._plan_mode.answer_with_plan(ended.answer)))
        self._publish([TurnEnded(Outcome.CANCELLED)] * turn.unsent)
        self._turn_ended.set()
        self._turn_ended = asyncio.Event()
        self._begin_next()

    def _publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._emit(event)

    def _on_frame(self, frame: Json) -> None:
        if (frame.get("type"), frame.get("subtype")) == ("system", "init"):
            self._on_run_begun(frame)
        turn = self._turn
        self._plan_mode.watch(frame)
        self._publish(self._stream.read(frame, in_turn=turn is not None))
        if turn is None or turn.is_over:
            return
        self._publish(turn.follow(frame))
        if frame.get("type") == "result":
            turn.end_run(frame, self._stream.failure(frame))
        if not turn.is_over:
            return
        turn.stopping = True
        if turn.failure and turn.failure.cause is Cause.REJECTED_INPUT and turn.first_unanswered:
            self._tasks.spawn(self._rewind(turn))
        else:
            self._end_turn(turn)

    def _on_run_begun(self, frame: Json) -> None:
        self.id = frame.get("session_id") or self.id  # `/clear` begins another conversation
        if self._turn and self._turn.is_over:  # too late to rewind
            self._end_turn(self._turn)
        if self._turn is None:
            self._turn = ClaudeTurn(time.time(), running=True)
            self._emit(TurnStarted())
        if frame.get("model") != self._model:
            self._model = frame.get("model")
            self._tasks.spawn(self._measure_window())

    async def _on_request(self, request: Json) -> Json:
        match request["subtype"]:
            case "can_use_tool":
                denial = await self._gate.on_permission(request) if self._gate else None
                if not denial and request["tool_name"] == EXIT:
                    return self._plan_mode.submit(request["input"])
                return denial or await self._approvals.decide(request)
            case "mcp_message":
                return {"mcp_response": await mcp.answer(self._spec.tools, request["message"])}
            case "hook_callback" if self._gate and request["callback_id"] == gate.CALLBACK:
                return await self._gate.on_hook(request)
            case "hook_callback" if request["callback_id"] == skills.CALLBACK:
                return self._skills.on_hook(request)
            case "hook_callback":
                return self._reminder.on_hook(request)
            case "elicitation":  # an MCP server's form, which a chat cannot show
                return {"action": "decline"}
        raise NotImplementedError(request["subtype"])

    async def _leave_plan_mode(self) -> None:
        if self._plan_mode.is_on:
            await self._grants.apply_mode()  # if that fails, the next turn tries again

    async def _rewind(self, turn: ClaudeTurn) -> None:
        """Drop what the provider refused, or it would refuse every later turn too."""
        with contextlib.suppress(TimeoutError, RpcError):
            async with asyncio.timeout(CONTROL_SECONDS):
                target = turn.first_unanswered
                await self._wire.request("rewind_conversation", target_message_uuid=target)
                turn.failure = turn.failure and replace(turn.failure, dropped=True)
        self._end_turn(turn)

    async def _measure_window(self) -> None:
        """Beside the turn, once for each model. Only `summary` spares the provider's counter."""
        ended = self._turn_ended
        try:
            usage = await self._wire.request("get_context_usage", detail="summary")
            window = usage.get("autoWindowAhead") or usage.get("maxTokens", 0)
        except RpcError:
            await ended.wait()
            window = self._stream.nominal_window
        self._publish(self._stream.gauge.update(window=window))
