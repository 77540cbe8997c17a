"""Every message, stored once, and which channels have yet to take it."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from agend.messaging.address import Thread
from agend.messaging.messages import Message, Outgoing, Priority
from agend.stored import Codec
from memory.db import Database

KEPT_SECONDS = 30 * 86_400
MOST_KEPT = 10_000
MOST_CAUGHT_UP = 100

# A message has every field of an amendment, so it is tried first.
CODEC = Codec[Annotated[Outgoing, Field(union_mode="left_to_right")]]()


@dataclass(frozen=True, slots=True)
class Posted:
    at: float
    message: Message


class MessageStore:
    def __init__(self, db: Database, clock: Callable[[], float] = time.time) -> None:
        self._db = db
        self._clock = clock

    def add(self, outgoing: Outgoing, channels: Iterable[str], *, unseen: bool) -> None:
        message_id = self._db.insert(
            "INSERT INTO messages (at, thread, key, unseen, body) VALUES (?, ?, ?, ?, ?)",
            *(self._clock(), outgoing.address.thread.value, outgoing.key, unseen),
            CODEC.dumps(outgoing),
        )
        for channel in channels:
            self._db.execute("INSERT INTO undelivered VALUES (?, ?)", channel, message_id)

    def undelivered(self, channel: str) -> list[int]:
        sql = "SELECT message FROM undelivered WHERE channel = ? ORDER BY message"
        return [row[0] for row in self._db.all(sql, channel)]

    def undelivered_files(self) -> set[Path]:
        rows = self._db.all(
            "SELECT json_extract(body, '$.files') FROM undelivered JOIN messages ON id = message"
        )
        return {Path(name) for (names,) in rows for name in json.loads(names or "[]")}

    def get(self, message_id: int) -> Outgoing:
        sql = "SELECT body FROM messages WHERE id = ?"
        return CODEC.loads(self._db.all(sql, message_id)[0][0])

    def latest(self, key: str) -> Outgoing | None:
        row = self._db.one("SELECT body FROM messages WHERE key = ? ORDER BY id DESC", key)
        return CODEC.loads(row[0]) if row else None

    def open_requests(self) -> dict[Thread, Posted]:
        """In each thread, the oldest approval or question whose buttons still work."""
        rows = self._db.all(
            "SELECT at, body FROM messages WHERE key IN (SELECT message FROM buttons)"
            " AND json_extract(body, '$.priority') = ? ORDER BY id DESC",
            Priority.APPROVAL,
        )
        posts = ((at, CODEC.loads(body)) for at, body in rows)
        return {m.address.thread: Posted(at, m) for at, m in posts if isinstance(m, Message)}

    def take(self, channel: str, message_id: int) -> None:
        """It counts as delivered once the caller's transaction commits."""
        sql = "DELETE FROM undelivered WHERE channel = ? AND message = ?"
        self._db.execute(sql, channel, message_id)

    def catch_up(self, thread: Thread) -> list[Outgoing]:
        """For someone who joins: what nobody was there to see, and what can still be pressed."""
        rows = self._db.all(
            "SELECT body FROM messages WHERE thread = ? AND (unseen OR id IN"
            " (SELECT MAX(id) FROM messages JOIN buttons ON message = key GROUP BY key))"
            " ORDER BY id DESC LIMIT ?",
            *(thread.value, MOST_CAUGHT_UP),
        )
        self._db.execute("UPDATE messages SET unseen = 0 WHERE thread = ? AND unseen", thread.value)
        return [CODEC.loads(row[0]) for row in reversed(rows)]

    def prune(self) -> None:
        self._db.execute(
            "DELETE FROM messages WHERE (at < ? OR id <= (SELECT MAX(id) FROM messages) - ?)"
            " AND id NOT IN (SELECT message FROM undelivered)",
            *(self._clock() - KEPT_SECONDS, MOST_KEPT),
        )
