"""Which scopes an agent reads, and which agents read a scope."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from adapters.session import Json
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.messaging.people import People
from agend.services.hops import speaker_of
from memory.rules.policy import DEFAULT_BUDGET_CHARS
from memory.scopes import AgentScopes, Scope, ScopeKey, project_of
from memory.text import one_line


def scopes_of(agent: Agent, people: Iterable[str] = ()) -> AgentScopes:
    """With the own rules of these people."""
    settings = agent.configured
    project = project_of(settings.working_directory, settings.memory_project)
    return AgentScopes(agent.name, project, people=tuple(people))


def scopes_in_turn(agent: Agent, people: People) -> AgentScopes:
    return scopes_of(agent, [speaker_of(agent.store, agent.configured, people)])


def scopes_at_desk(agents: Agents, agent: Agent | None) -> AgentScopes | None:
    """For the command line, which sees everybody's own rules. None stands for the whole fleet."""
    return scopes_of(agent, sorted(agents.people.everyone())) if agent else None


def readers_of(agents: Agents, scope_key: ScopeKey) -> Iterator[Agent]:
    for agent in agents.values():
        if scope_key.scope is Scope.USER or scope_key in scopes_of(agent).keys:
            yield agent


def budget_of(agents: Agents, scope_key: ScopeKey) -> int:
    """Where the agents that share a scope are set differently, the most generous wins."""
    budgets = {agent.configured.reflection.memory_budget for agent in agents.values()}
    if len(budgets) > 1:
        budgets = {one.configured.reflection.memory_budget for one in readers_of(agents, scope_key)}
    return max(budgets, default=DEFAULT_BUDGET_CHARS)


def requested_scope(params: Json, scopes: AgentScopes | None) -> ScopeKey:
    """From the command line's `--scope` and `--project`, and the scopes of its `--agent`."""
    project = one_line(params.get("project") or "")
    scope = Scope(params.get("scope") or ("project" if project else "agent" if scopes else "user"))
    if project and scope is not Scope.PROJECT:
        raise UserError(f"--project does not go with --scope {scope}. Leave one of them out.")
    if project:
        return ScopeKey(scope, project_of(Path(project)) if project.startswith("/") else project)
    if not scopes and scope is not Scope.USER:
        raise UserError(f"Say whose {scope} memory this is, with --agent NAME.")
    return scopes.key(scope) if scopes else ScopeKey(scope)
