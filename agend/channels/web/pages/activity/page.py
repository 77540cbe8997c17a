"""Puts the page's sections together."""

from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from agend.channels.web.pages.activity import board, limits, schedules
from agend.channels.web.pages.activity.choices import RANGES, Choices
from agend.channels.web.pages.activity.measures import MEASURES
from agend.channels.web.pages.activity.usage import Usage
from agend.channels.web.pages.page import Part, View, Visit
from agend.config.live import LiveConfig
from agend.fleet.agents import Agents
from agend.services.schedules.store import ScheduleStore
from agend.services.task_board import TaskBoard
from agend.services.usage.daily_limit import DailyLimit
from agend.services.usage.figures import dollars, unpriced_note
from agend.services.usage.meter import Meter
from agend.services.usage.subscriptions import UsedUpAccounts, accounts_of

SHOWN = 8  # of each list, until all of it is asked for

Regions = dict[str, list[Part]]


@dataclass(eq=False, repr=False)
class ActivityPage:
    config: LiveConfig
    redact: Redactor
    agents: Agents
    meter: Meter
    limit: DailyLimit
    used_up: UsedUpAccounts
    schedules: ScheduleStore
    board: TaskBoard

    def view(self, visit: Visit) -> View:
        text = self.config.text
        choices = Choices.read(visit.query, text)
        days = self.meter.each_day(int(choices.days), choices.agent or None)
        usage = Usage(days, MEASURES[choices.measure], text)
        if choices.agent and usage.is_empty:  # one that was removed may still have figures
            self.agents.named(choices.agent)
        settings = [agent.settings for agent in self.agents.values()]
        backends = {one.backend for one in settings} | days[max(days)].backends
        regions = {
            "use": self._use(usage, choices),
            "allowances": self._allowances(backends, choices),
            "accounts": self._accounts(accounts_of(settings, backends)),
            **self._schedules(choices),
            **self._board(choices),
        }
        values = {"choices": choices, "measures": list(MEASURES), "ranges": RANGES}
        return View(
            text("activity.title"), regions, values | {"present": choices.agent in self.agents}
        )

    def _use(self, usage: Usage, choices: Choices) -> list[Part]:
        text = self.config.text
        if usage.is_empty:
            return [Part("no-use", "no_use", choices.days)]
        names = usage.agents if choices.whole == "agents" else usage.agents[:SHOWN]
        rest, in_all = usage.agents[len(names) :], usage.in_all()
        apart = [*([usage.of_others(rest)] if rest else []), *usage.of_background()]
        zone = text.zone or text.local(text.clock()).astimezone().tzname()
        notes = (unpriced_note(usage.backends, text), text("activity.zone", zone=zone))
        return [
            Part("totals", "totals", (in_all, usage.today())),
            Part("graph", "graph", (usage.graph(), notes, choices)),
            Part("agents", "agents", (list(map(usage.of_agent, names)), apart, in_all, choices)),
            *_more("agents", len(usage.agents), choices),
        ]

    def _allowances(self, backends: set[str], choices: Choices) -> list[Part]:
        text = self.config.text
        if not self.limit.usd:
            return [Part("no-limit", "nothing", "no_limit")]
        gauges = limits.of_agents(self.limit, self.agents, text)
        parts = [Part(f"allowance:{gauge.key}", "gauge", gauge) for gauge in gauges]
        notes = (
            text("activity.daily_limit_is", limit=dollars(self.limit.usd)),
            unpriced_note(backends, text, guarded=True),
        )
        return [
            Part("limit-notes", "notes", notes),
            *(_cut("limits", parts, choices) or [Part("no-cost", "nothing", "nothing_spent")]),
        ]

    def _accounts(self, ours: set[str]) -> list[Part]:
        reported = [
            one for one in self.meter.store.limits(self.meter.clock()) if one.backend in ours
        ]
        used_up = {key: at for key, at in self.used_up.resets().items() if key in ours}
        gauges = limits.of_accounts(reported, used_up, self.config.text)
        parts = [Part(f"account:{gauge.key}", "gauge", gauge) for gauge in gauges]
        return parts or [Part("no-accounts", "nothing", "no_subscriptions")]

    def _schedules(self, choices: Choices) -> Regions:
        rows = schedules.rows(self.schedules, self.config, self.redact)
        parts = [Part(f"schedule:{row.id}", "schedule", row) for row in rows]
        nothing = Part("no-schedules", "nothing", "no_schedules")
        return {
            "schedules": _cut("schedules", parts, choices) or [nothing],
            "adding": [Part("adding", "adding", tuple(self.agents))] if self.agents else [],
        }

    def _board(self, choices: Choices) -> Regions:
        columns = board.columns(self.board)
        is_empty = not any(columns.values())
        regions = {"no_tasks": [Part("no-tasks", "nothing", "no_tasks")] if is_empty else []}
        for status, cards in columns.items():
            heading = Part(f"column:{status}", "column", (status, len(cards)))
            parts = [Part(f"task:{card.task.id}", "task", card) for card in cards]
            regions[status] = [] if is_empty else [heading, *_cut(status, parts, choices)]
        return regions


def _cut(name: str, parts: list[Part], choices: Choices) -> list[Part]:
    return [*(parts if choices.whole == name else parts[:SHOWN]), *_more(name, len(parts), choices)]


def _more(name: str, count: int, choices: Choices) -> list[Part]:
    """The link that shows the whole of a list, or cuts it short again."""
    is_whole = choices.whole == name
    link = f"{choices.link(whole='' if is_whole else name)}#{name}"
    return [Part(f"more:{name}", "more", (link, is_whole, count))] if count > SHOWN else []
