"""Use, in words that fit a phone."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from adapters.registry import BACKENDS
from agend.config.values import is_loopback
from agend.locales import Translator
from agend.services.usage.store import WORK, Totals, UsageRow, total, totals_by

MAX_AGENTS_LISTED = 30


def dollars(amount: float) -> str:
    return f"${amount:.4f}".rstrip("0") if 0.0001 <= amount < 0.01 else f"${amount:,.2f}"


def tokens(count: int) -> str:
    if count < 1_000:
        return str(count)
    return f"{count / 1e3:.1f}k" if count < 999_950 else f"{count / 1e6:,.1f}M"


def title(backend: str) -> str:
    return BACKENDS[backend].title if backend in BACKENDS else backend


def is_unpriced(backend: str) -> bool:
    """`backend` may be the address of a reviewer's endpoint. One on this machine costs nothing."""
    if backend in BACKENDS:
        return not BACKENDS[backend].reports_cost
    return not is_loopback(urlsplit(f"//{backend}").hostname or "")


def unpriced_note(backends: Iterable[str], text: Translator, *, guarded: bool = False) -> str:
    """Empty if they all report a price. `guarded` is whether there is a daily limit."""
    titles = ", ".join(sorted(map(title, filter(is_unpriced, backends))))
    return titles and text("usage.unguarded" if guarded else "usage.unpriced", backends=titles)


def cost(totals: Totals) -> str:
    return ("≥ " if totals.unpriced else "") + dollars(totals.cost_usd)


def credits_used(totals: Totals, text: Translator) -> str:
    return text("usage.credits", count=f"{totals.credits:,.2f}")


def describe(totals: Totals, text: Translator) -> str:
    """Leaves out what was never reported, so that an unknown cost does not read as free."""
    read, wrote = tokens(totals.input_tokens), tokens(totals.output_tokens)
    figures = [
        (totals.turns, text("usage.turns", count=totals.turns)),
        (totals.failures, text("usage.failures", count=totals.failures)),
        (totals.tokens, text("usage.tokens", read=read, wrote=wrote)),
        (totals.cost_usd, cost(totals)),
        (totals.credits, credits_used(totals, text)),
    ]
    return " · ".join(words for amount, words in figures if amount) or text("usage.nothing")


def breakdown(rows: list[UsageRow], text: Translator, *, by_agent: bool) -> list[str]:
    """The agents' own work, and then the background calls apart from it."""
    work = [row for row in rows if row.purpose == WORK]
    lines = [text("usage.work", figures=describe(total(work), text))]
    if by_agent:
        lines += each_agent(rows, text, MAX_AGENTS_LISTED)
    for purpose, totals in totals_by(rows, lambda row: row.purpose).items():
        if purpose != WORK:
            lines.append(text(f"usage.{purpose}", figures=describe(totals, text)))
    return lines


def each_agent(rows: list[UsageRow], text: Translator, limit: int) -> list[str]:
    """Their own work, the dearest first."""
    agents = sorted(
        totals_by([row for row in rows if row.purpose == WORK], lambda row: row.agent).items(),
        key=lambda item: (-item[1].cost_usd, -item[1].input_tokens),
    )
    lines = [f"• {name} · {describe(one, text)}" for name, one in agents[:limit]]
    if len(agents) > limit:
        lines.append(text("usage.more_agents", count=len(agents) - limit))
    return lines
