"""Stored messages on their way to the fleet: joined, fetched, and handed over exactly once.

Plain text is handed over at once. Whatever must wait (for a file, a transcript or the rest of a
paste) forms a line in its topic, which later messages join and commands pass.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.redaction.redactor import Redactor
from adapters.tasks import Tasks
from agend.channels.telegram.health import Trouble
from agend.channels.telegram.inbound.media import Fetched, Media
from agend.channels.telegram.inbound.updates import Said, continues, joined
from agend.channels.telegram.outbound.outbox import Outbox
from agend.channels.telegram.outbound.store import Store
from agend.fleet.channel import Incoming, Message, Priority, Receiver
from memory.db import Database

log = structlog.get_logger()

CHANNEL = "telegram"
NEXT_PIECE_SECONDS = 1.0
REMEMBERED_UPDATES = 1000  # only the last batch, of at most 100, can be delivered again


@dataclass(slots=True)
class _Line:
    waiting: list[Said] = field(default_factory=list)
    grew: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(slots=True)
class Inbox:
    db: Database
    receiver: Receiver
    media: Media
    outbox: Outbox
    post: Callable[[Message], None]
    redactor: Redactor
    trouble: Trouble
    tasks: Tasks
    _lines: dict[int, _Line] = field(default_factory=dict)

    def is_new(self, identity: str) -> bool:
        """Notes the update as seen."""
        row = self.db.insert(
            "INSERT OR IGNORE INTO telegram_updates VALUES (NULL, ?, NULL)", identity
        )
        self.db.execute(
            "DELETE FROM telegram_updates WHERE id <= ? AND said IS NULL", row - REMEMBERED_UPDATES
        )
        return bool(row)

    def accept(self, said: Said) -> None:
        """Call within the transaction in which `is_new` saw its update."""
        if self._must_wait(said):
            sql = "UPDATE telegram_updates SET said = ? WHERE identity = ?"
            self.db.execute(sql, said.dump(), said.identity)
            self.db.after_commit(partial(self._line_up, said))
        else:
            self._hand_over([said], ())

    def resume(self) -> None:
        for row in self.db.all("SELECT said FROM telegram_updates WHERE said NOTNULL ORDER BY id"):
            self._line_up(Said.load(row["said"]))

    def _must_wait(self, said: Said) -> bool:
        if said.attachment or said.may_continue:
            return True
        line = self._lines.get(said.topic)
        if said.command:
            return bool(line and any(self._continues(one, said) for one in line.waiting[-1:]))
        return bool(line or (said.answers and self.outbox.writing and not self._key(said)))

    def _continues(self, earlier: Said, later: Said) -> bool:
        """A piece of a paste may begin with a slash, but /cancel after a paste is /cancel."""
        return continues(earlier, later) and later.command not in dict(self.receiver.menu())

    def _line_up(self, said: Said) -> None:
        if said.topic not in self._lines:
            self._lines[said.topic] = _Line()
            self.tasks.spawn(self._serve(said.topic))
        self._lines[said.topic].waiting.append(said)
        self._lines[said.topic].grew.set()

    async def _serve(self, topic: int) -> None:
        line = self._lines[topic]
        while line.waiting:
            pieces = await self._gather(line)
            fetched = await asyncio.gather(*map(self._fetch, pieces))
            if pieces[0].answers:
                await self.outbox.settle()  # its key is stored only when the write has ended
            await self.trouble.insist(self.db, partial(self._release, pieces, fetched))
            line.waiting = [said for said in line.waiting if said not in pieces]
        del self._lines[topic]

    async def _gather(self, line: _Line) -> list[Said]:
        pieces = [line.waiting[0]]
        with suppress(TimeoutError):
            while (last := pieces[-1]).may_continue:
                async with asyncio.timeout(NEXT_PIECE_SECONDS):
                    following = await self._next_from_same_person(line, last)
                if not self._continues(last, following):
                    break
                pieces.append(following)
        return pieces

    async def _next_from_same_person(self, line: _Line, last: Said) -> Said:
        while True:
            for said in line.waiting[line.waiting.index(last) + 1 :]:
                if said.user == last.user:
                    return said
            line.grew.clear()
            await line.grew.wait()

    async def _fetch(self, said: Said) -> Fetched:
        try:
            return await self.media.fetch(said, said.attachment) if said.attachment else Fetched()
        except Exception:  # one odd file must not stop its topic
            log.exception("attachment not fetched", place=said.place)
            return Fetched(complaint=self.media.text("telegram.not_taken"))

    def _release(self, pieces: list[Said], fetched: Sequence[Fetched]) -> None:
        self._hand_over(pieces, fetched)
        for said in pieces:
            sql = "UPDATE telegram_updates SET said = NULL WHERE identity = ?"
            self.db.execute(sql, said.identity)
        raw = "\n".join(f"{said.text}\n{said.quoted}\n{said.links}" for said in pieces)
        if self.redactor(raw) != raw:
            self.db.scrub()

    def _hand_over(self, pieces: list[Said], fetched: Sequence[Fetched]) -> None:
        first = pieces[0]
        incoming = Incoming(
            id=first.identity,
            channel=CHANNEL,
            place=first.place,
            user=first.user,
            text="\n".join(filter(None, [joined(pieces), *(one.speech for one in fetched)])),
            listed=first.listed,
            forwarded=first.forwarded,
            quoted=first.quoted,
            replies_to=self._key(first),
            images=tuple(one.image for one in fetched if one.image),
            files=tuple(one.file for one in fetched if one.file),
        )
        complaints = [one.complaint for one in fetched if one.complaint]
        try:
            if incoming.text or incoming.images or incoming.files:
                with self.db.transaction():
                    self.receiver.receive(incoming)
        except sqlite3.OperationalError:
            raise
        except Exception:  # trying again would fail again, and hold up everything behind it
            log.exception("message not taken", place=first.place)
            complaints.append(self.media.text("telegram.not_taken"))
        if complaints:
            notice = self.redactor("\n".join(complaints))
            self.post(Message(first.place, notice, Priority.REPLY, buzz=True))

    def _key(self, said: Said) -> str | None:
        return Store(self.db).key_of(self.media.topics.chat, said.answers) if said.answers else None
