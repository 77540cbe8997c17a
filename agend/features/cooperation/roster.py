"""Who is in the fleet, for agents to see."""

from collections.abc import Sequence

from pydantic import AliasChoices, Field

from adapters.session import Json
from agend.errors import UserError
from agend.features.cooperation.errands import Errands
from agend.features.status import activity, by_urgency
from agend.fleet.tools import Arguments, Line, Texts, Tool, ToolSet, offer
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Stage


class Filter(Arguments):
    tags: Texts = Field(default_factory=list)


class Named(Arguments):
    name: Line = Field(
        "", validation_alias=AliasChoices("name", "instance_name"), description="Default: you."
    )


def members(fleet: Fleet) -> list[Agent]:
    """Without those that were removed and are only finishing a turn."""
    return [agent for name, agent in fleet.agents.items() if name in fleet.config.instances]


def member(fleet: Fleet, name: str) -> Agent:
    known = {agent.name: agent for agent in members(fleet)}
    if name not in known:
        raise UserError(f"There is no agent named {name}. The agents are: {', '.join(known)}.")
    return known[name]


def colleague(agent: Agent, name: str) -> Agent:
    if name == agent.name:
        raise UserError(f"You are {name}. Name another agent.")
    return member(agent.fleet, name)


def select(agent: Agent, names: Sequence[str], team: str, tags: Sequence[str]) -> list[Agent]:
    """The other agents that match in any of the three ways; all of them when none is given."""
    fleet, teams = agent.fleet, agent.fleet.config.teams
    if team and team not in teams:
        raise UserError(f"There is no team named {team}. The teams are: {', '.join(teams) or '-'}.")
    wanted = {member(fleet, name).name for name in names} | set(teams[team].members if team else ())
    others = [other for other in members(fleet) if other is not agent]
    if not (names or team or tags):
        return others
    return [other for other in others if other.name in wanted or _has_any(other, tags)]


def card(agent: Agent) -> Json:
    """What it is for. Nothing here changes unless fleet.yaml does."""
    settings, teams = agent.configured, agent.fleet.config.teams
    facts = {
        "name": agent.name,
        "display_name": settings.display_name,
        "description": settings.description,
        "tags": settings.tags,
        "teams": [name for name, team in teams.items() if agent.name in team.members],
        "working_directory": str(settings.working_directory),
    }
    return {key: value for key, value in facts.items() if value}


def list_instances(agent: Agent, args: Filter) -> list[Json]:
    return [card(other) | {"state": other.state} for other in select(agent, (), "", args.tags)]


def describe_instance(agent: Agent, args: Named) -> Json:
    other = member(agent.fleet, args.name or agent.name)
    settings = other.settings.model_dump(include={"backend", "model", "permissions", "tool_set"})
    return card(other) | settings | _status(other)


def list_teams(agent: Agent, _: Arguments) -> list[Json]:
    return [{"name": name, **team.model_dump()} for name, team in agent.fleet.config.teams.items()]


def get_fleet_status(agent: Agent, _: Arguments) -> Json:
    return {
        "agents": [{"name": other.name, **_status(other)} for other in by_urgency(agent.fleet)],
        "awaiting_results": [
            {"from": errand.target, "for": errand.sender, "about": errand.subject}
            for errand in Errands(agent.fleet.db).open()
        ],
    }


def _status(agent: Agent) -> Json:
    status = {"state": agent.state, "queued": agent.inbox.count(Stage.QUEUED)}
    return status | ({"activity": activity(agent)} if agent.turn else {})


def _has_any(agent: Agent, tags: Sequence[str]) -> bool:
    own = {tag.casefold() for tag in agent.configured.tags}
    return any(tag.casefold() in own for tag in tags)


TOOLS = (
    Tool(
        "list_instances",
        "The other agents and what each is for.",
        ToolSet.MINIMAL,
        Filter,
        list_instances,
    ),
    Tool(
        "describe_instance",
        "One agent's settings and state.",
        ToolSet.STANDARD,
        Named,
        describe_instance,
    ),
    Tool("list_teams", "The teams and their members.", ToolSet.STANDARD, Arguments, list_teams),
    Tool(
        "get_fleet_status",
        "What every agent is doing, and which results are awaited.",
        ToolSet.STANDARD,
        Arguments,
        get_fleet_status,
    ),
)


def install(fleet: Fleet) -> None:
    offer(fleet, TOOLS)
