"""The whole fleet in the test's own process, on an in-memory backend and channel.

async def test_it_answers(fleet):
    await fleet.start()
    fleet.on("run the tests", "All green.")
    fleet.say("web", "run the tests")
    await fleet.expect("web", "All green.")

Until it is started nothing runs: commands work, and queued work stays queued. Features are
installed in an order shuffled by the test's name, so no test can come to depend on one.
"""

import asyncio
import itertools
import os
import random
from dataclasses import replace
from datetime import datetime

import yaml

from adapters.redaction.redactor import Redactor
from agend.app import App
from agend.config import load
from agend.fleet.agent import State
from agend.fleet.inbox import Stage
from agend.home import Home
from agend.messaging.address import GENERAL, Address, AgentThread
from agend.messaging.messages import Incoming, Message, Tap
from agend.messaging.people import Role
from agend.wiring import FEATURES
from tests.support.clis import clean_environment
from tests.support.database import new_database
from tests.support.memory_backend import MemoryBackend, Script
from tests.support.trees import shell

AGENTS = {"web": {"backend": "claude-code"}, "api": {"backend": "codex"}}
SECRET = "correct-horse-battery-staple"
PATIENCE = 30  # seconds


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def address_of(where):
    """An agent's name, "general", or an address."""
    if isinstance(where, Address):
        return where
    return GENERAL if where == "general" else Address(AgentThread(where))


def labels(message):
    return [button.label for row in message.buttons for button in row]


class MemoryChannel:
    def __init__(self, name):
        self.name = name
        self.messages, self.footers, self.views, self.drafts = [], {}, [], []

    def serves(self, thread):
        return True

    def link_to(self, thread):
        return f"{self.name}://{thread.value}"

    async def stage(self, files):
        self.staged = [path.read_bytes() for path in files]

    def accept(self, outgoing):
        if isinstance(outgoing, Message):
            self.messages.append(outgoing)
        else:
            self.footers[outgoing.key] = outgoing.footer

    def show(self, view):
        self.views.append(view)

    def draft(self, draft):
        self.drafts.append(draft)

    def issues(self):
        return ()


