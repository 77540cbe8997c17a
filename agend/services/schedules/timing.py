"""When a schedule is due. Moments are Unix time, which has no skipped or repeated hour."""

import re
import unicodedata
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from agend.services.schedules.errors import ScheduleError

CRON_FIELDS = 5
CRON_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
MAX_YEARS_AHEAD = 10

_UNIT_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_DELAY = re.compile(r"\+(?:[0-9]{1,9}[dhms])+")
_TIME_OF_DAY = re.compile(r"([0-9]{1,2}):([0-9]{2})")
_DATE_AND_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[t ][0-9]{2}:.*")


def plain(typed: str) -> str:
    """Full-width digits and signs, as a Chinese keyboard gives them, read as the usual ones."""
    return " ".join(unicodedata.normalize("NFKC", typed).split())


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ScheduleError("bad_zone", zone=name) from None


def next_run(cron: str, zone: ZoneInfo, after: float) -> float:
    """As in Debian's cron, a set time of day runs once on the day that the clocks change."""
    from cronsim import CronSim, CronSimError

    expression = CRON_ALIASES.get(cron.lower(), cron)
    if len(expression.split()) != CRON_FIELDS:  # the library would take a sixth, for seconds
        raise ScheduleError("cron_fields", cron=cron)
    try:
        for moment in CronSim(expression, datetime.fromtimestamp(after, zone)):
            # Asked during a repeated hour, the library offers that hour's first pass again.
            if moment.timestamp() > after:
                return moment.timestamp()
    except CronSimError as error:
        raise ScheduleError("bad_cron", cron=cron, problem=str(error).lower()) from None
    raise ScheduleError("cron_never", cron=cron)


def moment_of(at: str, zone: ZoneInfo, now: float) -> float:
    """Reads `+1h30m`, `18:30`, or an ISO 8601 date and time whose own offset beats `zone`."""
    try:
        moment = _read(plain(at).lower(), zone, now)
    except (ValueError, OverflowError):
        raise ScheduleError("bad_time", at=at) from None
    if moment <= now:
        raise ScheduleError("past", at=at, now=f"{show(now, zone.key)} {zone.key}")
    if moment > now + timedelta(days=366 * MAX_YEARS_AHEAD).total_seconds():
        raise ScheduleError("too_far", at=at, years=MAX_YEARS_AHEAD)
    return moment


def show(moment: float, zone: str) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(zone)):%Y-%m-%d %H:%M}"


def iso(moment: float, zone: str) -> str:
    return datetime.fromtimestamp(moment, ZoneInfo(zone)).isoformat(timespec="seconds")


def _read(at: str, zone: ZoneInfo, now: float) -> float:
    if _DELAY.fullmatch(at):
        return now + sum(int(n) * _UNIT_SECONDS[unit] for n, unit in re.findall(r"(\d+)(\D)", at))
    if match := _TIME_OF_DAY.fullmatch(at):
        clock, today = time(int(match[1]), int(match[2])), datetime.fromtimestamp(now, zone).date()
        days = (today, today + timedelta(days=1))
        first, second = (datetime.combine(day, clock, zone).timestamp() for day in days)
        return first if first > now else second
    if not _DATE_AND_TIME.fullmatch(at):  # a bare date would pass for its midnight
        raise ValueError(at)
    moment = datetime.fromisoformat(at.upper())
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
