"""Which scopes an agent reads, and which agents read a scope."""

from collections.abc import Iterator
from typing import overload

from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from memory.rules.policy import DEFAULT_BUDGET_CHARS
from memory.scopes import AgentScopes, Scope, ScopeKey, project_of


@overload
def scopes_of(agent: Agent) -> AgentScopes: ...
@overload
def scopes_of(agent: None) -> None: ...
def scopes_of(agent: Agent | None) -> AgentScopes | None:
    """None stands for the whole fleet."""
    if agent is None:
        return None
    settings = agent.configured
    return AgentScopes(agent.name, project_of(settings.working_directory, settings.memory_project))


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
