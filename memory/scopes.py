"""Who knowledge belongs to, and which agents read it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Protocol, Self

from memory.repository import repository_of


class Scope(StrEnum):
    """From the widest to the narrowest."""

    USER = "user"
    PROJECT = "project"
    AGENT = "agent"


@dataclass(frozen=True, slots=True)
class ScopeKey:
    """One scope of one owner: a person's, a project's or an agent's. `EVERYONE` has no owner."""

    scope: Scope
    owner: str = ""

    @property
    def rank(self) -> tuple[int, str]:
        """For listing: the widest first."""
        return list(Scope).index(self.scope), self.owner

    @property
    def is_personal(self) -> bool:
        return self.scope is Scope.USER and bool(self.owner)

    def covers(self, other: "ScopeKey") -> bool:
        """Of two that an agent reads: whether this holds on every turn on which the other does."""
        is_its_project = self.scope is Scope.PROJECT and other.scope is Scope.AGENT
        return is_its_project or self in (other, EVERYONE)

    def __str__(self) -> str:
        return f"{self.scope}: {self.owner}" if self.owner else str(self.scope)


EVERYONE = ScopeKey(Scope.USER)


class Scopes(Protocol):
    @property
    def keys(self) -> tuple[ScopeKey, ...]: ...


@dataclass(frozen=True, slots=True)
class ScopeSet:
    keys: tuple[ScopeKey, ...]


@dataclass(frozen=True, slots=True)
class AgentScopes:
    """The scopes that one agent reads."""

    agent: str
    project: str
    person: str = ""  # whose a new `user` rule is; empty for everyone's
    people: tuple[str, ...] = ()  # others whose own rules are read

    def said_by(self, person: str) -> Self:
        """One person's words are weighed against no other's own rules."""
        return replace(self, person=person, people=()) if person else self

    def key(self, scope: Scope) -> ScopeKey:
        owners = {Scope.USER: self.person, Scope.PROJECT: self.project, Scope.AGENT: self.agent}
        return ScopeKey(scope, owners[scope])

    @property
    def keys(self) -> tuple[ScopeKey, ...]:
        owners = dict.fromkeys(("", self.person, *self.people))
        users = (ScopeKey(Scope.USER, owner) for owner in owners)
        return (*users, self.key(Scope.PROJECT), self.key(Scope.AGENT))


def project_of(directory: Path, memory_project: str | None = None) -> str:
    """The configured name, else the repository that all its worktrees share, else the directory."""
    if memory_project:
        return memory_project
    if repository := repository_of(directory):
        shared = repository.shared
        return str(shared.parent if shared.name == ".git" else shared)
    return str(directory.resolve())
