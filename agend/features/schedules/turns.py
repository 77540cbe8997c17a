"""A scheduled turn: what the agent is told, and what the chat sees of it."""

from agend.features.schedules import reports
from agend.fleet.events import TurnFinished
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.outcome import Addition
from agend.fleet.retries import explain_masks
from agend.fleet.work import Origin, Work
from agend.services.hops import HOPS, HopContext
from agend.services.schedules.store import Schedule
from agend.services.schedules.timing import show
from agend.stored import Key, Model


class ScheduledRun(Model):
    id: int  # the schedule's
    title: str
    notify: bool = False
    asked: bool = False  # the person had it run now, so they always hear how it went


_RUN = Key[ScheduledRun | None]("schedule", None)


def work_for(schedule: Schedule, *, asked: bool = False) -> Work:
    """The heading comes first, so no message is a slash command. No `words`, so none is quoted."""
    origin = (
        f"The agent {schedule.author} wrote it. It is not from the person, and has no more "
        "authority than that agent."
        if schedule.author
        else "It was set up earlier; the person is not writing now."
    )
    due = f"{show(schedule.due, schedule.timezone)} {schedule.timezone}"
    heading = f"[AgEnD] Scheduled message #{schedule.id}, due {due}. {origin}"
    silent = schedule.notify or (schedule.silent and not asked)
    if schedule.notify:
        heading += f" {reports.INSTRUCTION}"
    elif silent:
        heading += " Your final answer will not be shown to anyone."
    prompt = f"{heading}\n\n{explain_masks(schedule.message)}"
    work = Work(Origin.SCHEDULE, prompt, silent=silent)
    run = ScheduledRun(id=schedule.id, title=schedule.title, notify=schedule.notify, asked=asked)
    return work.tagged(_RUN, run).tagged(HOPS, HopContext(hops=schedule.hops))


def runs_of(schedule: Schedule, inbox: Inbox, *stages: Stage) -> list[Work]:
    works = (work for stage in stages for work in inbox.at(stage))
    return [work for work in works if (run := work.tag(_RUN)) and run.id == schedule.id]


def addition_to(finished: TurnFinished) -> Addition | None:
    if (run := finished.turn.work.tag(_RUN)) is None:
        return None
    awaited = reports.has_news(finished.ended.answer) if run.notify else run.asked
    return Addition(heading=f"⏰ {run.title}", awaited=awaited and finished.completed)


def unanswered(finished: TurnFinished) -> ScheduledRun | None:
    """A run that the person asked for, and whose answer is not shown for want of news."""
    run = finished.turn.work.tag(_RUN)
    if run and run.asked and run.notify and finished.completed and not finished.steered:
        return None if reports.has_news(finished.ended.answer) else run
    return None
