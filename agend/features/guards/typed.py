"""A guard as typed on a phone: `[ask] [edit|tool] PATTERN`, and a reason on the next line."""

import re

from agend.features.guards.editor import checked_guard
from memory.guards.errors import GuardDeclined
from memory.guards.guard import Guard
from memory.text import visible

_FORM = re.compile(
    r"""(?:(?P<action>ask|deny)(?:\s*[:：]\s*|\s+|$))?
        (?:(?P<kind>command|edit|tool|finish)(?:\s*[:：]\s*|\s+|$))?
        (?P<pattern>.*)""",
    re.I | re.X,
)
# What a phone's keyboard makes of `--`, quotation marks and spaces.
_KEYS = str.maketrans(
    {"—": "--", "–": "--", "“": '"', "”": '"', "‘": "'", "’": "'", "\xa0": " ", "\u3000": " "}
)
_QUOTED = re.compile(r"""([`"'「])([^`"'「」]*)[`"'」]""")


def guard_from(typed: str) -> Guard:
    first, _, reason = visible(typed).strip().partition("\n")
    form = _FORM.match(first)
    assert form  # every part of it is optional
    kind, pattern = (form["kind"] or "command").lower(), pattern_from(form["pattern"])
    if (kind == "finish") == bool(pattern):
        raise GuardDeclined("usage")
    what = {"finish": True, "unless": "tests_passed"} if kind == "finish" else {kind: pattern}
    return checked_guard({**what, "action": (form["action"] or "deny").lower(), "reason": reason})


def pattern_from(typed: str) -> str:
    pattern = typed.translate(_KEYS).strip()
    return quoted[2].strip() if (quoted := _QUOTED.fullmatch(pattern)) else pattern
