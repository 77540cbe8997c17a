"""Says the usual cron expressions in words, so that a person can check what was understood."""

import re

from agend.locales import Translator

_AT_A_TIME = re.compile(r"([0-9]+) ([0-9]+) (?:([0-9]+) \* \*|\* \* (\*|1-5|[0-6](?:,[0-6])*))")
_INTERVAL = re.compile(r"\*/(2|3|4|5|6|10|12|15|20|30) \* \* \* \*|0 \*/(2|3|4|6|8|12) \* \* \*")


def in_words(cron: str, text: Translator) -> str:
    """Any other is given back as it is."""
    if cron == "0 * * * *":
        return text("schedules.hourly")
    if match := _INTERVAL.fullmatch(cron):
        return text(f"schedules.every_{'minutes' if match[1] else 'hours'}", n=match[1] or match[2])
    if (match := _AT_A_TIME.fullmatch(cron)) is None:
        return cron
    minute, hour, day, weekdays = match.groups()
    clock = f"{int(hour):02}:{int(minute):02}"
    if day:
        return text("schedules.monthly", day=day, clock=clock)
    if weekdays in ("*", "1-5"):
        return text("schedules.daily" if weekdays == "*" else "schedules.workdays", clock=clock)
    names = text("schedules.day_names").split()
    from_monday = sorted(map(int, weekdays.split(",")), key=lambda day: (day - 1) % 7)
    days = text("schedules.day_joiner").join(names[day] for day in from_monday)
    return text("schedules.weekly", days=days, clock=clock)
