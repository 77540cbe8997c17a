"""A guard's `edit`: a glob as in `.gitignore`, from the agent's directory."""

# Paths are strings here: a `Path` for each of 200 guards would cost milliseconds.
# ruff: noqa: PTH111, PTH112, PTH114, PTH118

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from adapters.tools.writes import Write

_PATH_MAX = 4096
_MAX_FOLLOWED = 300  # files of one call; beyond that, a name that looks right is enough
_WILDCARD = re.compile(r"[*?\[]")
_MISTAKES = (
    (r"^\^|\$$|\\|\||\.\+|(^|[/_])\.\*\.?\w|__\.\*", "is not a regular expression"),
    (r"^!", "cannot be negated"),
    (r"\{.*,.*\}|,\s|\n", "cannot list alternatives: give each its own guard"),
    (r"^\$", "cannot begin with a variable: write `~` for the home folder"),
)


def check(glob: str) -> None:
    """Raises `ValueError` for a glob of files or tools that would never match as it was meant."""
    for mistake, advice in _MISTAKES:
        if re.search(mistake, glob):
            raise ValueError(f"a guard's glob, such as `migrations/**` or `mcp__prod__*`, {advice}")


def keyword(glob: str) -> str:
    """The glob's last stretch of plain text, which any path that it names has too."""
    return next(filter(None, re.split(r"[*?/~]|\[.*?\]", glob)[::-1]), "")


@dataclass(frozen=True, slots=True)
class _Glob:
    base: str  # its folders before any wildcard
    rest: tuple[str, ...]
    keyword: str  # of the rest


class Changes:
    """The files that one call changes, each by every name that links give it."""

    def __init__(self, writes: Iterable[Write], directory: Path) -> None:
        self._directory = str(directory)
        self._real_directory = os.path.realpath(directory)
        self._resolved: dict[str, str] = {}
        self._written: set[str] = set()
        self._removed: set[str] = set()
        distinct = list(dict.fromkeys(writes))
        for write in distinct[:_MAX_FOLLOWED]:
            self._add(write)
        self._unfollowed = "\n".join(f"{w.path}/{w.name}" for w in distinct[_MAX_FOLLOWED:])

    def touch(self, pattern: str) -> bool:
        if self._unfollowed and keyword(pattern) in self._unfollowed:
            return True
        if not self._written:
            return False
        glob = _parse(pattern)
        stated = os.path.join(self._directory, glob.base)
        for base in {os.path.normpath(stated), self._resolve(glob.base)}:
            folder = f"{base.rstrip('/')}/"
            for path in (each for each in self._written if glob.keyword in each):
                if f"{path}/".startswith(folder) and _fits(glob.rest, path[len(folder) :]):
                    return True
            # Removing a folder removes what is in it.
            if any(folder.startswith(f"{path}/") for path in self._removed) and _holds(base, glob):
                return True
        return False

    def _add(self, write: Write) -> None:
        path = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: str(Path.home()), write.path)
        path = re.sub(r"^\$(?:PWD|\{PWD\}|\(pwd\))(?=/|$)", ".", path)
        if path.startswith(("$", "`", "~")):  # only running it would tell where
            return
        if "\0" in path or len(path) > _PATH_MAX:  # no file has such a name
            return
        path = os.path.join(self._directory, path).rstrip("/")
        if write.name and os.path.isdir(path):
            path = f"{path}/{write.name}"
        folder, name = os.path.split(path)
        names = {os.path.normpath(os.path.join(self._resolve(folder), name))}
        if ".." not in path.split("/"):
            names.add(os.path.normpath(path))
        if write.removes:
            self._removed |= names
        else:
            names.add(self._resolve(path))
        self._written |= names

    def _resolve(self, path: str) -> str:
        """`os.path.realpath`, which would look at the same folders again for every guard."""
        resolved = "/" if path.startswith("/") else self._real_directory
        for name in path.split("/"):
            step = f"{resolved.rstrip('/')}/{name}"
            if step not in self._resolved:
                resolve = os.path.realpath if os.path.islink(step) else os.path.normpath
                self._resolved[step] = resolve(step)
            resolved = self._resolved[step]
        return resolved


@lru_cache(maxsize=4096)
def _parse(pattern: str) -> _Glob:
    if pattern.endswith("/"):
        pattern = f"{pattern}**" if "/" in pattern[:-1] or pattern[0] in "~./" else pattern[:-1]
    if "/" not in pattern and pattern not in ("~", ".", ".."):
        return _Glob("", ("**", pattern), keyword(pattern))
    parts = pattern.split("/")
    base = list(takewhile(lambda part: not _WILDCARD.search(part), parts))
    rest = tuple(parts[len(base) :])
    return _Glob(os.path.expanduser("/".join([*base, ""])), rest, keyword("/".join(rest)))


def _fits(glob: Sequence[str], path: str) -> bool:
    """Whether the path, or a folder that it is in, is one that the glob names."""
    names = path.split("/") if path else []
    starts = {0}
    for part in glob:
        if part == "**":
            starts = set(range(min(starts), len(names) + 1))
        else:
            # `app/[id]` is more often a folder's name than a choice of letters.
            fitting = (i for i, name in enumerate(names) if name == part or fnmatchcase(name, part))
            starts = {i + 1 for i in fitting if i in starts}
        if not starts:
            return False
    return True


def _holds(base: str, glob: _Glob) -> bool:
    """Whether the glob surely names something that exists. Nothing is searched for."""
    return glob.rest in ((), ("**",), ("*",)) and os.path.lexists(base)
