"""The real Claude Code, a scripted model, and short ways to drive the two."""

import asyncio
import contextlib
import threading

import psutil

from adapters.claude.backend import ClaudeBackend
from adapters.claude.wire import MARK
from adapters.events import ApprovalRequested, TurnEnded
from adapters.session import Decision, Launch, Prompt, SessionSpec
from adapters.transport import processes
from tests.support.clis import clean_environment

PATIENCE = 60  # seconds


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


class Held:
    """A reply that the model holds back until it is released."""

    def __init__(self, reply):
        self.reply = reply
        self._asked, self._released = threading.Event(), threading.Event()

    def __call__(self, request):
        self._asked.set()
        self._released.wait(PATIENCE)
        return self.reply

    async def asked(self):
        await eventually(self._asked.is_set)

    def release(self):
        self._released.set()


class Rig:
    def __init__(self, root, model):
        self.root, self.model = root, model
        self.directory = root / "project"
        self.directory.mkdir()
        self.env = clean_environment(root / "home") | model.configure(root / "home")
        self._backends = []

    def backend(self, *command):
        self._backends.append(ClaudeBackend(Launch(self.env, command)))
        return self._backends[-1]

    async def open(self, *command, **spec):
        spec = SessionSpec(**{"directory": self.directory, "start_timeout": PATIENCE, **spec})
        self.session = await self.backend(*command).open(spec)
        self.events = self.session.events()
        return self.session

    async def reopen(self, **spec):
        await self.session.close()
        return await self.open(resume=self.session.id, **spec)

    async def close(self):
        for backend in self._backends:
            await backend.close()

    def script(self, *replies, then="OK"):
        pending = iter(replies)

        def play(request):
            reply = next(pending, then)
            return reply(request) if callable(reply) else reply

        self.model.script = play

    async def until(self, kind, decision=None):
        """The events up to the first of this kind. Approvals on the way get `decision`."""
        seen = []
        async with asyncio.timeout(PATIENCE):
            async for event in self.events:
                seen.append(event)
                if isinstance(event, kind):
                    return seen
                if isinstance(event, ApprovalRequested) and decision:
                    await self.session.answer(event.request_id, decision)
        raise AssertionError(f"the events ended without {kind.__name__}: {seen}")

    async def turn(self, *replies, prompt="go", decision=Decision.DENY, then="OK"):
        self.script(*replies, then=then)
        await self.session.send(Prompt(prompt) if isinstance(prompt, str) else prompt)
        return await self.until(TurnEnded, decision)

    @property
    def request(self):
        return self.model.requests[-1]

    def processes(self, name=None):
        found = []
        for process in processes.marked(MARK, self.session.id):
            with contextlib.suppress(psutil.NoSuchProcess):
                if name in (None, process.name()):
                    found.append(process)
        return found
