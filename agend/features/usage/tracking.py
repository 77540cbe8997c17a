"""Feeds the meter from the bus, and does what is due as the day goes on."""

import asyncio
from dataclasses import dataclass

from adapters.events import LimitReported, Spent
from agend.background import Background
from agend.features.usage.daily_summary import DailyReport
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, TurnFinished
from agend.fleet.work import Origin
from agend.services.background_model import BackgroundSpent
from agend.services.usage.daily_limit import DailyLimit
from agend.services.usage.meter import Meter
from agend.services.usage.store import WORK, Totals, UsageRow
from memory.db import Database

# Midnight and the summary both fall on a whole minute. One long sleep would miss them, because
# timers stand still while a laptop sleeps.
TICK_SECONDS = 60


@dataclass(eq=False, repr=False)
class UsageTracker:
    db: Database
    meter: Meter
    limit: DailyLimit
    summary: DailyReport

    def install(self, bus: Bus, background: Background) -> None:
        bus.subscribe(Observed, self._observed)
        bus.subscribe(BackgroundSpent, lambda b: self._add(b.agent, b.backend, b.purpose, b.spent))
        bus.subscribe(TurnFinished, self._finished)
        background.add_loop(self._run)

    def tick(self) -> None:
        self.limit.check_all()
        self.summary.post_if_due()
        self.meter.prune()

    async def _run(self) -> None:
        while True:
            await self.db.persist(self.tick)
            await asyncio.sleep(TICK_SECONDS - self.meter.clock() % TICK_SECONDS)

    def _observed(self, seen: Observed) -> None:
        match seen.event:
            case Spent() as spent:
                self._add(seen.agent, _backend_of(seen.agent), WORK, spent)
            case LimitReported() as limit:
                account = Account(_backend_of(seen.agent), seen.agent.conversation.profile)
                self.meter.store.note_limit(account.key, limit, self.meter.clock())

    def _add(self, agent: Agent, backend: str, purpose: str, spent: Spent) -> None:
        self.meter.add(UsageRow(agent.name, backend, purpose, Totals.of(spent)))
        self.limit.spent(agent, backend)

    def _finished(self, finished: TurnFinished) -> None:
        if finished.turn.origin is not Origin.UPKEEP:
            totals = Totals(turns=1, failures=int(finished.ended.failure is not None))
            self.meter.add(UsageRow(finished.agent.name, _backend_of(finished.agent), WORK, totals))


def _backend_of(agent: Agent) -> str:
    """The settings may already name the next turn's backend."""
    return agent.conversation.backend or agent.settings.backend