class MemoryFleet:
    """`now` is its wall clock. Its home is apart from the agents' directories, as a real one is."""

    def __init__(self, root, seed):
        self.root, self.home = root, Home(root / "agend")
        self.now = moment("2030-01-01T00:00Z")
        self.env = clean_environment(root / "home")
        self.script, self.channel = Script(), MemoryChannel("test")
        self.started = False
        self._features = list(FEATURES)
        random.Random(seed + os.environ.get("SHUFFLE", "")).shuffle(self._features)
        self._ids = itertools.count()
        self.home.create()
        self.home.env_file.write_text(f"DEPLOY={SECRET}\n")
        self.db = new_database(self.home.database)
        self.configure()

    # The fleet

    def configure(self, instances=AGENTS, top=None, **defaults):
        """Write fleet.yaml, whose other top-level keys are in `top`, and reload or rebuild."""
        settings = {"defaults": {"locale": "en"} | defaults, "instances": {}} | (top or {})
        for name, own in instances.items():
            if "working_directory" not in own:
                self.directory(name).mkdir(parents=True, exist_ok=True)
            settings["instances"][name] = {"working_directory": str(self.directory(name))} | own
        self.home.config.write_text(yaml.safe_dump(settings))
        if self.started:
            with self.db.transaction():
                self.app.supervisor.apply(load(self.home.config, self.home))
        else:
            self._build()

    async def start(self, *arguments, **settings):
        """With arguments, `configure` first."""
        if arguments or settings:
            self.configure(*arguments, **settings)
        await self.app.supervisor.start()
        self.started = True

    async def stop(self):
        """As a crash would: only what was stored is carried over."""
        await self.app.supervisor.stop()
        self.started = False
        self._build()

    async def restart(self):
        await self.stop()
        await self.start()

    def agent(self, name):
        return self.app.agents[name]

    def directory(self, name):
        return self.root / "work" / name

    def queued(self, name):
        return self.agent(name).inbox.at(Stage.QUEUED)

    def dump(self):
        """All that is stored."""
        return "\n".join(self.db._connection.iterdump())

    def request(self, call, **params):
        """What the command line would get."""
        return self.app.server.answer(call, params)

    async def until(self, condition):
        __tracebackhide__ = True
        deadline = asyncio.get_running_loop().time() + PATIENCE
        while not (result := condition()):
            assert asyncio.get_running_loop().time() < deadline, [m.text for m in self.posted]
            await asyncio.sleep(0.001)
        return result

    async def idle(self):
        """Until no agent has work that it could take."""

        def has_work(agent):
            is_preparing = any(hold.state is State.WORKING for hold in agent.holds.values())
            return agent.busy or agent.next_work() or is_preparing

        replies = self.app.background.replies
        await self.until(lambda: not (replies or any(map(has_work, self.app.agents.values()))))

    def sh(self, name, script):
        """What the person does in an agent's directory."""
        return shell(self.directory(name), self.env, script)

    async def turn(self, name, text, *steps):
        """One whole turn, with all that follows from it."""
        self.on(text, *steps, "Done.")
        self.say(name, text)
        await self.idle()

    # The backend

    def on(self, cue, *steps):
        """The next turn whose prompt holds `cue` plays `steps`. Any other answers "OK".

        A step is text to say, an event, a `Failure` to end with, or a coroutine function of the
        session, such as a `Gate` or `UseTool`. A compaction's cue is "/compact".
        """
        self.script.scenes.append((cue, list(steps)))

    def session(self, name):
        return self.agent(name).cli.session

    def prompts(self, containing=""):
        return [prompt for _, prompt in self.script.prompts if containing in prompt.text]

    def tools(self, agent):
        return {tool.name: tool for tool in self.app.toolbox.offered_to(self.agent(agent))}

    async def call(self, agent, tool, /, **arguments):
        return await self.tools(agent)[tool].call(arguments)

    async def refusal(self, agent, tool, /, **arguments):
        reply = await self.call(agent, tool, **arguments)
        assert not reply.ok, reply.text
        return reply.text

    # The chat

    @property
    def posted(self):
        self._deliver()
        return self.channel.messages

    @property
    def footers(self):
        self._deliver()
        return self.channel.footers

    def shown(self, where):
        thread = address_of(where).thread
        return [message for message in self.posted if message.address.thread == thread]

    def person(self, by):
        """A `Role`, a `Person`, or None for the owner."""
        owner = self.app.people.at_desk()
        return replace(owner, id="2", role=by) if isinstance(by, Role) else by or owner

    def say(self, where, text, by=None, **fields):
        """Returns the last message that this caused at once, if any."""
        earlier, address = len(self.posted), address_of(where).on(self.channel.name)
        incoming = Incoming(str(next(self._ids)), address, self.person(by), text, **fields)
        self.app.router.receive(incoming)
        return next(reversed(self.posted[earlier:]), None)

    async def expect(self, where, text=""):
        """The latest message there that holds `text`, once there is one."""
        __tracebackhide__ = True
        return (await self.until(lambda: [m for m in self.shown(where) if text in m.text]))[-1]

    async def answer_to(self, where, text):
        """Says it, and returns the first message there after that."""
        earlier = len(self.shown(where))
        self.say(where, text)
        return (await self.until(lambda: self.shown(where)[earlier:]))[0]

    def press(self, message, label, by=None):
        (button,) = [one for row in message.buttons for one in row if one.label == label]
        return self.app.router.tap(Tap(self.channel.name, self.person(by), button.token))

    async def answer_to_press(self, message, label):
        """The last message that the press leads to, in the end."""
        earlier = len(self.posted)
        self.press(message, label)
        await self.idle()
        return self.posted[earlier:][-1]

    def _deliver(self):
        """Without waiting for the delivery's own task, which a fleet that is not started lacks."""
        for message_id in self.app.messages.undelivered(self.channel.name):
            self.app.messages.take(self.channel.name, message_id)
            self.channel.accept(self.app.messages.get(message_id))

    def _build(self):
        self.app = App(
            *(self.home, load(self.home.config, self.home), self.db, Redactor([SECRET]), self.env),
            load=lambda name, launch: MemoryBackend(name, self.script, launch),
            clock=lambda: self.now,
        )
        self.app.connect(self.channel)
        for install in self._features:
            install(self.app)
