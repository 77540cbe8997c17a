"""Who knowledge belongs to, and which agents read it."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

MAX_POINTER_BYTES = 4_096  # `.git` and `commondir` files hold one path


class Scope(StrEnum):
    """From the widest to the narrowest."""

    USER = "user"
    PROJECT = "project"
    AGENT = "agent"

    def narrower_than(self, other: "Scope") -> bool:
        return list(Scope).index(self) > list(Scope).index(other)


@dataclass(frozen=True, slots=True)
class ScopeKey:
    """One scope of one owner: the user's, a certain project's or a certain agent's."""

    scope: Scope
    owner: str = ""

    @property
    def rank(self) -> tuple[int, str]:
        """For listing: the widest first."""
        return list(Scope).index(self.scope), self.owner

    def __str__(self) -> str:
        return f"{self.scope}: {self.owner}" if self.owner else str(self.scope)


@dataclass(frozen=True, slots=True)
class AgentScopes:
    """The three scopes that one agent reads."""

    agent: str
    project: str

    def key(self, scope: Scope) -> ScopeKey:
        owners = {Scope.USER: "", Scope.PROJECT: self.project, Scope.AGENT: self.agent}
        return ScopeKey(scope, owners[scope])

    @property
    def keys(self) -> tuple[ScopeKey, ...]:
        return tuple(self.key(scope) for scope in Scope)


def project_of(directory: Path, memory_project: str | None = None) -> str:
    """The configured name, else the repository that all its worktrees share, else the directory.

    This reads git's own pointer files, which costs microseconds where running git would not.
    """
    if memory_project:
        return memory_project
    directory = directory.resolve()
    for folder in (directory, *directory.parents):
        if repository := _repository(folder / ".git"):
            return str(repository.parent if repository.name == ".git" else repository)
    return str(directory)


def _repository(marker: Path) -> Path | None:
    try:
        if marker.is_file():
            marker = marker.parent / _pointer(marker).removeprefix("gitdir:").strip()
        if (marker / "commondir").is_file():
            marker /= _pointer(marker / "commondir")
        # A sandbox may leave an empty `.git` as a placeholder.
        return marker.resolve() if (marker / "HEAD").is_file() else None
    except (OSError, ValueError):
        return None


def _pointer(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(MAX_POINTER_BYTES).decode(errors="surrogateescape").strip()
