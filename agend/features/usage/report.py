"""/usage"""

from dataclasses import dataclass

from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.targets import means_all
from agend.locales import Translator
from agend.services.usage import subscriptions
from agend.services.usage.daily_limit import HOLD, DailyLimit
from agend.services.usage.figures import breakdown, describe, dollars, unpriced_note
from agend.services.usage.meter import DAYS_KEPT, Meter
from agend.services.usage.store import SubscriptionLimit, UsageRow, total

PERIODS = (7, DAYS_KEPT)  # days


@dataclass(eq=False, repr=False)
class UsageReport:
    text: Translator
    meter: Meter
    limit: DailyLimit

    def install(self, commands: Commands) -> None:
        commands.add("usage", self._show, "usage.command", Group.FLEET, "[AGENT|all]")

    def _show(self, call: Call) -> None:
        text, meter = self.text, self.meter
        agent = None if means_all(call) else call.subject(call.args)
        name, agents = (agent.name, [agent]) if agent else (None, call.agents.values())

        def last(days: int) -> list[UsageRow]:
            return [row for row in meter.last_days(days, name) if call.agents.covers(row.agent)]

        today, limits = last(1), meter.store.limits(meter.clock())
        settings = [one.settings for one in agents]
        backends = {one.backend for one in settings} | {row.backend for row in today}
        accounts = subscriptions.accounts_of(settings, backends)
        unpriced = unpriced_note(backends, text, guarded=bool(self.limit.usd))
        periods = [(days, describe(total(last(days)), text)) for days in PERIODS]
        heading = text("usage.today", who=name or text("usage.fleet"))
        sections = [
            [heading, *breakdown(today, text, by_agent=agent is None)],
            [text("usage.period", days=days, figures=figures) for days, figures in periods],
            [self._subscription(limit) for limit in limits if limit.backend in accounts],
            [*self._daily_limit(call, agent), *filter(None, [unpriced])],
        ]
        report = "\n\n".join("\n".join(lines) for lines in sections if lines)
        call.reply(report, self.limit.buttons(agent) if agent else ())

    def _subscription(self, limit: SubscriptionLimit) -> str:
        return " · ".join([subscriptions.name_of(limit), *subscriptions.state_of(limit, self.text)])

    def _daily_limit(self, call: Call, agent: Agent | None) -> list[str]:
        if not (limit := self.limit.usd):
            return []
        if agent:
            spent = dollars(self.meter.cost_today(agent))
            return [self.text("usage.guard_of_agent", spent=spent, limit=dollars(limit))]
        lines = [self.text("usage.guard_of_fleet", limit=dollars(limit))]
        if paused := [name for name, one in call.agents.items() if HOLD in one.holds]:
            lines.append(self.text("usage.guard_paused", names=", ".join(paused)))
        return lines
