"""The outbox's tables: what waits to be written, and which message each key names."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import structlog

from agend.channels.telegram.outbound.parts import Part
from memory.db import Database

log = structlog.get_logger()

MAX_WAITING_PER_PLACE = 500
KEY_RETENTION_SECONDS = 30 * 86400
MAX_KEYS = 2000


class Kind(StrEnum):
    MESSAGE = "message"
    DIGEST = "digest"  # only ever edits
    AMENDMENT = "amendment"  # its one part is the line to add


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    position: int
    place: str
    kind: str
    rank: int
    key: str | None
    begun: bool


@dataclass(frozen=True, slots=True)
class Shown:
    place: str
    message_id: int
    part: Part


_ENTRIES = "SELECT id, position, place, kind, rank, key, begun FROM telegram_outbox"


class Store:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self, place: str, kind: Kind, rank: int, key: str | None, parts: Sequence[Part]
    ) -> None:
        """Takes the place of whatever waits under the key. An amendment displaces only its like."""
        with self._db.transaction():
            displaced = [
                entry
                for entry in (self.waiting(key) if key else ())
                if kind != Kind.AMENDMENT or entry.kind == kind
            ]
            for entry in displaced:
                self.set_parts(entry, ())
            self._db.execute(
                "INSERT INTO telegram_outbox (position, place, kind, rank, key, parts)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                displaced[0].position if displaced else self._next_position(),
                *(place, kind.value, int(rank), key, _dump(parts)),
            )
            self._bound(place)

    def waiting(self, key: str | None = None) -> list[Entry]:
        rows = self._db.all(f"{_ENTRIES} WHERE key = ?", key) if key else self._db.all(_ENTRIES)
        return [Entry(*row) for row in rows]

    def parts(self, entry: Entry) -> list[Part]:
        """Empty when the entry has been displaced."""
        row = self._db.one("SELECT parts FROM telegram_outbox WHERE id = ?", entry.id)
        return [Part.from_json(fields) for fields in json.loads(row["parts"])] if row else []

    def set_parts(self, entry: Entry, parts: Sequence[Part], *, begun: bool = False) -> None:
        if parts:
            sql = "UPDATE telegram_outbox SET parts = ?, begun = ? WHERE id = ?"
            self._db.execute(sql, _dump(parts), begun or entry.begun, entry.id)
        else:
            self._db.execute("DELETE FROM telegram_outbox WHERE id = ?", entry.id)

    def copies_in_use(self) -> set[str]:
        parts = (part for entry in self.waiting() for part in self.parts(entry))
        return {part.file.copy for part in parts if part.file}

    def remember(self, key: str, chat: int, shown: Shown) -> None:
        part = shown.part
        if part.file:
            part = replace(part, file=replace(part.file, content=""))
        self._db.execute(
            "REPLACE INTO telegram_keys VALUES (?, ?, ?, ?, ?, ?)",
            *(key, shown.place, chat, shown.message_id, json.dumps(part.to_json()), time.time()),
        )

    def shown(self, key: str | None, chat: int) -> Shown | None:
        row = self._db.one("SELECT * FROM telegram_keys WHERE key = ? AND chat = ?", key, chat)
        if row is None:
            return None
        return Shown(row["place"], row["message_id"], Part.from_json(json.loads(row["part"])))

    def key_of(self, chat: int, message_id: int) -> str | None:
        sql = "SELECT key FROM telegram_keys WHERE chat = ? AND message_id = ?"
        return row["key"] if (row := self._db.one(sql, chat, message_id)) else None

    def forget(self, key: str | None) -> None:
        self._db.execute("DELETE FROM telegram_keys WHERE key = ?", key)

    def prune_keys(self, now: float) -> None:
        self._db.execute(
            "DELETE FROM telegram_keys WHERE at < ?"
            " OR key IN (SELECT key FROM telegram_keys ORDER BY at DESC LIMIT -1 OFFSET ?)",
            *(now - KEY_RETENTION_SECONDS, MAX_KEYS),
        )

    def _next_position(self) -> int:
        return int(self._db.all("SELECT ifnull(max(position), 0) + 1 FROM telegram_outbox")[0][0])

    def _bound(self, place: str) -> None:
        dropped = self._db.execute(
            "DELETE FROM telegram_outbox WHERE id IN (SELECT id FROM telegram_outbox"
            " WHERE place = ? ORDER BY rank, id DESC LIMIT -1 OFFSET ?)",
            *(place, MAX_WAITING_PER_PLACE),
        )
        if dropped.rowcount:
            log.warning("outbox full: dropped the oldest of the least urgent", place=place)


def _dump(parts: Sequence[Part]) -> str:
    return json.dumps([part.to_json() for part in parts])
