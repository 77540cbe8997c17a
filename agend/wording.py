"""Small pieces of text that many messages need."""

import re
from collections.abc import Sequence

from agend.locales import Translator

# As each CLI spells it. OpenCode's `server_tool` can be told apart only for AgEnD's own server.
_MCP_TOOL = re.compile(r"mcp__(.+?)__(.+)|(?:Running: )?@([^/\s]+)/(.+)|(agend)[_.](.+)")
_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")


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


def tool_title(name: str) -> str:
    """`mcp__github__create_issue` is "create issue (github)"."""
    named = _MCP_TOOL.fullmatch(name)
    server, tool = filter(None, named.groups()) if named else ("", name)
    words = _WORD_BREAK.sub(" ", tool).strip().lower()
    return words if server in ("", "agend") else f"{words} ({server})"
