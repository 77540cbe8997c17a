"""Whether an agent is in plan mode, and which of its turns may therefore only read.

The mode begins with a `/plan` turn, and covers the person's messages until they start or drop the
plan. Schedules and other agents' messages run as usual meanwhile.
"""

from agend.fleet.agent import Agent
from agend.fleet.events import WorkHeld
from agend.fleet.inbox import Stage
from agend.fleet.work import Origin, Work
from agend.stored import Key

PLAN_MODE = Key[bool]("plan_mode", False)
PLAN_CHARS = Key[int]("plan_chars", 0)  # the length of the newest plan
ASKS_FOR_PLAN = Key[bool]("plan", False)  # a tag on work
APPROVED = Key[bool]("plan_approved", False)  # a tag on the work that carries a plan out


def only_plans(agent: Agent, work: Work) -> bool:
    """For a turn that is about to begin."""
    if work.origin in (Origin.BACKEND, Origin.UPKEEP):  # it goes on from the turn before
        return agent.planning and agent.store.get(PLAN_MODE)
    return work.tag(ASKS_FOR_PLAN) or (work.origin is Origin.PERSON and agent.store.get(PLAN_MODE))


def has_feedback_queued(agent: Agent) -> bool:
    """The person wrote it in plan mode, so it must not run outside it."""
    return bool(agent.inbox.unread_from_people())


def is_unfinished(agent: Agent) -> bool:
    """A plan is being written, or a message waits that will bring another."""
    is_asked_for = any(work.tag(ASKS_FOR_PLAN) for work in agent.inbox.at(Stage.QUEUED))
    is_revised = agent.store.get(PLAN_MODE) and has_feedback_queued(agent)
    return is_being_written(agent) or is_asked_for or is_revised


def keep_to_planning(held: WorkHeld) -> None:
    """The mode may have ended by the time that the person taps Run."""
    if held.agent.store.get(PLAN_MODE):
        for work in held.works:
            if work.origin is Origin.PERSON:
                held.agent.inbox.rewrite(work.tagged(ASKS_FOR_PLAN, True))


def is_being_written(agent: Agent) -> bool:
    return agent.planning and agent.turn is not None and agent.turn.origin is not Origin.UPKEEP
