"""What a snapshot records, and how two of them differ. No I/O."""

import json
import stat
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

# Git's own three. Whether the group may write depends on who made a file, so that is not kept.
PLAIN, EXECUTABLE, LINK = stat.S_IFREG | 0o644, stat.S_IFREG | 0o755, stat.S_IFLNK


@dataclass(frozen=True)
class Snapshot:
    """Paths are relative, with `/` between their parts, and with none at the end."""

    tree: str = ""
    modes: dict[str, int] = field(default_factory=dict)  # those that git cannot record
    folders: list[str] = field(default_factory=list)  # at least those with no saved file
    left_out: list[str] = field(default_factory=list)  # ignored, too large, or a `.git`

    # Not through pydantic, which alters a name that is not UTF-8.
    def dumps(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def loads(cls, manifest: str) -> Self:
        return cls(**json.loads(manifest))


@dataclass(frozen=True, slots=True)
class Version:
    blob: str
    mode: int


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    old: Version | None
    new: Version | None


@dataclass(frozen=True, slots=True)
class Difference:
    files: tuple[FileChange, ...]
    old_folders: frozenset[str] = frozenset()
    new_folders: frozenset[str] = frozenset()

    def inverse(self) -> Self:
        files = tuple(FileChange(one.path, one.new, one.old) for one in self.files)
        return replace(
            self, files=files, old_folders=self.new_folders, new_folders=self.old_folders
        )


def kept_mode(mode: int) -> int:
    if stat.S_ISLNK(mode):
        return LINK
    # A restored file is AgEnD's, so it never gets a set-user-id bit.
    mode = stat.S_IFREG | mode & 0o777
    return usual if (usual := mode & ~stat.S_IWGRP) in (PLAIN, EXECUTABLE) else mode


def git_mode(mode: int) -> int:
    return LINK if mode == LINK else EXECUTABLE if mode & stat.S_IXUSR else PLAIN


def unusual_modes(modes: Mapping[str, int]) -> dict[str, int]:
    return {path: mode for path, mode in modes.items() if mode != git_mode(mode)}


def parents(path: str) -> Iterator[str]:
    """The nearest first. With strings, as a `Path` for each of 50,000 files takes seconds."""
    while path := path.rpartition("/")[0]:
        yield path


def is_among(path: str, paths: Container[str]) -> bool:
    """It, or a folder that holds it."""
    return path in paths or any(parent in paths for parent in parents(path))
