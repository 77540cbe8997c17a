"""Finds what has changed in a directory since its index was last written.

Git names the top of whatever the index lacks. Below that, the walk is AgEnD's own: git would skip
the files of a nested repository, could not stop early in a huge folder, and would not say what it
had ignored.
"""

import asyncio
import os
import stat
import time
from collections.abc import Awaitable, Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agend.snapshots.states import kept_mode, parents

MB = 1024 * 1024
MAX_SAVED_BYTES = 20 * MB
MAX_NEW_FILES = 100_000  # in one snapshot, and so in the first
MAX_NEW_BYTES = 1024 * MB
CLOCK_SECONDS = 2  # git compares whole seconds, and misses a second `chmod` within one

Ignored = Callable[[list[str]], Awaitable[set[str]]]


class TooLarge(Exception):
    pass


@dataclass(slots=True)
class Scan:
    directory: Path  # with its links resolved
    private: Container[str]  # never saved
    modes: dict[str, int] = field(default_factory=dict)  # of the files to save
    gone: list[str] = field(default_factory=list)  # to be taken out of the index
    folders: set[str] = field(default_factory=set)
    left_out: set[str] = field(default_factory=set)
    recent: dict[str, int] = field(default_factory=dict)  # modes to look at again next time
    size: int = 0

    async def known(self, paths: Iterable[str]) -> list[str]:
        """Look at files that the index has. Returns those that have become folders."""
        return await asyncio.to_thread(self._known, paths)

    async def remoded(self, modes: Mapping[str, int]) -> list[str]:
        """Those of an earlier scan's `recent` whose mode has changed."""
        return await asyncio.to_thread(list, self._remoded(modes)) if modes else []

    async def unknown(self, paths: list[str], ignored: Ignored) -> None:
        """One level at a time, so that no ignored folder is entered. Raises `TooLarge`."""
        while paths:
            skipped = await ignored(paths)
            self.left_out |= skipped
            paths = await asyncio.to_thread(self._descend, [p for p in paths if p not in skipped])

    def _known(self, paths: Iterable[str]) -> list[str]:
        is_folder: dict[str, bool] = {}
        replaced = []
        for path in paths:
            is_reachable = True
            for parent in reversed(list(parents(path))):  # a link in the way leads elsewhere
                if parent not in is_folder:
                    is_folder[parent] = stat.S_ISDIR(self._mode(parent))
                if not (is_reachable := is_folder[parent]):
                    break
            if is_reachable and self._look_at(path):
                replaced.append(path)
            if path not in self.modes:
                self.gone.append(path)
                self.folders.update(one for one in parents(path) if is_folder.get(one))
        return replaced

    def _remoded(self, modes: Mapping[str, int]) -> Iterator[str]:
        for path, mode in modes.items():
            with suppress(OSError):
                status = os.lstat(f"{self.directory}/{path}")
                self._note_if_recent(path, status)
                if status.st_mode != mode:
                    yield path

    def _note_if_recent(self, path: str, status: os.stat_result) -> None:
        if status.st_ctime > time.time() - CLOCK_SECONDS:
            self.recent[path] = status.st_mode

    def _descend(self, paths: list[str]) -> list[str]:
        below: list[str] = []
        for folder in filter(self._look_at, paths):
            try:
                with os.scandir(f"{self.directory}/{folder}") as entries:
                    for entry in entries:
                        below.append(f"{folder}/{entry.name}")
                        if len(below) > 2 * MAX_NEW_FILES:  # some may be ignored
                            raise TooLarge
            except OSError:
                self.left_out.add(folder)
            else:
                self.folders.add(folder)
        return below

    def _look_at(self, path: str) -> bool:
        """Note a file. True for a folder to enter."""
        whole = f"{self.directory}/{path}"
        try:
            status = os.lstat(whole)
        except OSError:
            return False
        if is_placeholder(status):
            return False
        is_barred = path in self.private or path.rpartition("/")[2].casefold() == ".git"
        if stat.S_ISDIR(status.st_mode) and not is_barred:
            return True
        if is_barred or not _can_be_saved(whole, status):
            self.left_out.add(path)
            return False
        self.modes[path] = kept_mode(status.st_mode)
        self.size += status.st_size
        self._note_if_recent(path, status)
        if len(self.modes) > MAX_NEW_FILES or self.size > MAX_NEW_BYTES:
            raise TooLarge
        return False

    def _mode(self, path: str) -> int:
        with suppress(OSError):
            return os.lstat(f"{self.directory}/{path}").st_mode
        return 0


def _can_be_saved(path: str, status: os.stat_result) -> bool:
    is_file = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_SAVED_BYTES
    return stat.S_ISLNK(status.st_mode) or (is_file and os.access(path, os.R_OK))


def is_placeholder(status: os.stat_result) -> bool:
    """While a command runs, a sandbox keeps one in place of each guarded file that is missing."""
    return status.st_size == 0 and status.st_mode == stat.S_IFREG | 0o444
