"""Turns `weekdays 9am` or 「每天 09:00」 into a cron expression or a single time. No I/O."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from functools import cache

from agend.features.schedules.clock_words import CLOCK, END, NUMBER, Clock, number, read_clock
from agend.services.schedules.errors import ScheduleError

LONGEST_PHRASE = 120  # characters

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")  # numbered as in cron
_DAY = r"(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:days?)?"
_DAY_ZH = "[一二三四五六日天]"
_WEEK = "(?:週|周|星期|禮拜|礼拜)"
_THROUGH = "-|–|~|to|through|到|至"
_EVERY = r"(?:(?:every|each)\s*|每\s*[個个]?)"
_DAYS = rf"""(?:on\s+)?(?:
    (?P<daily>daily|nightly|天天|{_EVERY}(?:day|morning|afternoon|evening|night|[天日早晚]))
  | {_EVERY}?(?P<workdays>(?:week|work)days?|平日|工作[日天]|上班日)
  | {_EVERY}?(?P<weekend>weekends?|[週周]末)
  | (?P<weekly>{_EVERY}|weekly\s+(?:on\s+)?)?(?P<weekdays>
        {_DAY}(?:\s*(?:{_THROUGH}|,?\s*and|[,/&])?\s*{_DAY})*
      | {_WEEK}{_DAY_ZH}(?:\s*(?:{_THROUGH}|[、,和與与跟及])?\s*{_WEEK}?{_DAY_ZH})*?)
  | (?:monthly|{_EVERY}(?:month|月))\s*(?:on\s+)?(?:the\s+)?
        (?P<monthly>{NUMBER})\s*(?:st|nd|rd|th|[號号日])
  | (?P<soon>today|tonight|tomorrow|[今明後后]天|[今明][日早晚])
  | (?:(?P<year>[0-9]{{4}})\s*[-/年]\s*|(?={NUMBER}\s*月))
        (?P<month>{NUMBER})\s*[-/月]\s*(?P<day>{NUMBER})(?![0-9])\s*[號号日]?
)(?:\s+(?:morning|afternoon|evening|night))?"""
_LENGTH = rf"""(?P<count>{NUMBER}|半|half\s+an|an?(?=\s))?\s*[個个]?\s*
    (?:(?P<m>(?:minutes?|mins?|m){END}|分[鐘钟]?)|(?P<h>(?:hours?|hrs?|h){END}|小[時时]|[鐘钟][頭头])"""

_FORMS = {
    "dated": rf"{_DAYS}\s*[,的]?\s*{CLOCK}",
    # `18:30 Daily report` is one run of "Daily report".
    "dated_after": rf"(?![0-9]+:[0-9]+\s+(?:daily|nightly|{_DAY}(?<!days))\s)"
    rf"{CLOCK},?\s+{_DAYS}(?=[\s,:]|$)",
    "clock": CLOCK,
    "interval": rf"hourly{END}|{_EVERY}隔?\s*{_LENGTH})",
    "delay": rf"(?:in\s+|(?=\S+\s*\S*[後后]))(?!m|h[^a]){_LENGTH}|(?P<d>(?:days?|d){END}|天))"
    r"(?:\s*[之以]?[後后]|(?<=[a-z]))",
}
# More about when, which would otherwise pass for the start of the message.
_LEFT_OVER = rf"""[\s,]*(?:
    (?:and|or|to|until|from|between|[-~、和跟到至從从])\s*{CLOCK}
  | (?:from|between)\s+[0-9]+\s*(?:to|and|until|[-–~])\s*[0-9]+
  | (?:and\s+)?[0-9]+\s*(?:(?:minutes?|mins?|m){END}|分(?!析))
  | (?:every|each)\s+(?:other|week|month|year|[0-9])
  | (?:on|next|except(?:\s+on)?)\s+(?:{_DAY}|week(?:day|end)?s?|the\s+[0-9]\w+){END}
  | in\s+the\s+(?:morning|afternoon|evening){END} | (?:utc|gmt|[ecmp][sd]t|cest|cet|jst)\b)"""
_IMPLIED = {"am": "morning|早", "pm": "afternoon|evening", "night": "night|晚"}
_DAYS_AHEAD = {"tomorrow": 1, "明": 1, "後": 2, "后": 2}


def split_phrase(typed: str) -> tuple[str, str] | None:
    """The time that `typed` begins with, and the rest exactly as it was typed."""
    if (found := _match(typed)) is None:
        return None
    end = found[1].end()
    if more := _compiled(_LEFT_OVER).match(_folded(typed), end):
        raise ScheduleError("bad_time", at=typed[: more.end()].strip())
    return typed[:end], re.sub(r"^[,，:：]?\s*", "", typed[end:])


def standard_form(typed: str, now: datetime) -> tuple[str, str] | None:
    """A cron expression and "", or "" and a single time. None unless all of it is a phrase."""
    typed = typed.strip()
    form, match = _match(typed) or ("", None)
    if match is None or match.end() < len(typed):
        return None
    try:
        if form == "interval":
            return _interval(_minutes(match), typed), ""
        if form == "delay":
            return "", f"+{_minutes(match)}m"
        if form == "clock":
            clock = read_clock(match)
            return "", f"{clock.hour:02}:{clock.minute:02}"
        return _dated(match, now)
    except (ValueError, OverflowError):
        raise ScheduleError("bad_time", at=typed) from None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use: together they would add to every start."""
    return re.compile(pattern, re.VERBOSE)


def _folded(typed: str) -> str:
    """Lower case and half width, with each character still in its place."""
    folded = (unicodedata.normalize("NFKC", one).lower() for one in typed)
    return "".join(new if len(new) == 1 else old for old, new in zip(typed, folded, strict=True))


def _match(typed: str) -> tuple[str, re.Match[str]] | None:
    opening = _folded(typed[:LONGEST_PHRASE])
    matches = ((form, _compiled(pattern).match(opening)) for form, pattern in _FORMS.items())
    return next(((form, match) for form, match in matches if match), None)


def _minutes(match: re.Match[str]) -> int:
    unit = 1 if match["m"] else 24 * 60 if match.groupdict().get("d") else 60
    count = match["count"] or "a"
    if count.startswith(("半", "half")):
        return unit // 2
    return unit if count.startswith("a") else unit * number(count)


def _interval(minutes: int, typed: str) -> str:
    """Cron counts from the top of the hour or the day, so only some intervals are even."""
    hours, over = divmod(minutes, 60)
    if 0 < minutes < 60 and 60 % minutes == 0:
        return f"*/{minutes} * * * *"
    if hours and not over and 24 % hours == 0:
        return {1: "0 * * * *", 24: "0 0 * * *"}.get(hours, f"0 */{hours} * * *")
    raise ScheduleError("uneven", at=typed)


def _dated(match: re.Match[str], now: datetime) -> tuple[str, str]:
    words = match[0].replace("midnight", "")
    implied = next((name for name, said in _IMPLIED.items() if re.search(said, words)), "")
    clock = read_clock(match, implied)
    daily = f"{clock.minute} {clock.hour}"
    if match["daily"]:
        return f"{daily} * * *", ""
    if match["monthly"]:
        if clock.next_day or not 1 <= (day := number(match["monthly"])) <= 31:
            raise ValueError(match[0])
        return f"{daily} {day} * *", ""
    weekdays = _weekdays(match)
    if len(weekdays) > 1 or match["weekly"] or "days" in (match["weekdays"] or ""):
        listed = ",".join(map(str, sorted((day + clock.next_day) % 7 for day in weekdays)))
        return f"{daily} * * {'1-5' if listed == '1,2,3,4,5' else listed}", ""
    moments = [_on(day, clock) for day in _dates(match, weekdays, now.date())]
    moment = next((one for one in moments if one > now.replace(tzinfo=None)), moments[-1])
    return "", moment.isoformat(" ", "minutes")


def _weekdays(match: re.Match[str]) -> set[int]:
    if match["workdays"] or match["weekend"]:
        return {1, 2, 3, 4, 5} if match["workdays"] else {6, 0}
    days: list[int] = []
    named = rf"({_THROUGH})?\s*{_WEEK}?({_DAY}|{_DAY_ZH})"
    for through, name in re.findall(named, match["weekdays"] or ""):
        day = _WEEKDAYS.index(name[:3]) if name.isascii() else number(name)  # 日 and 天 give 0
        while through and days[-1] != day:
            days.append((days[-1] + 1) % 7)
        days.append(day)
    return set(days)


def _dates(match: re.Match[str], weekdays: set[int], today: date) -> list[date]:
    """Those that a single run may mean, the soonest first."""
    if soon := match["soon"]:
        return [today + timedelta(_DAYS_AHEAD.get(soon if soon.isascii() else soon[0], 0))]
    if weekdays:
        fortnight = (today + timedelta(ahead) for ahead in range(14))
        return [day for day in fortnight if day.isoweekday() % 7 in weekdays]
    years = [int(match["year"])] if match["year"] else [today.year, today.year + 1]
    return [date(year, number(match["month"]), number(match["day"])) for year in years]


def _on(day: date, clock: Clock) -> datetime:
    return datetime.combine(day + timedelta(clock.next_day), time(clock.hour, clock.minute))
