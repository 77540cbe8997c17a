"""Finds a directory's repository from git's own files, in microseconds and without running git."""

from dataclasses import dataclass
from pathlib import Path

MAX_POINTER_BYTES = 4_096  # `.git`, `commondir` and `HEAD` each hold one path or name


@dataclass(frozen=True, slots=True)
class Repository:
    own: Path  # git's folder for this worktree
    shared: Path  # the one that all its worktrees have in common, with its links resolved

    def head(self) -> str:
        """The `HEAD` file, unchecked. Empty if it is a link, which an agent could aim anywhere."""
        path = self.own / "HEAD"
        try:
            return _pointer(path) if path.is_file() and not path.is_symlink() else ""
        except OSError:
            return ""


def repository_of(directory: Path) -> Repository | None:
    directory = directory.resolve()
    found = (_at(folder / ".git") for folder in (directory, *directory.parents))
    return next(filter(None, found), None)


def _at(own: Path) -> Repository | None:
    try:
        if own.is_file():
            own = own.parent / _pointer(own).removeprefix("gitdir:").strip()
        shared = own / _pointer(own / "commondir") if (own / "commondir").is_file() else own
        # A sandbox may leave an empty `.git` as a placeholder.
        return Repository(own, shared.resolve()) if (shared / "HEAD").is_file() else None
    except (OSError, ValueError):
        return None


def _pointer(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(MAX_POINTER_BYTES).decode(errors="surrogateescape").strip()
