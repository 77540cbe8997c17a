"""An owner for background tasks, so that none is forgotten and no failure goes unreported."""

import asyncio
import contextlib
from collections.abc import Coroutine
from typing import Any, TypeVar

import structlog

log = structlog.get_logger()
T = TypeVar("T")

CANCEL_AGAIN_SECONDS = 3  # longer than any task's own tidying up


class Tasks:
    """Unlike in a `TaskGroup`, one task's failure is logged and leaves the others running."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T], name: str | None = None) -> asyncio.Task[T]:
        task = asyncio.create_task(work, name=name or getattr(work, "__qualname__", None))
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def close(self) -> None:
        """Cancel every task but the caller, and wait for them to end."""
        while others := self._running - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            # A library can swallow a cancellation that comes just as its own wait ends.
            _, stubborn = await asyncio.wait(others, timeout=CANCEL_AGAIN_SECONDS)
            for task in stubborn:
                log.warning("task outlived its cancellation", task=task.get_name())

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("task failed", task=task.get_name(), exc_info=error)


async def wait_for(event: asyncio.Event, seconds: float | None) -> None:
    """Returns when the event is set or the time is up, whichever comes first. None is no limit."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
