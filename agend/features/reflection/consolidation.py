"""Has the reviewer's model draw a consolidation for each full scope that lacks one."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.session import BackendError
from agend.background import Background
from agend.features.reflection.scheduler import describe
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged
from agend.services.background_model import BackgroundModel
from agend.services.knowledge.scopes import readers_of
from memory.errors import Declined
from memory.proposals import Proposal
from memory.rules.consolidation import Consolidation
from memory.rules.policy import RulesChanged
from reflection.cadence import retry_delay
from reflection.review.reply import BadReply
from reflection.review.reviewer import Reviewer

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class ConsolidationPlanner:
    agents: Agents
    model: BackgroundModel
    consolidation: Consolidation
    reviewer: Reviewer
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    def install(self, bus: Bus, background: Background) -> None:
        for event in (RulesChanged, AgentsChanged):
            bus.subscribe(event, lambda _: self._changed.set())
        background.add_loop(self._run)

    async def _run(self) -> None:
        failures = 0
        while True:
            self._changed.clear()
            if all([await self._plan(proposal) for proposal in self.consolidation.unplanned()]):
                failures = 0
                await self._changed.wait()
            else:
                failures += 1
                await asyncio.sleep(retry_delay(failures))

    async def _plan(self, proposal: Proposal) -> bool:
        """False if it is worth trying again."""
        scope_key = proposal.scope_key
        readers = [a for a in readers_of(self.agents, scope_key) if a.configured.reflection.enabled]
        if not readers:
            return True
        agent = min(readers, key=lambda reader: reader.name != proposal.agent)
        ask = partial(self.model.ask, agent, purpose="review")
        try:
            await self.reviewer.plan_consolidation(proposal, ask)
        except (BackendError, BadReply, Declined) as error:
            log.warning("consolidation failed", scope_key=str(scope_key), error=describe(error))
            return False
        return True
