"""Starts and stops the agents, and follows the configuration."""

import asyncio
import time
from dataclasses import dataclass, field, replace
from functools import partial

from adapters.redaction.redactor import Redactor
from agend.background import Background
from agend.config import Config, Instance
from agend.config.channels import followed
from agend.config.live import LiveConfig
from agend.fleet.agent import REMOVED, Agent, Hold, State
from agend.fleet.agents import Agents
from agend.fleet.backends import Backends
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged, FleetStarted, TurnInterrupted
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.fleet.sessions import SessionManager
from agend.fleet.transcripts import TranscriptFollower
from agend.fleet.turn import Turn
from agend.fleet.worker import Worker
from memory.db import Database


@dataclass(eq=False, repr=False)
class Supervisor:
    db: Database
    bus: Bus
    redact: Redactor
    config: LiveConfig
    agents: Agents
    background: Background
    backends: Backends
    transcripts: TranscriptFollower
    sessions: SessionManager
    worker: Worker
    held: HeldWork
    _loops: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for instance in self.config.current.instances.values():
            self._add(instance)

    async def start(self) -> None:
        self.background.open()
        interrupted = [
            TurnInterrupted(agent, Turn(work))
            for agent in self.agents.values()
            for work in agent.inbox.at(Stage.RUNNING)
        ]
        for found in interrupted:
            await self.transcripts.recover(found.agent, found.turn)
        await self.db.persist(partial(self._announce_start, interrupted))
        for agent in self.agents.values():
            self._run(agent)
        self.background.start_loops()

    def apply(self, config: Config) -> None:
        """A turn under way finishes as it began, unless its permissions are now stricter."""
        before = self.config.current.identities
        self.config.replace(config)
        for name, instance in config.instances.items():
            if agent := self.agents.get(name):
                agent.configured = instance
                agent.release(REMOVED)
                if agent.cli or agent.busy:  # not after the commit: no rollback undoes the settings
                    self.background.tasks.spawn(self.sessions.tighten(agent))
            else:
                self._run(self._add(instance))
        for agent in self.agents.values():
            if agent.name in config.instances:
                continue
            channel_id = followed(agent.configured.channel_id, before, config.identities)
            agent.configured = agent.configured.model_copy(update={"channel_id": channel_id})
            if REMOVED not in agent.holds:
                agent.hold(REMOVED, Hold(State.PAUSED))
                self.background.tasks.spawn(self._remove(agent))
        self._announce_change()

    async def stop(self) -> None:
        """Turns under way stay in the inbox as they are, and the next start reports them."""
        await self.background.close()
        closing = [agent.cli.session.close() for agent in self.agents.values() if agent.cli]
        await asyncio.gather(*closing, return_exceptions=True)
        await self.backends.close()

    def _add(self, instance: Instance) -> Agent:
        agent = Agent(instance, self.db, self.redact, self.config.text)
        self.agents.add(agent)
        return agent

    def _run(self, agent: Agent) -> None:
        self._loops[agent.name] = self.background.keep_running(partial(self.worker.run, agent))

    def _announce_start(self, interrupted: list[TurnInterrupted]) -> None:
        for found in interrupted:
            found.agent.inbox.remove(found.turn.work)
            cut_off = replace(found.agent.conversation, briefing_lost=True, prompted_at=time.time())
            found.agent.conversation = cut_off
            self.bus.publish(found)
        for agent in self.agents.values():
            # Nobody knows whether the model saw them, so the person decides.
            unsure = [*agent.inbox.at(Stage.STEERING), *agent.inbox.at(Stage.ANSWERING)]
            self.held.hold(agent, unsure)
        self.bus.publish(FleetStarted(tuple(interrupted)))
        self._announce_change()

    def _announce_change(self) -> None:
        for agent in self.agents.values():
            agent.forget_replaced_overrides()
        self.agents.note_channels()
        self.bus.publish(AgentsChanged())
        self.held.review(self.agents)

    async def _remove(self, agent: Agent) -> None:
        async with agent.between_turns():
            await self.sessions.sleep(agent)
            if REMOVED in agent.holds and self.agents.get(agent.name) is agent:
                self._loops.pop(agent.name).cancel()
                self.agents.remove(agent)
                await self.db.persist(self._announce_change)
