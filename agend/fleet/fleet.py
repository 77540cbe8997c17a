"""The agents, and what they and the features share. It holds no feature of its own."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from typing import TYPE_CHECKING, Any

import structlog

from adapters.redaction.redactor import Redactor
from adapters.tasks import Tasks
from agend.errors import UserError
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.backends import Backends
from agend.fleet.bus import Bus, FleetStarted, Reconfigured, TurnInterrupted
from agend.fleet.channel import GENERAL
from agend.fleet.chat import Chat
from agend.fleet.originals import Originals
from agend.fleet.router import Router
from agend.fleet.store import Store, persist
from agend.fleet.tables import Tables
from agend.locales import Translator
from memory.db import Database
from memory.journal import Journal

if TYPE_CHECKING:
    from agend.config import Config
    from agend.home import Home

log = structlog.get_logger()

RESTART_PAUSE_SECONDS = 5


class Fleet:
    def __init__(
        self, home: Home, config: Config, db: Database, redact: Redactor, env: Mapping[str, str]
    ) -> None:
        """`env` is the environment for the CLIs. Nothing runs until `start`."""
        self.home = home
        self.config = config
        self.db = db
        self.redact = redact
        self.store = Store(db)
        self.originals = Originals(redact)
        self.journal = Journal(db, redact)
        self.chat = Chat(db, redact)
        self.bus = Bus(db)
        self.tables = Tables()
        self.router = Router(self)
        self.backends = Backends(env)
        self.tasks = Tasks()
        self.agents = {name: Agent(self, instance) for name, instance in config.instances.items()}
        self._loops: dict[str, asyncio.Task[None]] = {}
        self._running = False

    @property
    def text(self) -> Translator:
        return Translator(self.config.defaults.locale)

    def agent_at(self, place: str) -> Agent | None:
        if place == GENERAL:
            return next((agent for agent in self.agents.values() if agent.place == GENERAL), None)
        return self.agents.get(place)

    def agent_named(self, name: str) -> Agent:
        if name not in self.agents:
            known = ", ".join(self.agents) or "—"
            raise UserError(self.text("fleet.unknown_agent", name=name, known=known))
        return self.agents[name]

    def spawn(self, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Run `work()` once the present transaction commits. Never, in a stopped fleet."""
        if self._running:
            self.db.after_commit(lambda: self.tasks.spawn(work()))

    async def start(self) -> None:
        self._running = True
        interrupted = [found for agent in self.agents.values() for found in await agent.recover()]
        await persist(self.db, lambda: self._announce_start(interrupted))
        for agent in self.agents.values():
            self._loops[agent.name] = self.tasks.spawn(_keep_running(agent.run))
        for service in self.tables.services:
            self.tasks.spawn(_keep_running(service))

    def apply(self, config: Config) -> None:
        """Take a new configuration. A turn under way is left to finish as it began."""
        self.config = config
        for name, instance in config.instances.items():
            if agent := self.agents.get(name):
                agent.configured = instance
                agent.release("removed")
            else:
                self.agents[name] = agent = Agent(self, instance)
                self._loops[name] = self.tasks.spawn(_keep_running(agent.run))
        for name in self.agents.keys() - config.instances.keys():
            if "removed" not in self.agents[name].holds:
                self.agents[name].hold("removed", Hold(State.PAUSED))
                self.tasks.spawn(self._retire(self.agents[name]))
        self.bus.publish(Reconfigured())

    async def stop(self) -> None:
        """Turns under way stay in the inbox as they are, and the next start reports them."""
        self._running = False
        await self.tasks.close()
        sessions = [agent.link.session for agent in self.agents.values() if agent.link.session]
        await asyncio.gather(*(session.close() for session in sessions), return_exceptions=True)
        await self.backends.close()

    def _announce_start(self, interrupted: list[TurnInterrupted]) -> None:
        for found in interrupted:
            found.agent.inbox.remove(found.turn.work)
            found.agent.conversations.update(briefing_lost=True)
            self.bus.publish(found)
        self.bus.publish(FleetStarted(tuple(interrupted)))

    async def _retire(self, agent: Agent) -> None:
        async with agent.between_turns():
            await agent.link.sleep()
            if "removed" in agent.holds and self.agents.get(agent.name) is agent:
                self._loops.pop(agent.name).cancel()
                del self.agents[agent.name]
                self.bus.publish(Reconfigured())


async def _keep_running(loop: Callable[[], Coroutine[Any, Any, None]]) -> None:
    while True:
        try:
            return await loop()
        except Exception:
            log.exception("a loop failed and will start again", loop=repr(loop))
            await asyncio.sleep(RESTART_PAUSE_SECONDS)
