"""Small durable values, and writing through a full disk."""

import asyncio
import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import structlog

from memory.db import Damaged, Database

log = structlog.get_logger()
T = TypeVar("T")

FIRST_RETRY_SECONDS = 0.05  # another process's lock is mostly brief
RETRY_SECONDS = 1.0
_PASSING_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_CANTOPEN")


@dataclass(frozen=True, slots=True)
class Store:
    """One owner's JSON values, for state too small to deserve a table."""

    db: Database
    owner: str = ""

    def get(self, key: str, default: Any = None) -> Any:
        row = self.db.one("SELECT value FROM store WHERE owner = ? AND key = ?", self.owner, key)
        return json.loads(row[0]) if row else default

    def set(self, key: str, value: object) -> None:
        """`None` removes the key."""
        if value is None:
            self.db.execute("DELETE FROM store WHERE owner = ? AND key = ?", self.owner, key)
        else:
            sql = "INSERT OR REPLACE INTO store VALUES (?, ?, ?)"
            self.db.execute(sql, self.owner, key, json.dumps(value))


def is_storage_trouble(error: BaseException) -> bool:
    """Whether the same write may succeed later, if only after a repair."""
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, Damaged) or name.startswith(_PASSING_ERRORS)


async def persist(db: Database, write: Callable[[], T]) -> T:
    """Run `write` in a transaction, again and again until the disk takes it."""
    pause = 0.0
    while True:
        try:
            with db.transaction():
                return write()
        except sqlite3.OperationalError as error:
            if not is_storage_trouble(error):
                raise
            if not pause:
                log.error("cannot write to the database; waiting", error=str(error))
        pause = min(2 * pause or FIRST_RETRY_SECONDS, RETRY_SECONDS)
        await asyncio.sleep(pause)
