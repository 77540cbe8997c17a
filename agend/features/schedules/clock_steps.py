"""Keeps a schedule on time when the clock turns out to have been wrong. No I/O."""

from dataclasses import replace

from agend.services.schedules.store import Schedule
from agend.services.schedules.timing import moment_of, next_run, zone_named

SMALL_STEP_SECONDS = 3 * 3_600  # as in Debian's cron, a longer step corrects a wrong clock


def corrected(schedule: Schedule, now: float) -> Schedule:
    """It is never due later than it would be if it were made now."""
    if schedule.due <= now:
        # If the clock has leapt to where it was before, the step back was the mistake.
        has_leapt = schedule.due + SMALL_STEP_SECONDS < now < schedule.former_due
        if has_leapt and _due_after(schedule, now) >= schedule.former_due:
            return replace(schedule, due=schedule.former_due, former_due=0)
        return schedule
    due, last_run = _due_after(schedule, now), schedule.last_run
    if due >= schedule.due:
        return schedule
    has_just_run = schedule.cron and last_run and due <= last_run <= now + SMALL_STEP_SECONDS
    if has_just_run and _due_after(schedule, due) >= schedule.due:
        return schedule  # a small step back must not repeat that run
    former_due = max(schedule.former_due, schedule.due)
    return replace(
        schedule, due=due, former_due=former_due, last_run=last_run and min(last_run, now)
    )


def _due_after(schedule: Schedule, now: float) -> float:
    zone = zone_named(schedule.timezone)
    if schedule.cron:
        return next_run(schedule.cron, zone, now)
    return moment_of(schedule.at, zone, now) if schedule.at else schedule.due
