"""Stored totals of use, and the last known state of each subscription limit."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, fields
from datetime import date
from typing import Self

from adapters.events import LimitReported, Spent
from memory.db import Database

WORK = "work"  # the purpose of an agent's own turns; any other is a background call's


@dataclass(frozen=True, slots=True)
class Totals:
    turns: int = 0
    failures: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unpriced: int = 0  # reports of use that named no price
    cost_usd: float = 0
    credits: float = 0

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
class SubscriptionLimit:
    backend: str
    name: str
    fraction: float | None
    resets_at: float | None
    seen_at: float


_COUNTS = [field.name for field in fields(Totals)]
_ADD = (
    f"INSERT INTO usage VALUES (?, ?, ?, ?, ?{', ?' * len(_COUNTS)}) "
    "ON CONFLICT (day, agent, report_day, backend, purpose) DO UPDATE SET "
    + ", ".join(f"{count} = {count} + excluded.{count}" for count in _COUNTS)
)
_SUMS = ", ".join(f"SUM({count})" for count in _COUNTS)


def total(rows: Iterable[UsageRow]) -> Totals:
    return Totals(*map(sum, zip(*(astuple(row.totals) for row in rows), strict=True)))


def totals_by(rows: list[UsageRow], key: Callable[[UsageRow], str]) -> dict[str, Totals]:
    keys = sorted({key(row) for row in rows})
    return {one: total(row for row in rows if key(row) == one) for one in keys}


@dataclass(eq=False, repr=False)
class UsageStore:
    db: Database

    def add(self, day: date, report_day: date, row: UsageRow) -> None:
        key = (str(day), str(report_day), row.agent, row.backend, row.purpose)
        self.db.execute(_ADD, *key, *astuple(row.totals))

    def between(self, first: date, last: date, agent: str | None = None) -> list[UsageRow]:
        where = "day BETWEEN ? AND ? AND agent = COALESCE(?, agent)"
        return self._rows(where, str(first), str(last), agent)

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
