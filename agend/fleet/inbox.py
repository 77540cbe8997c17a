"""The durable queue of each agent's work.

QUEUED ──▶ RUNNING ──▶ gone        RUNNING is stored before the CLI hears a word, so work
 ▲  ▲                              that a crash cuts off is reported and never repeated.
 │  └──── STEERING ──▶ gone        A steer leaves when the CLI echoes it.
 ▼           │
HELD ◀───────┘                     After a cancel or a removal, until the person says Run.
"""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import StrEnum

from agend.fleet.work import Origin, Work
from agend.stored import Codec
from memory.db import Database

_CODEC = Codec[Work]()


class Stage(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    STEERING = "steering"
    ANSWERING = "answering"  # words for a card, which come and go as a steer does
    HELD = "held"


class Inbox:
    def __init__(self, db: Database, agent: str, redact: Callable[[str], str]) -> None:
        self.changed = asyncio.Event()  # for whoever shows the queue, who also clears it
        self._db = db
        self._agent = agent
        self._redact = redact

    def add(self, work: Work, stage: Stage = Stage.QUEUED, *, first: bool = False) -> Work:
        work_id = self._db.insert(
            "INSERT INTO inbox (agent, state, first, work) VALUES (?, ?, ?, ?)",
            *(self._agent, stage, first, _CODEC.dumps(work)),
        )
        self._db.after_commit(self.changed.set)
        return replace(work, id=work_id)

    def at(self, stage: Stage, limit: int = -1) -> list[Work]:
        """In the order that it will run."""
        sql = "SELECT * FROM inbox WHERE agent = ? AND state = ? ORDER BY first DESC, id LIMIT ?"
        rows = self._db.all(sql, self._agent, stage, limit)
        return [replace(_CODEC.loads(row["work"]), id=row["id"]) for row in rows]

    def unread_from_people(self) -> list[Work]:
        waiting = [*self.at(Stage.QUEUED), *self.at(Stage.STEERING)]
        return [work for work in waiting if work.origin is Origin.PERSON]

    def count(self, stage: Stage | None = None) -> int:
        sql = "SELECT COUNT(*) FROM inbox WHERE agent = ? AND state = COALESCE(?, state)"
        return int(self._db.all(sql, self._agent, stage)[0][0])

    def move(self, works: Iterable[Work], stage: Stage) -> None:
        for work in works:
            self._db.execute("UPDATE inbox SET state = ? WHERE id = ?", stage, work.id)
        self._db.after_commit(self.changed.set)

    def rewrite(self, work: Work) -> None:
        """It keeps its place."""
        self._db.execute("UPDATE inbox SET work = ? WHERE id = ?", _CODEC.dumps(work), work.id)

    def put_in_front(self, work: Work) -> None:
        """Ahead even of what was added as `first`."""
        self._db.execute("UPDATE inbox SET first = 2 WHERE id = ?", work.id)

    def start(self, work: Work) -> None:
        """From here on the raw text lives only in memory."""
        sql = "UPDATE inbox SET state = ?, work = ? WHERE id = ?"
        redacted = work.redacted(self._redact)
        self._db.execute(sql, Stage.RUNNING, _CODEC.dumps(redacted), work.id)
        if redacted != work:
            self._db.scrub()

    def remove(self, work: Work) -> None:
        self._db.execute("DELETE FROM inbox WHERE id = ?", work.id)
        self._db.after_commit(self.changed.set)
        if self._redact(work.text) != work.text:
            self._db.scrub()
