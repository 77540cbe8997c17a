"""Stored totals of use, and the last known state of each subscription limit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

from adapters.events import LimitReported, Spent
from memory.db import Database

WORK = "work"  # the purpose of an agent's own turns; any other is a background call's


class Totals(NamedTuple):
    """A tuple, because a chart of a large fleet adds up thousands of them."""

    turns: int = 0
    failures: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unpriced: int = 0  # reports of use that named no price
    cost_usd: float = 0
    credits: float = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @classmethod
    def of(cls, spent: Spent) -> Self:
        used = spent.input_tokens or spent.output_tokens or spent.credits
        return cls(
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            unpriced=int(spent.cost_usd is None and bool(used)),
            cost_usd=spent.cost_usd or 0,
            credits=spent.credits or 0,
        )


@dataclass(frozen=True, slots=True)
class UsageRow:
    agent: str
    backend: str
    purpose: str
    totals: Totals


@dataclass(frozen=True, slots=True)
class DayUsage:
    work: Mapping[str, Totals]  # by agent
    background: Mapping[str, Totals]  # by purpose
    backends: frozenset[str]


@dataclass(frozen=True, slots=True)
class SubscriptionLimit:
    backend: str
    name: str
    fraction: float | None
    resets_at: float | None
    seen_at: float


_COUNTS = Totals._fields
_ADD = (
    f"INSERT INTO usage VALUES (?, ?, ?, ?, ?{', ?' * len(_COUNTS)}) "
    "ON CONFLICT (day, agent, report_day, backend, purpose) DO UPDATE SET "
    + ", ".join(f"{count} = {count} + excluded.{count}" for count in _COUNTS)
)
_SUMS = ", ".join(f"SUM({count})" for count in _COUNTS)


def add_up(totals: Iterable[Totals]) -> Totals:
    return Totals(*map(sum, zip(*totals, strict=True)))


def total(rows: Iterable[UsageRow]) -> Totals:
    return add_up(row.totals for row in rows)


def totals_by(rows: Iterable[UsageRow], key: Callable[[UsageRow], str]) -> dict[str, Totals]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {one: total(groups[one]) for one in sorted(groups)}


@dataclass(eq=False, repr=False)
class UsageStore:
    db: Database

    def add(self, day: date, report_day: date, row: UsageRow) -> None:
        key = (str(day), str(report_day), row.agent, row.backend, row.purpose)
        self.db.execute(_ADD, *key, *row.totals)

    def between(self, first: date, last: date, agent: str | None = None) -> list[UsageRow]:
        where = "day BETWEEN ? AND ? AND agent = COALESCE(?, agent)"
        return self._rows(where, str(first), str(last), agent)

    def on(self, day: date, agent: str | None = None) -> DayUsage:
        rows, values = "FROM usage WHERE day = ? AND agent = COALESCE(?, agent)", (str(day), agent)

        def by(column: str, only: str) -> dict[str, Totals]:
            sql = f"SELECT {column}, {_SUMS} {rows} AND {only} GROUP BY 1"
            return {row[0]: Totals._make(row[1:]) for row in self.db.all(sql, *values, WORK)}

        backends = frozenset(
            row[0] for row in self.db.all(f"SELECT DISTINCT backend {rows}", *values)
        )
        return DayUsage(by("agent", "purpose = ?"), by("purpose", "purpose != ?"), backends)

    def reported_on(self, day: date) -> list[UsageRow]:
        return self._rows("report_day = ?", str(day))

    def note_limit(self, backend: str, limit: LimitReported, now: float) -> None:
        resets_at = limit.resets_at.timestamp() if limit.resets_at else None
        sql = "INSERT OR REPLACE INTO usage_limits VALUES (?, ?, ?, ?, ?)"
        self.db.execute(sql, backend, limit.name, limit.fraction, resets_at, now)

    def limits(self, now: float) -> list[SubscriptionLimit]:
        """A figure means nothing once its window has reset."""
        sql = "SELECT * FROM usage_limits WHERE resets_at IS NULL OR resets_at > ? ORDER BY 1, 2"
        return [SubscriptionLimit(*row) for row in self.db.all(sql, now)]

    def prune(self, days_before: date, limits_before: float) -> None:
        self.db.execute("DELETE FROM usage WHERE day < ?", str(days_before))
        self.db.execute("DELETE FROM usage_limits WHERE seen_at < ?", limits_before)

    def _rows(self, where: str, *values: object) -> list[UsageRow]:
        sql = f"SELECT agent, backend, purpose, {_SUMS} FROM usage WHERE {where} GROUP BY 1, 2, 3"
        rows = self.db.all(sql, *values)
        return [UsageRow(row[0], row[1], row[2], Totals(*row[3:])) for row in rows]
