"""Who is in the fleet, for agents to see."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import AliasChoices, Field

from adapters.session import Json
from agend.config import FIRST_CHANNEL
from agend.config.live import LiveConfig
from agend.config.models import Team
from agend.errors import UserError
from agend.features.cooperation.delegations import DelegationStore
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.inbox import Stage
from agend.fleet.tools import Arguments, Line, Texts, Tool, Toolbox, ToolSet
from agend.services.hops import HOPS
from agend.services.status import StatusLines

_LIST = "The other agents and what each is for."
_DESCRIBE = "One agent's settings and state."
_TEAMS = "The teams and their members."
_STATUS = "What every agent is doing, and which results are awaited."


class ListInstancesArgs(Arguments):
    tags: Texts = Field(default_factory=list)


class DescribeArgs(Arguments):
    name: Line = Field(
        "", validation_alias=AliasChoices("name", "instance_name"), description="Default: you."
    )


@dataclass(eq=False, repr=False)
class Members:
    config: LiveConfig
    agents: Agents
    status: StatusLines
    delegations: DelegationStore

    def install(self, toolbox: Toolbox) -> None:
        toolbox.add(
            Tool("list_instances", _LIST, ToolSet.MINIMAL, ListInstancesArgs, self._list),
            Tool("describe_instance", _DESCRIBE, ToolSet.STANDARD, DescribeArgs, self._describe),
            Tool("list_teams", _TEAMS, ToolSet.STANDARD, Arguments, self._list_teams),
            Tool("get_fleet_status", _STATUS, ToolSet.STANDARD, Arguments, self._fleet_status),
        )

    def known_to(self, caller: Agent) -> Agents:
        """Every chat's on an owner's own turn, though a message to one may wait for their tap."""
        context = caller.store.get(HOPS)
        was_asked_here = not context.hops or (context.returning and not context.delegation)
        is_owners = context.person in self.agents.people.owners(FIRST_CHANNEL)
        if is_owners and was_asked_here and not caller.is_steered:
            return self.agents
        return self.agents.reached_by(caller)

    def teams(self, agents: Agents) -> dict[str, Team]:
        """With only those of their members."""
        teams = self.config.current.teams.items()
        shown = {name: tuple(filter(agents.covers, team.members)) for name, team in teams}
        return {
            name: team.model_copy(update={"members": shown[name]})
            for name, team in teams
            if shown[name] or not team.members
        }

    def named(self, caller: Agent, name: str) -> Agent:
        if name not in (known := self._current(self.known_to(caller))):
            raise UserError(f"There is no agent named {name}. The agents are: {', '.join(known)}.")
        return known[name]

    def other(self, caller: Agent, name: str) -> Agent:
        if name == caller.name:
            raise UserError(f"You are {name}. Name another agent.")
        return self.named(caller, name)

    def others(
        self, caller: Agent, names: Sequence[str] = (), team: str = "", tags: Sequence[str] = ()
    ) -> list[Agent]:
        """Those that match in any of the three ways; all of them when none is given."""
        agents = self.known_to(caller)
        teams = self.teams(agents)
        if team and team not in teams:
            known = ", ".join(teams) or "-"
            raise UserError(f"There is no team named {team}. The teams are: {known}.")
        wanted = {self.named(caller, name).name for name in names}
        wanted.update(teams[team].members if team else ())
        others = [other for other in self._current(agents).values() if other is not caller]
        if not (names or team or tags):
            return others
        return [other for other in others if other.name in wanted or _has_any(other, tags)]

    def profile(self, agent: Agent) -> Json:
        """What it is for. Nothing here changes unless fleet.yaml does."""
        settings, teams = agent.configured, self.config.current.teams
        facts = {
            "name": agent.name,
            "display_name": settings.display_name,
            "description": settings.description,
            "tags": settings.tags,
            "teams": [name for name, team in teams.items() if agent.name in team.members],
            "working_directory": str(settings.working_directory),
        }
        return {key: value for key, value in facts.items() if value}

    def _current(self, agents: Agents) -> dict[str, Agent]:
        """Without those that were removed and are only finishing a turn."""
        return {n: one for n, one in agents.items() if n in self.config.current.instances}

    def _list(self, caller: Agent, args: ListInstancesArgs) -> list[Json]:
        others = self.others(caller, tags=args.tags)
        return [self.profile(other) | {"state": other.state} for other in others]

    def _describe(self, caller: Agent, args: DescribeArgs) -> Json:
        agent = self.named(caller, args.name or caller.name)
        shown = agent.settings.model_dump(include={"backend", "model", "permissions", "tool_set"})
        return self.profile(agent) | shown | self._state(agent)

    def _list_teams(self, caller: Agent, _: Arguments) -> list[Json]:
        teams = self.teams(self.known_to(caller))
        return [{"name": name, **team.model_dump()} for name, team in teams.items()]

    def _fleet_status(self, caller: Agent, _: Arguments) -> Json:
        agents = self.known_to(caller)
        return {
            "agents": [{"name": one.name, **self._state(one)} for one in agents.by_urgency()],
            "awaiting_results": [
                {"from": asked.target, "for": asked.sender, "about": asked.subject}
                for asked in self.delegations.open()
                if agents.covers(asked.target) and agents.covers(asked.sender)
            ],
        }

    def _state(self, agent: Agent) -> Json:
        state = {"state": agent.state, "queued": agent.inbox.count(Stage.QUEUED)}
        return state | ({"activity": self.status.activity(agent)} if agent.turn else {})


def _has_any(agent: Agent, tags: Sequence[str]) -> bool:
    own = {tag.casefold() for tag in agent.configured.tags}
    return any(tag.casefold() in own for tag in tags)
