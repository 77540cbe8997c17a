"""Stored messages as they stand now: each in its first place, with its latest words and buttons."""

from dataclasses import dataclass, replace

from agend.messaging.address import Thread
from agend.messaging.messages import Amendment, Message
from agend.messaging.store import CODEC
from memory.db import Database, marks

_IS_FIRST = "(key IS NULL OR id = (SELECT MIN(id) FROM messages WHERE key = first.key))"


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    id: int  # of its first version
    at: float
    message: Message  # with only the buttons that still work
    version: int  # the id of its latest
    outcome: str | None = None  # what an amendment said became of it


@dataclass(frozen=True, slots=True)
class History:
    db: Database

    def before(self, thread: Thread, at: float, most: int) -> list[HistoryEntry]:
        """The latest so many, the oldest first."""
        return self._shown("thread = ? AND at < ?", thread.value, at, most=most)

    def at(self, thread: Thread, at: float) -> list[HistoryEntry]:
        return self._shown("thread = ? AND at = ?", thread.value, at, most=1)

    def replies_on(self, channel: str, among_last: int, most: int) -> list[HistoryEntry]:
        """Those for this part of a channel alone, in any thread."""
        recent = "id > (SELECT MAX(id) FROM messages) - ?"
        condition = f"{recent} AND json_extract(body, '$.address.channel') = ?"
        return self._shown(condition, among_last, channel, most=most)

    def keyed(self, keys: list[str]) -> list[HistoryEntry]:
        return self._shown(f"key IN ({marks(keys)})", *keys, most=len(keys))

    def find(self, version: int) -> Message | None:
        row = self.db.one("SELECT body FROM messages WHERE id = ?", str(version))
        found = CODEC.loads(row[0]) if row else None
        return found if isinstance(found, Message) else None

    def _shown(self, condition: str, *values: object, most: int) -> list[HistoryEntry]:
        rows = self.db.all(
            f"SELECT id, at, key, body FROM messages AS first WHERE {condition} AND {_IS_FIRST}"
            " ORDER BY id DESC LIMIT ?",
            *(*values, most),
        )
        firsts = ((row, CODEC.loads(row["body"])) for row in reversed(rows))
        shown = {
            row["key"] or row["id"]: HistoryEntry(row["id"], row["at"], message, row["id"])
            for row, message in firsts
            if isinstance(message, Message)
        }
        keys = [key for key in shown if isinstance(key, str)]
        sql = f"SELECT id, key, body FROM messages WHERE key IN ({marks(keys)}) ORDER BY id"
        for version, key, body in self.db.all(sql, *keys):
            if version != shown[key].id:
                shown[key] = _revised(shown[key], version, CODEC.loads(body))
        sql = f"SELECT token FROM buttons WHERE message IN ({marks(keys)})"
        working = {token for (token,) in self.db.all(sql, *keys)}
        return [_with_only(working, one) for one in shown.values()]


def _revised(shown: HistoryEntry, version: int, later: Message | Amendment) -> HistoryEntry:
    if isinstance(later, Amendment):
        return replace(shown, outcome=later.footer)
    return replace(shown, message=later, version=version, outcome=None)


def _with_only(working: set[str], shown: HistoryEntry) -> HistoryEntry:
    if not shown.message.buttons:
        return shown
    rows = (tuple(one for one in row if one.token in working) for row in shown.message.buttons)
    return replace(shown, message=replace(shown.message, buttons=tuple(filter(None, rows))))
