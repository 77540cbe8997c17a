"""The two things that can be charted, and how each is written."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from agend.locales import Translator
from agend.services.usage import figures
from agend.services.usage.store import Totals

NOT_REPORTED = "—"
NO_BREAK_SPACE = "\u00a0"


@dataclass(frozen=True, slots=True)
class Measure:
    amount: Callable[[Totals], float]
    words: Callable[[Totals, Translator], str]
    tick: Callable[[float], str]
    least_step: float


def count(number: int) -> str:
    return f"{number:,}" if number else NOT_REPORTED


def tokens(number: int) -> str:
    return figures.tokens(number) if number else NOT_REPORTED


def cost(totals: Totals, text: Translator) -> str:
    """An unknown cost never reads as free."""
    known = [
        figures.cost(totals).replace(" ", NO_BREAK_SPACE) if totals.cost_usd else "",
        figures.credits_used(totals, text) if totals.credits else "",
    ]
    unknown = text("activity.no_price") if totals.unpriced else NOT_REPORTED
    return " · ".join(filter(None, known)) or unknown


TOKENS = Measure(
    attrgetter("tokens"),
    lambda totals, _: tokens(totals.tokens),
    lambda amount: figures.tokens(round(amount)).replace(".0", ""),
    least_step=1,
)
COST = Measure(
    attrgetter("cost_usd"),
    cost,
    lambda amount: figures.dollars(amount).removesuffix(".00"),
    least_step=0.001,
)
MEASURES = {"tokens": TOKENS, "cost": COST}
