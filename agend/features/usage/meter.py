"""Use by day, in the person's calendar."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from agend.config.live import LiveConfig
from agend.features.usage.store import UsageRow, UsageStore, total
from agend.fleet.agent import Agent

DAY = timedelta(days=1)
DAYS_KEPT = 30


@dataclass(eq=False, repr=False)
class Meter:
    store: UsageStore
    config: LiveConfig
    clock: Callable[[], float]  # Unix time

    def today(self) -> date:
        return self.config.text.local(self.clock()).date()

    def next_report_day(self) -> date:
        defaults, now = self.config.current.defaults, self.clock()
        settings, today = defaults.daily_summary, self.config.text.local(now).date()
        due = datetime.combine(today, time(settings.hour, settings.minute), defaults.zone)
        return today if now < due.timestamp() else today + DAY

    def last_days(self, days: int, agent: str | None = None) -> list[UsageRow]:
        """Today is the last of them."""
        today = self.today()
        return self.store.between(today - (days - 1) * DAY, today, agent)

    def cost_today(self, agent: Agent) -> float:
        """Reviews and summaries of its work included. Rounded, so that ten dimes are a dollar."""
        return round(total(self.last_days(1, agent.name)).cost_usd, 9)

    def add(self, row: UsageRow) -> None:
        self.store.add(self.today(), self.next_report_day(), row)

    def prune(self) -> None:
        kept = DAYS_KEPT * DAY
        self.store.prune(self.today() - kept + DAY, self.clock() - kept.total_seconds())
