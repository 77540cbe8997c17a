"""Has the reviewer's model draw a consolidation for each full scope that lacks one."""

import asyncio
from functools import partial

import structlog

from adapters.session import BackendError
from agend.features.memory.shared import knowledge_of, readers_of
from agend.features.reflection.reviews import describe, reviews_of
from agend.fleet.bus import Reconfigured
from agend.fleet.fleet import Fleet
from memory.errors import Refused
from memory.proposals import Proposal
from reflection.cadence import retry_delay
from reflection.review.reply import BadReply

log = structlog.get_logger()


class Planner:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._knowledge = knowledge_of(fleet)
        self._changed = asyncio.Event()

    def install(self) -> None:
        self._knowledge.rules.on_change = self._changed.set
        self._fleet.bus.subscribe(Reconfigured, lambda _: self._changed.set())
        self._fleet.tables.services.append(self._run)

    async def _run(self) -> None:
        failures = 0
        while True:
            self._changed.clear()
            if all([await self._plan(p) for p in self._knowledge.consolidation.unplanned()]):
                failures = 0
                await self._changed.wait()
            else:
                failures += 1
                await asyncio.sleep(retry_delay(failures))

    async def _plan(self, proposal: Proposal) -> bool:
        """False if it is worth trying again."""
        fleet = self._fleet
        readers = [
            a for a in readers_of(fleet, proposal.scope_key) if a.configured.reflection.enabled
        ]
        if not readers:
            return True
        agent = min(readers, key=lambda reader: reader.name != proposal.agent)
        ask = partial(fleet.backends.ask, agent, purpose="review")
        try:
            await reviews_of(fleet).reviewer.plan_consolidation(proposal, ask)
        except (BackendError, BadReply, Refused) as error:
            log.warning(
                "consolidation failed", scope_key=str(proposal.scope_key), error=describe(error)
            )
            return False
        return True
