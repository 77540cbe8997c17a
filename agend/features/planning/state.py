"""Whether an agent is in plan mode, and which of its turns may therefore only read.

The mode begins with a `/plan` turn, and covers the person's messages until they start or drop the
plan. Schedules and other agents' messages run as usual meanwhile.
"""

from agend.fleet.agent import Agent
from agend.fleet.inbox import Stage
from agend.fleet.work import Origin, Work
from agend.stored import Key

PLAN_MODE = Key[bool]("plan_mode", False)
ASKS_FOR_PLAN = Key[bool]("plan", False)  # a tag on work
APPROVED = Key[bool]("plan_approved", False)  # a tag on the work that carries a plan out


def plans(agent: Agent, work: Work) -> bool:
    """For a turn that is about to begin."""
    if work.origin in (Origin.BACKEND, Origin.UPKEEP):  # it goes on from the turn before
        return agent.planning
    return work.tag(ASKS_FOR_PLAN) or (work.origin is Origin.PERSON and agent.store.get(PLAN_MODE))


def has_feedback_queued(agent: Agent) -> bool:
    """The person wrote it in plan mode, so it must not run outside it."""
    waiting = [*agent.inbox.at(Stage.QUEUED), *agent.inbox.at(Stage.STEERING)]
    return any(work.origin is Origin.PERSON for work in waiting)


def is_being_written(agent: Agent) -> bool:
    return agent.planning and agent.turn is not None and agent.turn.origin is not Origin.UPKEEP
