"""A backend with no process, which keeps the `Session` contract and plays scripted turns."""

import asyncio
import itertools
import os
from dataclasses import dataclass, field

from adapters import events
from adapters.events import Category, Failure, Outcome, TurnEnded
from adapters.history import Exchange, PastConversation
from adapters.session import BackendError, Catalog, Decision, Probe, QueryReply, ToolCall
from adapters.tools.classify import Classifier
from tests.support.trees import shell

_ids = itertools.count(1)


class Gate:
    """A step that holds its turn until the test opens it. Steers get in as it opens."""

    def __init__(self):
        self.reached, self._open = asyncio.Event(), asyncio.Event()

    async def __call__(self, *_):
        self.reached.set()
        await self._open.wait()

    def open(self):
        self._open.set()


class UseTool:
    """A step that calls a fleet tool. `reply` is what it returned."""

    def __init__(self, tool, /, **arguments):
        self.name, self.arguments, self.reply = tool, arguments, None

    async def __call__(self, session):
        (tool,) = [tool for tool in session.spec.tools if tool.name == self.name]
        call_id = f"call-{next(_ids)}"
        session.emit(Classifier().tool(call_id, self.name, Category.OTHER))
        self.reply = await tool.call(self.arguments)
        session.emit(events.ToolFinished(call_id, self.reply.ok, self.reply.text))


class Run:
    """A step that puts a shell command, or a file tool's `writes`, to the gate as a CLI does.

    `refusal` is what the model was told. `asks` is the CLI's own approval, which follows the gate.
    A call that is not `gated` is one of a CLI without a hook. One that is `unseen` has no events.
    """

    def __init__(self, command="", *, writes="", ok=True, asks=None, gated=True, unseen=False):
        self.command, self.writes, self.ok, self.asks = command, writes, ok, asks
        self.gated, self.unseen = gated, unseen
        self.ran, self.refusal = False, None

    async def __call__(self, session):
        call_id, emit = f"call-{next(_ids)}", (lambda _: None) if self.unseen else session.emit
        if self.writes:
            path = session.spec.directory / self.writes
            call = ToolCall("Write", writes=(path,))
            emit(Classifier().tool(call_id, "Write", Category.EDIT, paths=(str(path),)))
        else:
            call = ToolCall("Bash", self.command)
            emit(Classifier().command(call_id, "Bash", self.command))
        await asyncio.sleep(0)  # a real model is slower than the events' reader
        self.refusal = await session.spec.gate(call) if self.gated else None
        self.ran = self.refusal is None
        if self.ran and self.asks:
            self.ran = await session.ask(self.asks) is not Decision.DENY
        emit(events.ToolFinished(call_id, self.ran and self.ok, self.refusal or ""))


class Sh:
    """A step that really runs a command in the agent's directory, once the gate has passed it."""

    def __init__(self, command):
        self.command = command

    async def __call__(self, session):
        await Run(self.command)(session)
        env = {"PATH": os.environ["PATH"], "HOME": str(session.spec.directory.parents[1] / "home")}
        shell(session.spec.directory, env, self.command)


@dataclass
class Script:
    """What every backend of one fleet plays, and what they were asked."""

    scenes: list = field(default_factory=list)
    prompts: list = field(default_factory=list)  # each with its session
    sessions: list = field(default_factory=list)
    queries: list = field(default_factory=list)
    asked_with: list = field(default_factory=list)  # each query's `Launch`
    open_failures: list = field(default_factory=list)  # one for each of the next starts
    probes: dict = field(default_factory=dict)  # by backend
    catalogs: dict = field(default_factory=dict)  # by backend; a `Failure` cannot be listed
    histories: dict = field(default_factory=dict)  # by backend
    can_restrict: bool = True
    gate_problem: str = ""  # of the sessions that start from now on

    async def reply(self, query):
        """Answers reviews and summaries. Replace it to script them."""
        return '{"verdict": "no_action", "memories": [], "skills": [], "wiki": []}'

    def history(self, backend):
        return self.histories.setdefault(backend, MemoryHistory(can_fork=backend != "kiro-cli"))

    def steps_for(self, text):
        scene = next((scene for scene in self.scenes if scene[0] in text), None)
        if scene is None:
            return ["OK"]
        self.scenes.remove(scene)
        return scene[1]


