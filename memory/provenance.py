"""Where knowledge came from, and what the person has already turned down."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from memory.db import Database
from memory.journal import EntryKind
from memory.text import fold, gist

MAX_TOMBSTONES = 5_000


@dataclass(frozen=True, slots=True)
class Evidence:
    agent: str = ""  # in whose conversation; empty for the command line
    quote: str = ""
    source: EntryKind | None = None  # where code found the quote, if it did
    at: float = field(default_factory=time.time)  # when it was said
    person: str = ""  # by whom, as in `JournalEntry`

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        source = EntryKind(row["source"]) if row["source"] else None
        return cls(row["agent"], row["quote"], source, row["at"], row.get("person", ""))


class Tombstones:
    """Keeps what was forgotten or rejected from coming back, until the person says it again."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, kind: str, text: str, evidence: Evidence) -> None:
        sql = "INSERT INTO tombstones (kind, agent, quote, gist, at) VALUES (?, ?, ?, ?, ?)"
        quote, digest = fold(evidence.quote), _digest(text)
        newest = self._db.insert(sql, kind, evidence.agent, quote, digest, time.time())
        self._db.execute("DELETE FROM tombstones WHERE id <= ?", newest - MAX_TOMBSTONES)

    def matches(self, kind: str, text: str, evidence: Evidence) -> bool:
        said_at = evidence.at if evidence.source is EntryKind.USER else 0
        sql = "SELECT quote, gist FROM tombstones WHERE kind = ? AND agent IN (?, '') AND at >= ?"
        rows = self._db.all(sql, kind, evidence.agent, said_at)
        quote, digest = fold(evidence.quote), _digest(text)
        return any(row["gist"] == digest or same_passage(row["quote"], quote) for row in rows)


def _digest(text: str) -> str:
    return hashlib.sha256(gist(text).encode()).hexdigest()[:16]


def same_passage(one: str, other: str) -> bool:
    """A model seldom cuts a quote at the same place twice."""
    shorter, longer = sorted((one, other), key=len)
    return shorter in longer and 2 * len(shorter) > len(longer)
