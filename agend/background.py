"""The owner of every task that runs beside the agents."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import structlog

from adapters.tasks import Tasks
from memory.db import Database

log = structlog.get_logger()
T = TypeVar("T")

RESTART_PAUSE_SECONDS = 5

Routine = Callable[[], Coroutine[Any, Any, object]]


class Background:
    """Nothing runs before `open`, so a command can work on a stopped fleet's data."""

    def __init__(self, db: Database) -> None:
        self.tasks = Tasks()
        self.replies: set[asyncio.Task[Any]] = set()
        self._db = db
        self._loops: list[Routine] = []
        self._is_open = False

    def spawn(self, routine: Routine, *, is_reply: bool = False) -> None:
        """Run it once, when the present transaction has committed."""
        run = self.run_reply if is_reply else self.tasks.spawn
        if self._is_open:
            self._db.after_commit(lambda: run(routine()))

    def run_reply(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """For work that ends in a message which a person is waiting to read."""
        self.replies.add(task := self.tasks.spawn(work))
        task.add_done_callback(self.replies.discard)
        return task

    def add_loop(self, routine: Routine) -> None:
        """Run it for as long as the fleet runs."""
        self._loops.append(routine)

    def keep_running(self, routine: Routine) -> asyncio.Task[None]:
        async def run() -> None:
            while True:
                try:
                    await routine()
                    return
                except Exception:
                    log.exception("a loop failed and will start again", loop=repr(routine))
                    await asyncio.sleep(RESTART_PAUSE_SECONDS)

        return self.tasks.spawn(run())

    def open(self) -> None:
        self._is_open = True

    def start_loops(self) -> None:
        for routine in self._loops:
            self.keep_running(routine)

    async def close(self) -> None:
        self._is_open = False
        await self.tasks.close()