class MemorySession:
    transcript = None
    can_steer = True

    def __init__(self, backend, spec, script):
        self.backend, self.spec, self.access, self._script = backend, spec, spec.access, script
        self.id = spec.resume or f"session-{next(_ids)}"
        self.has_background_work = self.closed = False
        self.gate_problem = script.gate_problem
        self.steers, self.answers = [], {}
        self._events, self._turn, self.offered = asyncio.Queue(), None, []

    def emit(self, event):
        self._events.put_nowait(event)

    async def ask(self, request):
        answer = self.answers[request.request_id] = asyncio.Future()
        self.emit(request)
        return await answer

    def crash(self):
        self._end(TurnEnded(Outcome.FAILED, failure=Failure(events.Cause.CRASHED)))
        self.emit(None)

    async def events(self):
        while event := await self._events.get():
            yield event

    async def send(self, prompt):
        self._script.prompts.append((self, prompt))
        self._turn = asyncio.create_task(self._play(self._script.steps_for(prompt.text)))

    async def compact(self):
        steps = self._script.steps_for("/compact")
        self._turn = asyncio.create_task(self._play([*steps, events.Compacted()]))

    async def steer(self, steer_id, text):
        self.offered += [(steer_id, text)] if self.can_steer else []
        return self.can_steer and self._turn is not None

    async def interrupt(self):
        self._end(TurnEnded(Outcome.CANCELLED))

    async def restrict(self, access):
        if self._script.can_restrict:
            self.access = access
        return self._script.can_restrict

    async def answer(self, request_id, reply):
        if not isinstance(reply, Decision):
            self.emit(events.ReplyDelivered(request_id))
        self.answers[request_id].set_result(reply)

    async def close(self):
        self.closed = True
        await self.interrupt()
        self.emit(None)

    async def _play(self, steps):
        ended = TurnEnded(Outcome.COMPLETED)
        for step in steps:
            match step:
                case str():
                    self.emit(events.AssistantText(step))
                    ended = TurnEnded(Outcome.COMPLETED, step)
                case Failure():
                    ended = TurnEnded(Outcome.FAILED, failure=step)
                case events.ApprovalRequested() | events.QuestionAsked():
                    await self.ask(step)
                case _ if callable(step):
                    await step(self)
                    for steer_id, text in self.offered if step is not steps[-1] else ():
                        self.steers.append(text)
                        self.emit(events.SteerDelivered(steer_id))
                    self.offered = []
                case _:
                    self.emit(step)
        self._turn = None
        self.emit(ended)

    def _end(self, ended):
        if self._turn:
            self._turn.cancel()
            self._turn, self.offered = None, []
            self.emit(ended)


class MemoryHistory:
    """`stored` has what a terminal began, and `open` what one has open. `forks` are noted."""

    def __init__(self, can_fork):
        self.can_fork, self.stored, self.open, self.forks = can_fork, [], set(), []

    async def recent(self, directory, limit):
        return self.stored

    async def last_exchange(self, directory, session_id):
        return Exchange(f"asked in {session_id}", f"answered in {session_id}")

    async def fork(self, directory, session_id, before):
        if not self.can_fork:
            raise BackendError(Failure(events.Cause.OPEN_ELSEWHERE))
        self.forks.append((session_id, before))
        return PastConversation(f"fork-{len(self.forks)}")

    async def is_open_elsewhere(self, directory, session_id):
        return session_id in self.open


class MemoryBackend:
    skill_folders = frozenset()

    def __init__(self, name, script, launch=None):
        self.name, self._script, self.launch = name, script, launch

    @property
    def history(self):
        return self._script.history(self.name)

    def sandbox_problem(self, level):
        return None

    async def probe(self):
        return self._script.probes.get(self.name, Probe("1.0"))

    async def open(self, spec):
        if self._script.open_failures:
            raise BackendError(self._script.open_failures.pop(0))
        self._script.sessions.append(MemorySession(self.name, spec, self._script))
        return self._script.sessions[-1]

    async def catalog(self, spec):
        if isinstance(listed := self._script.catalogs.get(self.name, Catalog()), Failure):
            raise BackendError(listed)
        return listed

    async def ask(self, query):
        self._script.queries.append(query)
        self._script.asked_with.append(self.launch)
        return QueryReply(await self._script.reply(query))

    def attach_command(self, spec):
        return ["true"]

    async def close(self):
        pass
