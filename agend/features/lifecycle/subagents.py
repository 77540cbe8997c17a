"""What sub-agents report after the turn that launched them.

Some CLIs then begin a turn to tell it. Each result is stored until that happens, and is posted as
it stands if it does not.
"""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from adapters.events import Category, SubagentFinished, ToolStarted
from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import FleetStarted, Observed, TurnBegan
from agend.fleet.outcome import answer_message
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.stored import Key
from memory.db import Database

GRACE_SECONDS = 2  # a CLI that reports a sub-agent's result itself starts a turn within this time

_LATE_RESULTS = Key[list[str]]("late_results", [])


@dataclass(eq=False, repr=False)
class LateResults:
    db: Database
    chat: Chat
    text: Translator
    agents: Agents
    background: Background
    # Agents whose turn is not about their background work.
    _elsewhere: set[str] = field(default_factory=set)

    def install(self, bus: Bus) -> None:
        bus.subscribe(TurnBegan, self._began)
        bus.subscribe(Observed, self._observed)
        bus.subscribe(FleetStarted, self._started)

    def _began(self, began: TurnBegan) -> None:
        agent, origin = began.agent, began.turn.origin
        self._elsewhere.discard(agent.name)
        if origin is Origin.BACKEND:
            agent.store.delete(_LATE_RESULTS)
        elif origin is not Origin.OUTSIDE and agent.has_background_work:
            self._elsewhere.add(agent.name)

    def _observed(self, seen: Observed) -> None:
        agent = seen.agent
        match seen.event:
            case ToolStarted(category=Category.SUBAGENT):
                self._elsewhere.discard(agent.name)
            case SubagentFinished() as event if not seen.turn or agent.name in self._elsewhere:
                heading = self.text("turn.subagent_finished", description=event.description)
                result = f"{heading}\n\n{event.result}"
                agent.store.set(_LATE_RESULTS, [*agent.store.get(_LATE_RESULTS), result])
                self.background.spawn(partial(self._post_after_grace, agent, result))

    def _started(self, _: FleetStarted) -> None:
        for agent in self.agents.values():
            for result in agent.store.get(_LATE_RESULTS):
                self._post(agent, result)

    async def _post_after_grace(self, agent: Agent, result: str) -> None:
        await asyncio.sleep(GRACE_SECONDS)
        await self.db.persist(partial(self._post, agent, result))

    def _post(self, agent: Agent, result: str) -> None:
        if result in (waiting := list(agent.store.get(_LATE_RESULTS))):
            waiting.remove(result)
            agent.store.set(_LATE_RESULTS, waiting)
            self.chat.post(answer_message(agent, result))
