"""Use over a range of days, as a chart and as tables.

As in /usage, an agent's figures are its own work. Reviews and summaries stand apart, and are in
every total.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from agend.channels.web.pages.activity import measures
from agend.channels.web.pages.activity.chart import Chart, Column, Piece, draw
from agend.channels.web.pages.activity.measures import COST, Measure
from agend.locales import Translator
from agend.services.usage.store import DayUsage, Totals, add_up

AGENT_COLOURS = ("first", "second", "third", "fourth", "fifth", "sixth")
OTHERS = "others"


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    colour: str
    days: tuple[Totals, ...]


@dataclass(frozen=True, slots=True)
class Figures:
    """A row of the table by agent."""

    name: str
    colour: str  # of its part of the bars; empty for a total
    today: str  # in the chosen measure
    turns: str
    failures: str
    read: str
    wrote: str
    tokens: str
    cost: str


@dataclass(frozen=True, slots=True)
class Graph:
    chart: Chart
    legend: tuple[tuple[str, str], ...]  # names and colours
    days: tuple[tuple[str, ...], ...]  # the latest first: its date, its total, then each series


class Usage:
    def __init__(self, days: Mapping[date, DayUsage], measure: Measure, text: Translator) -> None:
        """Today is the last of `days`."""
        self._days, self._measure, self._text = days, measure, text
        *_, self._today = days.values()
        self._work = _merged(day.work for day in days.values())
        self._background = _merged(day.background for day in days.values())
        self._totals = [add_up([*d.work.values(), *d.background.values()]) for d in days.values()]
        self.agents = sorted(self._work, key=self._rank)
        charted = (name for name in self.agents if measure.amount(self._work[name]))
        self._colours = dict(zip(charted, AGENT_COLOURS, strict=False))

    @property
    def is_empty(self) -> bool:
        return not (self._work or self._background)

    @property
    def backends(self) -> set[str]:
        return {backend for day in self._days.values() for backend in day.backends}

    def of_agent(self, name: str) -> Figures:
        today = self._today.work.get(name, Totals())
        return self._figures(name, self._colours.get(name, OTHERS), self._work[name], today)

    def of_others(self, names: list[str]) -> Figures:
        today = add_up(self._today.work.get(name, Totals()) for name in names)
        label = self._text("activity.more_agents", count=len(names))
        return self._figures(label, OTHERS, add_up(self._work[name] for name in names), today)

    def of_background(self) -> list[Figures]:
        today = self._today.background
        return [
            self._figures(self._text(f"activity.{key}"), key, totals, today.get(key, Totals()))
            for key, totals in sorted(self._background.items())
        ]

    def in_all(self) -> Figures:
        label = self._text("activity.in_all")
        return self._figures(label, "", add_up(self._totals), self._totals[-1])

    def today(self) -> Figures:
        return self._figures(self._text("activity.today"), "", self._totals[-1], self._totals[-1])

    def graph(self) -> Graph:
        series, measure = self._series(), self._measure
        columns, rows = [], []
        for index, (day, total) in enumerate(zip(self._days, self._totals, strict=True)):
            label, cells = f"{day:%m-%d}", [self._words(one.days[index]) for one in series]
            pieces = [
                Piece(one.colour, measure.amount(one.days[index]), f"{label} · {one.name} · {cell}")
                for one, cell in zip(series, cells, strict=True)
            ]
            is_short = measure is COST and total.unpriced
            columns.append(Column(label, pieces, self._text("activity.short") if is_short else ""))
            rows.append((str(day), self._words(total), *cells))
        legend = tuple((one.name, one.colour) for one in series)
        return Graph(draw(columns, measure.tick, measure.least_step), legend, tuple(rows[::-1]))

    def _series(self) -> list[Series]:
        days, colours, none = self._days.values(), self._colours, Totals()
        series = [
            Series(name, colour, tuple(day.work.get(name, none) for day in days))
            for name, colour in colours.items()
        ]
        if count := len(self.agents) - len(colours):
            rest = (
                add_up(t for name, t in day.work.items() if name not in colours) for day in days
            )
            series.append(Series(self._text("activity.others", count=count), OTHERS, tuple(rest)))
        for key in sorted(self._background):
            each_day = tuple(day.background.get(key, none) for day in days)
            series.append(Series(self._text(f"activity.{key}"), key, each_day))
        return series

    def _rank(self, name: str) -> tuple[float, int, str]:
        totals = self._work[name]
        return -self._measure.amount(totals), -totals.tokens, name

    def _words(self, totals: Totals) -> str:
        return self._measure.words(totals, self._text)

    def _figures(self, name: str, colour: str, totals: Totals, today: Totals) -> Figures:
        turns, failures = map(measures.count, (totals.turns, totals.failures))
        read, wrote = map(measures.tokens, (totals.input_tokens, totals.output_tokens))
        both = measures.tokens(totals.tokens)
        cost = measures.cost(totals, self._text)
        return Figures(name, colour, self._words(today), turns, failures, read, wrote, both, cost)


def _merged(days: Iterable[Mapping[str, Totals]]) -> dict[str, Totals]:
    found = defaultdict(list)
    for day in days:
        for key, totals in day.items():
            found[key].append(totals)
    return {key: add_up(totals) for key, totals in found.items()}
