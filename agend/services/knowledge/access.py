"""Which rules, skills and proposals a person may see, and which they may change."""

from contextlib import AbstractContextManager

from agend.config import FIRST_CHANNEL
from agend.fleet.agents import Agents
from agend.fleet.commands import Context
from agend.messaging.people import Person, Role
from agend.services.knowledge.scopes import readers_of, scopes_of
from memory.errors import Declined
from memory.rules.policy import Rules
from memory.rules.store import Rule
from memory.scopes import EVERYONE, Scope, ScopeKey, Scopes, ScopeSet


def scopes_seen(context: Context) -> Scopes | None:
    """This thread's agent's, or in General those of every agent that they see. None is all."""
    if agent := context.subject():
        return scopes_of(agent, sorted(_people_under(context.agents, context.person)))
    return scopes_among(context.agents, context.person)


def scopes_among(agents: Agents, person: Person) -> Scopes | None:
    if agents.is_whole:
        return None
    people = (ScopeKey(Scope.USER, one) for one in sorted(_people_under(agents, person)))
    theirs = (key for agent in agents.values() for key in scopes_of(agent).keys)
    return ScopeSet(tuple(dict.fromkeys([EVERYONE, *people, *theirs])))


def own_scope(person: Person) -> ScopeKey:
    """Where their `user` rules go. A fleet's only person speaks for everyone."""
    return ScopeKey(Scope.USER, person.id) if person.name else EVERYONE


def may_change(agents: Agents, person: Person, scope_key: ScopeKey) -> bool:
    """Their own rules always. An admin's reach ends where another chat would be bound."""
    if scope_key == ScopeKey(Scope.USER, person.id):
        return True
    if person.role < Role.ADMIN or person.sees_all:
        return person.role >= Role.ADMIN
    if scope_key.scope is Scope.USER:
        return scope_key.owner in _people_under(agents, person)
    readers = {one.configured.channel_id for one in readers_of(agents.whole, scope_key)}
    return readers == {person.channel_id}


def limit_changes(rules: Rules, context: Context) -> AbstractContextManager[None]:
    """In one place, so that no command or button about rules can forget to check."""

    def is_allowed(rule: Rule) -> bool:
        may_guard = context.person.role >= Role.ADMIN or not rule.enforced
        return may_guard and may_change(context.agents, context.person, rule.scope_key)

    return rules.store.limited_to(is_allowed)


def require_control(context: Context, scope_key: ScopeKey) -> None:
    if not may_change(context.agents, context.person, scope_key):
        raise Declined("not_yours")


def _people_under(agents: Agents, person: Person) -> set[str]:
    """Not the first chat's owners, whose guards hold in every chat."""
    people = agents.people
    if person.sees_all:
        return {person.id, *people.everyone()}
    return {person.id, *people.only_in(person.channel_id).difference(people.owners(FIRST_CHANNEL))}
