"""How much of the allowance is spent. A restart must not begin with a fresh one."""

import asyncio
import math
import sqlite3
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.destination import ChatKey
from agend.channels.telegram.outbound.pacing import WINDOW_SECONDS, Allowance
from memory.db import Database

Clock = Callable[[], float]
BOT_WRITES_PER_SECOND = 30
SLOW_WRITE_SECONDS = 1.0
LANDING_SECONDS = 1.0  # a write that a crash cut off is taken to have landed this much later


class BotAllowance:
    """What one bot may write to all of its chats together."""

    def __init__(self) -> None:
        self.is_shared = False  # one chat's own allowance is far below it
        self._slots = asyncio.Semaphore(BOT_WRITES_PER_SECOND)

    @asynccontextmanager
    async def spending(self) -> AsyncIterator[None]:
        """A write holds its slot for a second after its end, or after it has proved slow."""
        if not self.is_shared:
            yield
            return
        await self._slots.acquire()
        loop = asyncio.get_running_loop()
        slow_at = loop.time() + SLOW_WRITE_SECONDS
        release = loop.call_at(slow_at + 1, self._slots.release)
        try:
            yield
        finally:
            if loop.time() < slow_at:
                release.cancel()
                loop.call_later(1, self._slots.release)


class AllowanceTracker:
    """Memory is the truth while running. The stored copy is a best effort, for the next run."""

    def __init__(self, db: Database, key: ChatKey, clock: Clock) -> None:
        self._db = db
        self._key = key.value
        self._clock = clock
        self._in_flight = 0
        self._last_background = -math.inf
        now = clock()
        shift = now - time.time()
        writes = db.all("SELECT at FROM telegram_writes WHERE chat_key = ? ORDER BY at", key.value)
        self._spent = deque(min(row["at"] + shift, now) for row in writes)
        pause = db.one("SELECT until FROM telegram_pause WHERE chat_key = ?", key.value)
        self.paused_until: float = pause["until"] + shift if pause else -math.inf

    def current(self, per_minute: int, burst: int) -> Allowance:
        while self._spent and self._spent[0] + WINDOW_SECONDS <= self._clock():
            self._spent.popleft()
        return Allowance(
            per_minute,
            self._spent,
            self._in_flight,
            self.paused_until,
            self._last_background,
            burst,
        )

    def take_background_turn(self) -> None:
        self._last_background = self._clock()

    @contextmanager
    def spending(self) -> Iterator[None]:
        """One write. It counts from its end, which is never earlier than Telegram counts it."""
        sql = "INSERT INTO telegram_writes (at, chat_key) VALUES (?, ?)"
        row = self._store(sql, LANDING_SECONDS, self._key)
        self._in_flight += 1
        arrived = True
        try:
            yield
        except ApiError as failure:
            arrived = failure.problem is not ApiProblem.UNREACHABLE
            raise
        finally:
            self._in_flight -= 1
            if arrived:
                self._spent.append(self._clock())
                self._store("UPDATE telegram_writes SET at = ? WHERE id = ?", 0, row)
            self._store(
                "DELETE FROM telegram_writes WHERE at < ? OR id = ?",
                -WINDOW_SECONDS,
                None if arrived else row,
            )

    def pause(self, seconds: float) -> None:
        if self._clock() + seconds > self.paused_until:
            self.paused_until = self._clock() + seconds
            self._store(
                "REPLACE INTO telegram_pause (until, chat_key) VALUES (?, ?)", seconds, self._key
            )

    def _store(self, sql: str, seconds_from_now: float, *values: object) -> int:
        with suppress(sqlite3.Error):
            return self._db.insert(sql, time.time() + seconds_from_now, *values)
        return 0
