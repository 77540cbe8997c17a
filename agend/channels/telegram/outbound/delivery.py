"""Stored output: accepted in the caller's transaction, and kept until Telegram has it."""

from collections.abc import Iterator, Sequence
from functools import partial

import structlog

from agend.channels.telegram.api import Failure, Problem
from agend.channels.telegram.health import Trouble
from agend.channels.telegram.outbound.pacing import Background, Job, Write
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import amended, render, simplified, single, undelivered
from agend.channels.telegram.outbound.spool import Spool
from agend.channels.telegram.outbound.store import Entry, Kind, Shown, Store
from agend.channels.telegram.outbound.writer import Writer
from agend.fleet.channel import MIRROR, Message
from agend.locales import Translator
from memory.db import Database

log = structlog.get_logger()

UPLOAD_ATTEMPTS = 8  # a line too slow for a file must not carry it again and again


class Deliveries:
    def __init__(
        self, db: Database, writer: Writer, spool: Spool, trouble: Trouble, text: Translator
    ) -> None:
        self._db = db
        self._store = Store(db)
        self._writer = writer
        self._topics = writer.topics
        self._spool = spool
        self._trouble = trouble
        self._text = text
        self._failed_uploads: dict[int, int] = {}

    def post(self, message: Message) -> None:
        if self._is_nowhere(message.place):
            return
        attachments = [self._spool.attach(path) for path in message.files]
        if parts := render(message, attachments, self._text):
            self._store.add(message.place, Kind.MESSAGE, message.priority, message.key, parts)

    def amend(self, key: str, footer: str) -> None:
        waiting = next(iter(self._store.waiting(key)), None)
        if target := waiting or self._store.shown(key, self._topics.chat):
            line = single(footer) if footer.strip() else Part()
            self._store.add(target.place, Kind.AMENDMENT, Background.CHORE, key, [line])

    def jobs(self) -> Iterator[Job[Write]]:
        entries = self._store.waiting()
        unsent = {entry.key for entry in entries if entry.kind != Kind.AMENDMENT}
        for entry in entries:
            if entry.kind != Kind.AMENDMENT or entry.key not in unsent:
                write = Write(f"entry {entry.id}", partial(self._deliver, entry))
                yield Job(write, entry.place, entry.rank, entry.position)

    def sweep(self) -> None:
        self._spool.sweep(self._store.copies_in_use())

    def _is_nowhere(self, place: str) -> bool:
        if place == MIRROR:
            return MIRROR not in self._topics.assigned
        return place.startswith("/") and not self._topics.topic_of(place)

    async def _deliver(self, entry: Entry) -> None:
        parts = self._store.parts(entry)
        if not parts or self._is_nowhere(entry.place):
            await self._record(entry, ())
        elif entry.kind == Kind.MESSAGE:
            await self._write_first_part(entry, parts)
        else:
            await self._touch_up(entry, parts[0])

    async def _write_first_part(self, entry: Entry, parts: Sequence[Part]) -> None:
        part, *rest = parts
        # An amendment that has caught up with its message costs no write of its own.
        amendment = None if rest else self._amendment_for(entry)
        if amendment:
            part = amended(part, self._store.parts(amendment)[0].body.text)
        try:
            shown = await self._show(entry, part)
        except OSError as error:
            await self._record(entry, [undelivered(parts[0], error.strerror, self._text), *rest])
        except Failure as failure:
            await self._record(entry, [*self._instead(entry, parts[0], failure), *rest])
        else:
            await self._record(entry, rest, shown, amendment)
            if part.file and part.file.copy:
                self._spool.discard(part.file)

    async def _show(self, entry: Entry, part: Part) -> Shown:
        old = None if entry.begun else self._store.shown(entry.key, self._topics.chat)
        # An edit can neither change a file nor open the reply box.
        if old and not (old.part.file or part.file or part.asks_for_text):
            return await self._writer.edit(old, self._writer.addressed(old.place, part))
        data = await self._spool.read(part.file) if part.file else b""
        return await self._writer.send(entry.place, part, data)

    def _instead(self, entry: Entry, part: Part, failure: Failure) -> list[Part]:
        """What takes the place of a part that failed. Raises when waiting is the answer."""
        match failure.problem:
            case Problem.MESSAGE_GONE:
                self._store.forget(entry.key)
                return [part]
            case Problem.REFUSED | Problem.TOO_BIG:
                log.warning("message refused", place=entry.place, reason=failure.reason)
                return simplified(part, failure.reason, self._text)
            case Problem.UNCERTAIN if part.file and part.file.copy:
                self._failed_uploads[entry.id] = self._failed_uploads.get(entry.id, 0) + 1
                if self._failed_uploads[entry.id] >= UPLOAD_ATTEMPTS:
                    return [undelivered(part, failure.reason, self._text)]
        raise failure

    async def _touch_up(self, entry: Entry, part: Part) -> None:
        """Digests and amendments only ever edit. With the message gone, they have nothing to do."""
        shown = self._store.shown(entry.key, self._topics.chat)
        if shown:
            if entry.kind == Kind.AMENDMENT:
                part = amended(shown.part, part.body.text)
            else:
                part = self._writer.addressed(shown.place, part)
            try:
                shown = await self._writer.edit(shown, part)
            except Failure as failure:
                if failure.problem not in (Problem.MESSAGE_GONE, Problem.REFUSED):
                    raise
                log.info("edit dropped", place=entry.place, reason=failure.reason)
        await self._record(entry, (), shown)

    def _amendment_for(self, entry: Entry) -> Entry | None:
        others = self._store.waiting(entry.key) if entry.key else ()
        return next((other for other in others if other.kind == Kind.AMENDMENT), None)

    async def _record(
        self,
        entry: Entry,
        remaining: Sequence[Part],
        shown: Shown | None = None,
        merged: Entry | None = None,
    ) -> None:
        def change() -> None:
            self._store.set_parts(entry, remaining, begun=shown is not None)
            if shown and entry.key:
                self._store.remember(entry.key, self._topics.chat, shown)
            if merged:
                self._store.set_parts(merged, ())

        self._failed_uploads.pop(entry.id, None)
        await self._trouble.insist(self._db, change)
