"""Finding and ending the processes that a CLI leaves behind.

Commands detach from their parent and its process group, and survive its death. They keep their
environment, so each CLI is started with a variable that marks everything it goes on to start.
"""

import asyncio
import contextlib
import os

import psutil

GRACE_SECONDS = 0.5  # between SIGTERM and SIGKILL
MAX_SWEEPS = 4


def marked(variable: str, value: str) -> list[psutil.Process]:
    """Live processes that carry the mark, except this one and those that started it."""
    spared = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid not in spared and process.environ().get(variable) == value:
                found.append(process)
    return found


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
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


async def end_marked(variable: str, value: str) -> None:
    """Looks again after each sweep, since a process may start another while it is being ended."""
    for _ in range(MAX_SWEEPS):
        if not (found := await asyncio.to_thread(marked, variable, value)):
            return
        await end(found)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
