"""Use by day, in the person's calendar."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from agend.config.live import LiveConfig
from agend.fleet.agent import Agent
from agend.services.usage.store import DayUsage, UsageRow, UsageStore, total, totals_by

DAY = timedelta(days=1)
DAYS_KEPT = 30


@dataclass(eq=False, repr=False)
class Meter:
    store: UsageStore
    config: LiveConfig
    clock: Callable[[], float]  # Unix time
    _past: dict[date, DayUsage] = field(default_factory=dict)  # a day that is over is read once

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

    def each_day(self, days: int, agent: str | None = None) -> dict[date, DayUsage]:
        """Today is the last of them."""
        today = self.today()
        earlier = [today - back * DAY for back in range(days - 1, 0, -1)]
        if agent is not None:
            return {day: self.store.on(day, agent) for day in (*earlier, today)}
        self._past |= {day: self.store.on(day) for day in earlier if day not in self._past}
        return {day: self._past[day] for day in earlier} | {today: self.store.on(today)}

    def cost_today(self, agent: Agent) -> float:
        """Reviews and summaries of its work included. Rounded, so that ten dimes are a dollar."""
        return round(total(self.last_days(1, agent.name)).cost_usd, 9)

    def costs_today(self) -> dict[str, float]:
        """`cost_today` of every agent that has used anything, in one read."""
        agents = totals_by(self.last_days(1), lambda row: row.agent)
        return {name: round(totals.cost_usd, 9) for name, totals in agents.items()}

    def add(self, row: UsageRow) -> None:
        self._past.pop(self.today(), None)  # a change of time zone can bring a day back
        self.store.add(self.today(), self.next_report_day(), row)

    def prune(self) -> None:
        kept = DAYS_KEPT * DAY
        first = self.today() - kept + DAY
        self.store.prune(first, self.clock() - kept.total_seconds())
        self._past = {day: usage for day, usage in self._past.items() if day >= first}
