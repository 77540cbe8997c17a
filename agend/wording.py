"""Small pieces of text that many messages need."""

from collections.abc import Sequence

from agend.locales import Translator


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Redact before clipping."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minute:02}m"
    return f"{minute}m {second:02}s" if minute else f"{second}s"


def age(since: float, text: Translator) -> str:
    """Roughly: in one unit, rounded down."""
    minutes = int(text.clock() - since) // 60
    if minutes >= 48 * 60:
        return text("overview.days", count=minutes // (24 * 60))
    if minutes >= 60:
        return text("overview.hours", count=minutes // 60)
    return text("overview.minutes", count=minutes) if minutes > 0 else text("overview.now")


def some_of(names: Sequence[str], limit: int) -> str:
    """Such as "a, b, c +4"."""
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" +{rest}" if rest > 0 else "")
