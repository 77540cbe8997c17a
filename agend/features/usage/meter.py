"""Use by day, in the fleet's own calendar."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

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

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self._zone)

    def today(self) -> date:
        return self.local(self.clock()).date()

    def next_report_day(self) -> date:
        settings, now = self.config.current.defaults.daily_summary, self.clock()
        today = self.local(now).date()
        due = datetime.combine(today, time(settings.hour, settings.minute), self._zone)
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

    @property
    def _zone(self) -> ZoneInfo | None:
        """None is the system's zone."""
        name = self.config.current.defaults.cost_guard.timezone
        return ZoneInfo(name) if name else None
