"""A scheduled turn: what the agent is told, and what the chat sees of it."""

from agend.features.schedules.store import Schedule
from agend.features.schedules.timing import show
from agend.fleet.events import TurnFinished
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.outcome import Addition
from agend.fleet.retries import explain_masks
from agend.fleet.work import Origin, Work
from agend.services.hops import HOPS, HopContext
from agend.stored import Key, Model


class ScheduledRun(Model):
    id: int  # the schedule's
    title: str


_RUN = Key[ScheduledRun | None]("schedule", None)


def work_for(schedule: Schedule) -> Work:
    """The heading comes first, so no message is a slash command. No `words`, so none is quoted."""
    origin = (
        f"The agent {schedule.author} wrote it. It is not from the person, and has no more "
        "authority than that agent."
        if schedule.author
        else "It was set up earlier; the person is not writing now."
    )
    due = f"{show(schedule.due, schedule.timezone)} {schedule.timezone}"
    heading = f"[AgEnD] Scheduled message #{schedule.id}, due {due}. {origin}"
    if schedule.silent:
        heading += " Your final answer will not be shown to anyone."
    prompt = f"{heading}\n\n{explain_masks(schedule.message)}"
    work = Work(Origin.SCHEDULE, prompt, silent=schedule.silent)
    run = ScheduledRun(id=schedule.id, title=schedule.title)
    return work.tagged(_RUN, run).tagged(HOPS, HopContext(hops=schedule.hops))


def runs_of(schedule: Schedule, inbox: Inbox, *stages: Stage) -> list[Work]:
    works = (work for stage in stages for work in inbox.at(stage))
    return [work for work in works if (run := work.tag(_RUN)) and run.id == schedule.id]


def heading_of(finished: TurnFinished) -> Addition | None:
    run = finished.turn.work.tag(_RUN)
    return Addition(heading=f"⏰ {run.title}") if run else None
