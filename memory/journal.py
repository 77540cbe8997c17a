"""The redacted, append-only record of what each agent was told and did."""

import sqlite3
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum

from adapters.events import Category
from memory.db import Database, marks

MAX_MESSAGE_CHARS = 20_000
MAX_TOOL_CHARS = 2_000


class EntryKind(StrEnum):
    USER = "user"  # an admitted person's own words; the only source of quotes and user turns
    RELAYED = "relayed"  # any other prompt: forwarded, quoted, scheduled, or from an agent
    CONTINUED = "continued"  # how a conversation that was taken up had ended. Never reviewed
    ASSISTANT = "assistant"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    SUBAGENT = "subagent"
    PLAN = "plan"  # the agent's to-do list, as Markdown check boxes


@dataclass(frozen=True, slots=True)
class JournalEntry:
    id: int
    agent: str
    at: float
    kind: EntryKind
    text: str
    counted: bool = True  # false for work that AgEnD itself asked for, such as a skill update
    call_id: str | None = None
    category: Category | None = None
    subject: str = ""
    ok: bool = True
    person: str = ""  # who said a `USER` entry; empty while a fleet has one person

    @property
    def tool(self) -> str:
        """A tool call's text is this, a colon, and its `detail`."""
        return self.text.partition(": ")[0]

    @property
    def detail(self) -> str:
        return self.text.partition(": ")[2]


class Journal:
    def __init__(self, db: Database, redact: Callable[[str], str]) -> None:
        self._db = db
        self._redact = redact

    def append(
        self,
        agent: str,
        kind: EntryKind,
        text: str,
        *,
        counted: bool = True,
        call_id: str | None = None,
        category: Category | None = None,
        subject: str = "",
        ok: bool = True,
        person: str = "",
    ) -> bool:
        """False when this tool call or result is already here, so that each counts once."""
        limit = MAX_MESSAGE_CHARS if call_id is None else MAX_TOOL_CHARS
        return bool(
            self._db.insert(
                "INSERT OR IGNORE INTO journal"
                " (agent, at, kind, text, counted, call_id, category, subject, ok, person)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(agent, time.time(), kind, shorten(self._redact(text), limit), counted),
                *(call_id, category, shorten(self._redact(subject), MAX_TOOL_CHARS), ok, person),
            )
        )

    def last_id(self, agent: str) -> int:
        return int(self._db.all("SELECT MAX(id) FROM journal WHERE agent = ?", agent)[0][0] or 0)

    def last_before(self, agent: str, at: float) -> int:
        sql = "SELECT id FROM journal WHERE agent = ? AND at < ? ORDER BY id DESC"
        return int(row[0]) if (row := self._db.one(f"{sql} LIMIT 1", agent, at)) else 0

    def count(self, agent: str, kind: EntryKind, after: int = 0) -> int:
        """How many counted entries of this kind follow the entry `after`."""
        sql = "SELECT COUNT(*) FROM journal WHERE agent = ? AND kind = ? AND id > ? AND counted"
        return int(self._db.all(sql, agent, kind, after)[0][0])

    def read(
        self,
        agent: str,
        after: int = 0,
        through: int | None = None,
        *,
        kinds: Collection[EntryKind] = tuple(EntryKind),
        newest: int = -1,
    ) -> list[JournalEntry]:
        """Entries in `(after, through]`, oldest first; with `newest`, only the last so many."""
        rows = self._db.all(
            "SELECT * FROM journal WHERE agent = ? AND id > ? AND id <= ?"
            f" AND kind IN ({marks(kinds)}) ORDER BY id DESC LIMIT ?",
            *(agent, after, self.last_id(agent) if through is None else through, *kinds, newest),
        )
        return [_entry(row) for row in reversed(rows)]

    def newest_calls(self, agents: Collection[str], most: int) -> list[JournalEntry]:
        """The tool calls of these agents together, newest first."""
        rows = self._db.all(
            "SELECT * FROM journal WHERE id IN (SELECT id FROM journal"
            f" WHERE agent IN ({marks(agents)}) AND kind = ? ORDER BY id DESC LIMIT ?)"
            " ORDER BY id DESC",
            *(*agents, EntryKind.TOOL_CALL, most),
        )
        return [_entry(row) for row in rows]

    def bookmark(self, agent: str, reader: str) -> int:
        sql = "SELECT entry_id FROM bookmarks WHERE agent = ? AND reader = ?"
        row = self._db.one(sql, agent, reader)
        return int(row[0]) if row else 0

    def set_bookmark(self, agent: str, reader: str, entry_id: int) -> None:
        self._db.put("bookmarks", {"agent": agent, "reader": reader, "entry_id": entry_id})

    def prune(self, agent: str, readers: Collection[str], keep: int) -> None:
        """Drop what all of `readers` have read, except the newest `keep` entries."""
        sql = "SELECT id FROM journal WHERE agent = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        if row := self._db.one(sql, agent, keep):
            through = min([row[0], *(self.bookmark(agent, reader) for reader in readers)])
            self._db.execute("DELETE FROM journal WHERE agent = ? AND id <= ?", agent, through)


def shorten(text: str, limit: int) -> str:
    """Keep both ends: a command's verdict is usually in its last lines."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return f"{text[:half]} … {text[-half:]}"


def _entry(row: sqlite3.Row) -> JournalEntry:
    return JournalEntry(
        id=row["id"],
        agent=row["agent"],
        at=row["at"],
        kind=EntryKind(row["kind"]),
        text=row["text"],
        counted=bool(row["counted"]),
        call_id=row["call_id"],
        category=Category(row["category"]) if row["category"] else None,
        subject=row["subject"],
        ok=bool(row["ok"]),
        person=row["person"],
    )
