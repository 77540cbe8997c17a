"""How much of the allowance is spent. A restart must not begin with a fresh one."""

import math
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.outbound.pacing import WINDOW_SECONDS, Allowance
from memory.db import Database

Clock = Callable[[], float]
LANDING_SECONDS = 1.0  # a write that a crash cut off is taken to have landed this much later


class AllowanceTracker:
    """Memory is the truth while running. The stored copy is a best effort, for the next run."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._in_flight = 0
        self._last_background = -math.inf
        now = clock()
        shift = now - time.time()
        writes = db.all("SELECT at FROM telegram_writes ORDER BY at")
        self._spent = deque(min(row["at"] + shift, now) for row in writes)
        pause = db.one("SELECT until FROM telegram_pause")
        self.paused_until: float = pause["until"] + shift if pause else -math.inf

    def current(self, per_minute: int) -> Allowance:
        while self._spent and self._spent[0] + WINDOW_SECONDS <= self._clock():
            self._spent.popleft()
        return Allowance(
            per_minute, self._spent, self._in_flight, self.paused_until, self._last_background
        )

    def take_background_turn(self) -> None:
        self._last_background = self._clock()

    @contextmanager
    def spending(self) -> Iterator[None]:
        """One write. It counts from its end, which is never earlier than Telegram counts it."""
        row = self._store("INSERT INTO telegram_writes (at) VALUES (?)", LANDING_SECONDS)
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
            self._store("REPLACE INTO telegram_pause VALUES (1, ?)", seconds)

    def _store(self, sql: str, seconds_from_now: float, *values: object) -> int:
        with suppress(sqlite3.Error):
            return self._db.insert(sql, time.time() + seconds_from_now, *values)
        return 0
