"""Plays the person who keeps the fleet busy, and stands back from an agent that a visitor uses."""

import asyncio
import time
from dataclasses import dataclass, field
from itertools import count
from uuid import uuid4

from agend.app import App
from agend.demo.busy.scenes import Part
from agend.fleet.agent import Agent
from agend.fleet.events import TurnFinished
from agend.fleet.work import Origin
from agend.messaging.address import WEB
from agend.messaging.messages import Incoming

CHECK_SECONDS = 0.25
VISITOR_SECONDS = 120  # for them to read the answer, and to undo it
ROUNDS_PER_CONVERSATION = 10  # as each request holds all of it


@dataclass(eq=False, repr=False)
class Director:
    fleet: App
    parts: dict[str, Part]
    _rests_until: dict[str, float] = field(default_factory=dict)  # by agent

    async def run(self) -> None:
        """Until it is cancelled."""
        self.fleet.bus.subscribe(TurnFinished, self._finished)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._open())
            for name, part in self.parts.items():
                if part.rounds:
                    group.create_task(self._go_round(self.fleet.agents[name], part))
            await asyncio.Future()

    async def _open(self) -> None:
        """One agent after another, so that few CLIs are awake at once."""
        cast = [(self.fleet.agents[name], part) for name, part in self.parts.items()]
        for agent, part in cast:
            for scene in part.opening:
                self._say(agent, scene.ask)
                while (agent.busy or agent.next_work()) and not agent.waiting_for:
                    await asyncio.sleep(CHECK_SECONDS)

    async def _go_round(self, agent: Agent, part: Part) -> None:
        for done in count(1):
            for scene in part.rounds:
                await self._until_free(agent)
                if scene is part.rounds[0]:  # so that there is something to fix again
                    part.lay_out(agent.settings.working_directory)
                self._say(agent, scene.ask)
            if done % ROUNDS_PER_CONVERSATION == 0:
                await self._until_free(agent)
                self._say(agent, "/new clean")

    async def _until_free(self, agent: Agent) -> None:
        while (
            agent.busy
            or agent.holds
            or agent.next_work()
            or time.monotonic() < self._rests_until.get(agent.name, 0)
        ):
            await asyncio.sleep(CHECK_SECONDS)

    def _finished(self, finished: TurnFinished) -> None:
        name, work = finished.agent.name, finished.turn.work
        scripted = {scene.ask for part in self.parts.values() for scene in part.rounds}
        is_typed = work.origin is Origin.PERSON and work.words not in scripted
        if is_typed or finished.steered or not finished.completed:
            self._rests_until[name] = time.monotonic() + VISITOR_SECONDS

    def _say(self, agent: Agent, line: str) -> None:
        person = self.fleet.people.at_desk()
        self.fleet.router.receive(Incoming(uuid4().hex, agent.address.on(WEB), person, line))
