"""The outbox's tables: what waits to be written, and which message each key names."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import structlog

from agend.channels.telegram.destination import ChatKey, Destination, parse_destination
from agend.channels.telegram.outbound.parts import Part
from agend.messaging.address import Thread, parse_thread
from agend.stored import Codec
from memory.db import Database

log = structlog.get_logger()

MAX_WAITING_PER_DESTINATION = 500
KEY_RETENTION_SECONDS = 30 * 86400
MAX_KEYS = 2000
MAX_THREADS_NOTED = 10_000


class OutboxKind(StrEnum):
    MESSAGE = "message"
    DIGEST = "digest"  # only ever edits
    AMENDMENT = "amendment"  # its one part is the line to add
    CLOSURE = "closure"  # of the topic; its one part is empty


@dataclass(frozen=True, slots=True)
class OutboxEntry:
    destination: Destination
    id: int
    position: int
    kind: str
    rank: int
    key: str | None
    begun: bool


@dataclass(frozen=True, slots=True)
class SentMessage:
    destination: Destination
    message_id: int
    part: Part


_PART, _PARTS = Codec[Part](), Codec[list[Part]]()
_ENTRIES = (
    "SELECT place, id, position, kind, rank, key, begun FROM telegram_outbox WHERE chat_key = ?"
)


class OutboxStore:
    """One chat's rows."""

    def __init__(self, db: Database, key: ChatKey) -> None:
        self._db = db
        self._own = key.value

    def add(
        self,
        destination: Destination,
        kind: OutboxKind,
        rank: int,
        key: str | None,
        parts: Sequence[Part],
    ) -> None:
        """Takes the place of whatever waits under the key. An amendment displaces only its like."""
        with self._db.transaction():
            displaced = [
                entry
                for entry in (self.waiting(key) if key else ())
                if kind != OutboxKind.AMENDMENT or entry.kind == kind
            ]
            for entry in displaced:
                self.set_parts(entry, ())
            self._db.execute(
                "INSERT INTO telegram_outbox (chat_key, position, place, kind, rank, key, parts)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                self._own,
                displaced[0].position if displaced else self._next_position(),
                *(destination.value, kind.value, int(rank), key, _PARTS.dumps(list(parts))),
            )
            self._bound(destination)

    def waiting(self, key: str | None = None) -> list[OutboxEntry]:
        if key:
            rows = self._db.all(f"{_ENTRIES} AND key = ?", self._own, key)
        else:
            rows = self._db.all(_ENTRIES, self._own)
        return [OutboxEntry(parse_destination(row[0]), *row[1:]) for row in rows]

    def parts(self, entry: OutboxEntry) -> list[Part]:
        """Empty when the entry has been displaced."""
        row = self._db.one("SELECT parts FROM telegram_outbox WHERE id = ?", entry.id)
        return _PARTS.loads(row["parts"]) if row else []

    def set_parts(self, entry: OutboxEntry, parts: Sequence[Part], *, begun: bool = False) -> None:
        if parts:
            sql = "UPDATE telegram_outbox SET parts = ?, begun = ? WHERE id = ?"
            self._db.execute(sql, _PARTS.dumps(list(parts)), begun or entry.begun, entry.id)
        else:
            self._db.execute("DELETE FROM telegram_outbox WHERE id = ?", entry.id)

    def claim(self, agents: Iterable[str]) -> None:
        """What waits for an agent follows it when fleet.yaml moves it to this chat."""
        self._db.execute(
            "UPDATE telegram_outbox SET chat_key = ?1 WHERE chat_key != ?1"
            " AND chat_key NOT LIKE '%/%' AND place IN (SELECT value FROM json_each(?2))",
            *(self._own, json.dumps(list(agents))),
        )

    def remember(self, key: str, chat: int, shown: SentMessage) -> None:
        part = shown.part
        if part.file:
            part = replace(part, file=replace(part.file, content=""))
        self._db.execute(
            "REPLACE INTO telegram_keys VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(self._own, key, shown.destination.value, chat, shown.message_id),
            *(_PART.dumps(part), time.time()),
        )

    def shown(self, key: str | None, chat: int) -> SentMessage | None:
        sql = "SELECT * FROM telegram_keys WHERE chat_key = ? AND key = ? AND chat = ?"
        row = self._db.one(sql, self._own, key, chat)
        if row is None:
            return None
        return SentMessage(
            parse_destination(row["place"]), row["message_id"], _PART.loads(row["part"])
        )

    def key_of(self, chat: int, message_id: int) -> str | None:
        sql = "SELECT key FROM telegram_keys WHERE chat_key = ? AND chat = ? AND message_id = ?"
        return row["key"] if (row := self._db.one(sql, self._own, chat, message_id)) else None

    def note_thread(self, message_id: int, thread: Thread) -> None:
        sql = "REPLACE INTO telegram_threads VALUES (NULL, ?, ?, ?)"
        newest = self._db.insert(sql, self._own, message_id, thread.value)
        self._db.execute("DELETE FROM telegram_threads WHERE id <= ?", newest - MAX_THREADS_NOTED)

    def thread_of(self, message_id: int) -> Thread | None:
        sql = "SELECT place FROM telegram_threads WHERE chat_key = ? AND message_id = ?"
        return parse_thread(row[0]) if (row := self._db.one(sql, self._own, message_id)) else None

    def forget(self, key: str | None) -> None:
        self._db.execute("DELETE FROM telegram_keys WHERE chat_key = ? AND key = ?", self._own, key)

    def prune_keys(self, now: float) -> None:
        self._db.execute(
            "DELETE FROM telegram_keys WHERE at < ? OR rowid IN (SELECT rowid FROM telegram_keys"
            " WHERE chat_key = ? ORDER BY at DESC LIMIT -1 OFFSET ?)",
            *(now - KEY_RETENTION_SECONDS, self._own, MAX_KEYS),
        )

    def _next_position(self) -> int:
        return int(self._db.all("SELECT ifnull(max(position), 0) + 1 FROM telegram_outbox")[0][0])

    def _bound(self, destination: Destination) -> None:
        dropped = self._db.execute(
            "DELETE FROM telegram_outbox WHERE id IN (SELECT id FROM telegram_outbox"
            " WHERE chat_key = ? AND place = ? ORDER BY rank, id DESC LIMIT -1 OFFSET ?)",
            *(self._own, destination.value, MAX_WAITING_PER_DESTINATION),
        )
        if dropped.rowcount:
            log.warning("outbox full: dropped the oldest of the least urgent", to=destination.value)


def copies_in_use(db: Database) -> set[str]:
    """By any chat."""
    parts = (
        part for row in db.all("SELECT parts FROM telegram_outbox") for part in _PARTS.loads(row[0])
    )
    return {part.file.copy for part in parts if part.file}
