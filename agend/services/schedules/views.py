"""A schedule in words, for a list of them."""

from agend.config.live import LiveConfig
from agend.locales import Translator
from agend.services.schedules.cron_words import in_words
from agend.services.schedules.store import Schedule
from agend.services.schedules.timing import show

MESSAGE_CHARS = 160


def target(schedule: Schedule, config: LiveConfig) -> str:
    if schedule.target in config.current.instances:
        return schedule.target
    return config.text("schedules.removed", name=schedule.target)


def marks(schedule: Schedule, text: Translator) -> list[str]:
    """When it speaks, and who wrote it if the person did not."""
    found = [
        text("schedules.silent") if schedule.silent else "",
        text("schedules.notify") if schedule.notify else "",
        text("schedules.by", name=schedule.author) if schedule.author else "",
    ]
    return list(filter(None, found))


def timing(schedule: Schedule, text: Translator) -> list[str]:
    when = show(schedule.due, schedule.timezone)
    found = [
        "" if schedule.enabled else text("schedules.paused"),
        in_words(schedule.cron, text) or text("schedules.once", when=when),
        text("schedules.next_run", when=when) if schedule.cron and schedule.enabled else "",
        other_zone(schedule, text),
    ]
    return list(filter(None, found))


def other_zone(schedule: Schedule, text: Translator) -> str:
    """Its zone is named only where its times are not the person's."""
    is_theirs = show(schedule.due, schedule.timezone) == text.dated(schedule.due)
    return "" if is_theirs else schedule.timezone
