"""Finding and ending the processes that a CLI leaves behind.

Commands detach from their parent and its process group, and survive its death. They keep their
environment, so each CLI is started with a variable that marks everything it goes on to start.
A process can clear its environment, and macOS hides that of its own programs, such as `sleep` and
the shells. So descendants and process groups count too, and are remembered.
"""

import asyncio
import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterable

import psutil

FLEET_MARK = "AGEND_FLEET"  # on everything that a fleet starts; its value is the fleet's home
GRACE_SECONDS = 0.5  # between SIGTERM and SIGKILL
MAX_SWEEPS = 4
WATCH_SECONDS = 5.0 if sys.platform == "darwin" else None


class Family:
    """The processes that carry a mark, their descendants, and the groups that any of them led."""

    def __init__(self, variable: str, value: str) -> None:
        self._variable, self._value = variable, value
        self._known: set[psutil.Process] = set()

    def adopt(self, pid: int) -> None:
        with contextlib.suppress(psutil.Error):
            self._known.add(psutil.Process(pid))

    def members(self) -> list[psutil.Process]:
        """Those now alive, except this process and those that started it. Blocks."""
        spared = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
        everyone = {p.pid: p for p in psutil.process_iter() if p.pid not in spared}
        # One that has died may have left a group behind, unless its id is another's by now.
        heads = [p.pid for p in self._known if p.is_running() or not psutil.pid_exists(p.pid)]
        heads += [pid for pid, process in everyone.items() if self._is_marked(process)]
        followers = _followers(everyone) if heads else {}
        found = set()
        while heads:
            found.add(pid := heads.pop())
            heads += followers.pop(pid, ())
        members = [p for pid, p in everyone.items() if pid in found and is_alive(p)]
        self._known = set(members)
        return members

    async def record(self) -> list[psutil.Process]:
        """Call this before a parent ends, while its children can still be traced to it."""
        return await asyncio.to_thread(self.members)

    async def watch(self) -> None:
        """A CLI that crashes gives no notice, so where marks are hidden this keeps a record."""
        while WATCH_SECONDS:
            await asyncio.sleep(WATCH_SECONDS)
            await self.record()

    async def end(self) -> None:
        """Looks again after each sweep, since a process may start another as it is ended."""
        for _ in range(MAX_SWEEPS):
            if not (found := await self.record()):
                return
            await end(found)

    def kill(self) -> None:
        """Those last recorded, at once."""
        _kill(self._known)

    def _is_marked(self, process: psutil.Process) -> bool:
        try:
            return process.environ().get(self._variable) == self._value
        except (psutil.Error, OSError, SystemError):  # the last two on macOS
            return False


def marked(variable: str, value: str) -> list[psutil.Process]:
    return Family(variable, value).members()


async def end_marked(variable: str, value: str) -> None:
    await Family(variable, value).end()


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


async def end(processes: list[psutil.Process]) -> None:
    """Ask, then force. Reaping is left to each process's parent."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    clock = asyncio.get_running_loop().time
    deadline = clock() + GRACE_SECONDS
    while (processes := list(filter(is_alive, processes))) and clock() < deadline:
        await asyncio.sleep(0.02)
    _kill(processes)


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _followers(everyone: dict[int, psutil.Process]) -> dict[int, list[int]]:
    """For each process id, its children and the members of its group."""
    followers = defaultdict(list)
    for pid, process in everyone.items():
        with contextlib.suppress(psutil.Error, OSError):
            for head in {process.ppid(), os.getpgid(pid)} - {os.getpgrp()}:
                followers[head].append(pid)
    return followers
