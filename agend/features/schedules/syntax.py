"""Reads what follows `/schedules add`: options, then a time, then the message as it was typed."""

import re
from typing import Any

from agend.features.schedules.editor import ScheduleChanges
from agend.features.schedules.phrases import split_phrase
from agend.messaging.parsing import first_word
from agend.services.schedules.errors import ScheduleError
from agend.services.schedules.timing import CRON_FIELDS, plain

_FIELDS = {"to": "target", "tz": "timezone", "label": "label"}
_OPTION = re.compile(
    r"""(?:((?a:silent|notify))|((?a:to|tz|label))[=＝](?:["“「]([^"”」]*)["”」]|(\S+)))\s+""",
    re.IGNORECASE,
)
_CRON_START = re.compile(r"[0-9*,/~-]+ [0-9*,/~-]+(?: |$)")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def parse_addition(typed: str, here: str | None) -> ScheduleChanges:
    """`here` is the agent whose topic it was typed in."""
    options: dict[str, Any] = {"target": here}
    while match := _OPTION.match(typed):
        if match[1]:
            options[match[1].lower()] = True
        else:
            options[_FIELDS[match[2].lower()]] = match[4] or match[3]
        typed = typed[match.end() :]
    if not typed or options["target"] is None:
        raise ScheduleError("usage")
    if phrase := split_phrase(typed):
        options["at"], message = phrase
    else:
        kind, length = _kind_of_time(typed)
        words = typed.split(maxsplit=length)
        options[kind], message = " ".join(words[:length]), "".join(words[length:])
    if not message:
        raise ScheduleError("usage")
    return ScheduleChanges(message=message, **options)


def misplaced_option(message: str) -> str:
    """The word that a message begins with, if the person may have meant it as an option."""
    return match[0].strip() if (match := _OPTION.match(message)) else ""


def _kind_of_time(typed: str) -> tuple[str, int]:
    """The field that the time at the start belongs in, and how many words it has."""
    first = plain(first_word(typed)[0])
    if first.startswith("@"):
        return "cron", 1
    if _CRON_START.match(plain(typed)):
        return "cron", CRON_FIELDS
    if _DATE.fullmatch(first):
        return "at", 2
    if first.startswith("+") or ":" in first:
        return "at", 1
    raise ScheduleError("no_time")
