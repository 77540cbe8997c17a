"""What every feature that keeps knowledge needs: the store, an agent's scopes, and refusals."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.channel import GENERAL
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Context
from agend.locales import Translator
from memory.errors import Refused
from memory.knowledge import Knowledge
from memory.rules.policy import DEFAULT_BUDGET_CHARS
from memory.scopes import AgentScopes, Scope, ScopeKey, project_of

ENGLISH = Translator("en")  # the command line's language


@cache
def knowledge_of(fleet: Fleet) -> Knowledge:
    knowledge = Knowledge(fleet.db, fleet.redact)
    knowledge.rules.budget = partial(_budget, fleet)
    return knowledge


def scopes_of(agent: Agent) -> AgentScopes:
    settings = agent.configured
    return AgentScopes(agent.name, project_of(settings.working_directory, settings.memory_project))


def scopes_at(context: Context) -> AgentScopes | None:
    """General sees the whole fleet."""
    return None if context.place == GENERAL else scopes_of(context.agent)


def readers_of(fleet: Fleet, scope_key: ScopeKey) -> Iterator[Agent]:
    for agent in fleet.agents.values():
        if scope_key.scope is Scope.USER or scope_key in scopes_of(agent).keys:
            yield agent


def explain(refusal: Refused, text: Translator) -> str:
    sentence = text(f"memory.{refusal.reason}", **refusal.values)
    if line := refusal.values.get("line"):
        return text("memory.at_line", line=line, problem=sentence)
    return sentence


@contextmanager
def explained(text: Translator) -> Iterator[None]:
    """Turns the libraries' refusals into sentences for the person."""
    try:
        yield
    except Refused as refusal:
        raise UserError(explain(refusal, text)) from None


def _budget(fleet: Fleet, scope_key: ScopeKey) -> int:
    """Where the agents that share a scope are set differently, the most generous wins."""
    budgets = {agent.configured.reflection.memory_budget for agent in fleet.agents.values()}
    if len(budgets) > 1:
        budgets = {
            agent.configured.reflection.memory_budget for agent in readers_of(fleet, scope_key)
        }
    return max(budgets, default=DEFAULT_BUDGET_CHARS)
