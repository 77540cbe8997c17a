"""Reads what follows `/schedules add`: options, then a time, then the message as it was typed."""

import re
from typing import Any

from agend.features.schedules.editor import ScheduleChanges
from agend.features.schedules.errors import ScheduleError
from agend.features.schedules.timing import CRON_FIELDS, plain
from agend.messaging.parsing import first_word

_FIELDS = {"to": "target", "tz": "timezone", "label": "label"}
_OPTION = re.compile(
    r"""(?:silent|((?a:to|tz|label))[=＝](?:["“「]([^"”」]*)["”」]|(\S+)))\s+""", re.IGNORECASE
)
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def parse_addition(typed: str, here: str | None) -> ScheduleChanges:
    """`here` is the agent whose topic it was typed in."""
    options: dict[str, Any] = {"target": here}
    while match := _OPTION.match(typed):
        if match[1]:
            options[_FIELDS[match[1].casefold()]] = match[3] or match[2]
        else:
            options["silent"] = True
        typed = typed[match.end() :]
    kind, length = _kind_of_time(plain(first_word(typed)[0]))
    words = typed.split(maxsplit=length)
    if len(words) <= length or options["target"] is None:
        raise ScheduleError("usage")
    options[kind] = " ".join(words[:length])
    return ScheduleChanges(message=words[length], **options)


def _kind_of_time(first: str) -> tuple[str, int]:
    """The field that a time beginning with this word belongs in, and how many words it has."""
    if first.startswith("@"):
        return "cron", 1
    if _DATE.fullmatch(first):
        return "at", 2
    if first.startswith("+") or ":" in first:
        return "at", 1
    return "cron", CRON_FIELDS
