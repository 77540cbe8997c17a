"""Has each candidate rule checked, beside the agent's turns and never in their way."""

from dataclasses import dataclass, field
from functools import partial

from agend.background import Background
from agend.features.learning.notices import RuleNotices
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged
from agend.services.background_model import BackgroundModel
from agend.services.knowledge.access import may_change
from agend.services.knowledge.scopes import scopes_in_turn
from memory.rules.candidates import CandidateAdded, Candidates
from memory.scopes import ScopeKey
from reflection.review.learner import Learner


@dataclass(eq=False, repr=False)
class RuleChecks:
    agents: Agents
    background: Background
    model: BackgroundModel
    candidates: Candidates
    learner: Learner
    notices: RuleNotices
    _working: set[str] = field(default_factory=set)  # one at a time for each, so the last word wins

    def install(self, bus: Bus) -> None:
        bus.subscribe(CandidateAdded, lambda added: self._start(added.agent))
        bus.subscribe(AgentsChanged, self._resume)

    def _resume(self, _: AgentsChanged) -> None:
        for name in self.candidates.agents():
            self._start(name)

    def _start(self, name: str) -> None:
        if agent := self.agents.get(name):
            self.background.spawn(partial(self._work, agent))

    async def _work(self, agent: Agent) -> None:
        if agent.name in self._working:
            return
        self._working.add(agent.name)
        try:
            while self.candidates.of(agent.name):
                settings = agent.configured.reflection
                ask = partial(self.model.ask, agent, purpose="review", urgent=True)
                await self.learner.check(
                    scopes_in_turn(agent, self.agents.people),
                    ask if settings.enabled else None,
                    needs_approval=settings.memory_write_approval,
                    may_change=partial(self._may_change, agent),
                    announce=partial(self.notices.announce, agent),
                )
        finally:
            self._working.remove(agent.name)

    def _may_change(self, agent: Agent, user: str, scope_key: ScopeKey) -> bool:
        """With no `user`, the fleet's only person said it."""
        person = self.agents.people.acting_in(agent.configured.channel_id, user)
        return not user or (person is not None and may_change(self.agents, person, scope_key))
