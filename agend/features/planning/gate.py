"""Keeps a planning agent from changing anything, and tells its model so.

No CLI's own plan mode is relied on: none of them is read-only under full access.
"""

from dataclasses import dataclass
from functools import partial

from adapters.session import ToolCall
from adapters.tools.read_only import only_reads
from adapters.transport.mcp import SERVER
from agend.features.planning import prompts
from agend.features.planning.state import APPROVED, PLAN_MODE, only_plans
from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.events import TurnBegan
from agend.fleet.spec import GateStage, Specs
from agend.fleet.work import Origin
from memory.db import Database

# The others give work to an agent that is not planning, now or on a schedule.
FLEET_TOOLS = frozenset(
    f"mcp__{SERVER}__{name}"
    for name in (
        "describe_instance",
        "get_fleet_status",
        "list_decisions",
        "list_instances",
        "list_schedules",
        "list_teams",
        "remember",
        "reply",
    )
)


@dataclass(eq=False, repr=False)
class PlanGate:
    db: Database

    def install(self, bus: Bus, specs: Specs, briefing: Briefing) -> None:
        specs.gates[GateStage.PLAN] = self._check
        bus.subscribe(TurnBegan, self._turn_began)
        briefing.add("planning", _brief)

    def _turn_began(self, began: TurnBegan) -> None:
        agent, work = began.agent, began.turn.work
        planning = only_plans(agent, work)
        if planning and work.origin is Origin.PERSON:
            agent.store.set(PLAN_MODE, True)
        self.db.after_commit(partial(setattr, agent, "planning", planning))

    async def _check(self, agent: Agent, call: ToolCall) -> str | None:
        if call.plans:
            return None if agent.planning else await self._follow_model(agent)
        return prompts.REFUSED if agent.planning and not _changes_nothing(call) else None

    async def _follow_model(self, agent: Agent) -> str | None:
        """The model wants to plan first. Work that nobody watches must not stop for a tap."""
        is_watched = agent.turn and agent.turn.origin is Origin.PERSON
        if not (is_watched and agent.cli) or agent.cli.session.gate_problem:
            return prompts.UNAVAILABLE
        agent.planning = True
        await self.db.persist(partial(agent.store.set, PLAN_MODE, True))
        return None


def _changes_nothing(call: ToolCall) -> bool:
    if call.command:
        return only_reads(call.command)
    return call.read_only or call.name in FLEET_TOOLS


def _brief(agent: Agent, told: BriefingState) -> Brief | None:
    if agent.planning:
        return Brief(prompts.ON, "on")
    if told.state != "on":
        return None
    is_approved = agent.turn and agent.turn.work.tag(APPROVED)
    return Brief(prompts.OFF if is_approved else f"{prompts.OFF} {prompts.NOT_APPROVED}", "off")
