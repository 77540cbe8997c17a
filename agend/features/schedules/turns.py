"""A scheduled turn: what the agent is told, and what the chat sees of it."""

from adapters.events import Outcome
from agend.features.schedules.store import Schedule
from agend.features.schedules.timing import show
from agend.services.hops import Trail
from agend.fleet.agent import Agent
from agend.fleet.bus import Steered, TurnBegan, TurnFinished
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin, Stage, Work
from agend.fleet.originals import explain_masks
from agend.fleet.turn import Turn

_MARK = "schedule"  # in `Work.data`, which a retry keeps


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
    mark = {"id": schedule.id, "title": schedule.title, "silent": schedule.silent}
    data = {_MARK: mark} | Trail(hops=schedule.hops).as_data()
    return Work(Origin.SCHEDULE, f"{heading}\n\n{explain_masks(schedule.message)}", data=data)


def runs_of(number: int, agent: Agent, *stages: Stage) -> list[Work]:
    works = (work for stage in stages for work in agent.inbox.at(stage))
    return [work for work in works if work.data.get(_MARK, {}).get("id") == number]


def _is_silent(turn: Turn) -> bool:
    return bool(turn.work.data.get(_MARK, {}).get("silent"))


def _began(began: TurnBegan) -> None:
    if _is_silent(began.turn):
        began.turn.quiet = True


def _steered(steered: Steered) -> None:
    """The person has joined in, and expects an answer."""
    if _is_silent(steered.turn):
        steered.turn.quiet = False


def _finished(finished: TurnFinished) -> None:
    turn = finished.turn
    if mark := turn.work.data.get(_MARK):
        heading = f"⏰ {mark['title']}"
        turn.preface = f"{heading}\n{turn.preface.removeprefix(heading).strip()}".strip()
        is_retried = runs_of(mark["id"], finished.agent, Stage.QUEUED)  # as after a failover
        if finished.ended.outcome is not Outcome.COMPLETED and not is_retried:
            turn.quiet = False


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(TurnBegan, _began)
    fleet.bus.subscribe(Steered, _steered)
    fleet.bus.subscribe(TurnFinished, _finished)
