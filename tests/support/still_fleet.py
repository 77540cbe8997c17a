"""A fleet in the test's own process, with no CLI. Until it is started, queued work stays queued."""

import asyncio
import itertools
import time
from contextlib import closing, contextmanager
from datetime import datetime

import yaml

from adapters.redaction.redactor import Redactor
from agend.config import load
from agend.features import install_features
from agend.fleet.bus import FleetStarted, Reconfigured
from agend.fleet.channel import Incoming, Tap
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Stage
from agend.fleet.spec import spec_for
from agend.home import Home
from memory.db import Database
from tests.support.clis import clean_environment

AGENTS = {"web": {"backend": "claude-code"}, "api": {"backend": "codex"}}
SECRET = "correct-horse-battery-staple"
PATIENCE = 45  # seconds


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@contextmanager
def with_every_feature(root, **settings):
    """Its home is apart from the agents' directories, as a real one is."""
    home = Home(root / "agend")
    home.create()
    with closing(Database(home.database)) as db:
        yield StillFleet(db, lambda fleet, _: install_features(fleet), root=root, **settings)


class StillFleet:
    """Also the fleet's one channel. `install(fleet, clock)` gives `feature`; `now` is the clock."""

    name = "test"

    def __init__(self, db, install, now="2030-01-01T00:00Z", *, root=None, **settings):
        self.db, self._install, self.now = db, install, moment(now)
        self.home, self.root = Home(db.path.parent), root or db.path.parent
        self.env = clean_environment(self.root / "home")
        self.posted, self.footers = [], {}
        self._ids = itertools.count()
        self.home.env_file.write_text(f"DEPLOY={SECRET}\n")
        self._config = self._write(**settings)
        self.restart()

    # The fleet

    def restart(self):
        """Only the database is carried over."""
        self.fleet = Fleet(self.home, self._config, self.db, Redactor([SECRET]), self.env)
        self.fleet.chat.channels.append(self)
        self.feature = self._install(self.fleet, lambda: self.now)
        self.fleet.bus.publish(FleetStarted(()))

    def configure(self, **settings):
        """Unlike a reload, it starts and stops no agent."""
        self.fleet.config = self._config = self._write(**settings)
        self.fleet.bus.publish(Reconfigured())

    def agent(self, name):
        return self.fleet.agents[name]

    def queued(self, name):
        return self.agent(name).inbox.at(Stage.QUEUED)

    def begin(self, name):
        """The turn for the first work in the agent's queue."""
        with self.db.transaction():
            return self.agent(name).driver.begin(self.queued(name)[0])

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.posted
            await asyncio.sleep(0.01)

    # An agent's tools

    def tools(self, agent):
        return {tool.name: tool for tool in spec_for(self.agent(agent)).tools}

    async def call(self, agent, tool, /, **arguments):
        return await self.tools(agent)[tool].call(arguments)

    async def refusal(self, agent, tool, /, **arguments):
        reply = await self.call(agent, tool, **arguments)
        assert not reply.ok, reply.text
        return reply.text

    # The chat

    def say(self, place, text):
        """Returns the last message posted."""
        self.fleet.router.receive(Incoming(str(next(self._ids)), self.name, place, "1", text))
        return self.posted[-1] if self.posted else None

    async def answer_to(self, place, text):
        """For a command that answers later, in a fleet that was started."""
        earlier = len(self.posted)
        self.say(place, text)
        await self.until(lambda: self.posted[earlier:])
        return self.posted[-1]

    def press(self, message, label):
        (button,) = [one for row in message.buttons for one in row if one.label == label]
        return self.fleet.router.tap(Tap(self.name, message.place, "1", button.token))

    def post(self, message):
        self.db.after_commit(lambda: self.posted.append(message))

    def amend(self, key, footer):
        self.footers[key] = footer

    def show(self, view):
        pass

    def _write(self, instances=AGENTS, top=None, **defaults):
        """`top` holds the file's other top-level keys."""
        settings = {"defaults": {"locale": "en"} | defaults, "instances": {}} | (top or {})
        for name, own in instances.items():
            directory = self.root / "work" / name
            directory.mkdir(parents=True, exist_ok=True)
            settings["instances"][name] = {"working_directory": str(directory)} | own
        self.home.config.write_text(yaml.safe_dump(settings))
        return load(self.home.config, self.home)
