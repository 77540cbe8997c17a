"""Stored output: accepted in the caller's transaction, and kept until Telegram has it."""

from collections.abc import Iterator, Sequence
from functools import partial

import structlog

from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.destination import UnassignedTopic
from agend.channels.telegram.outbound.pacing import BackgroundRank, PendingWrite
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import amended, render, simplified, single, undelivered
from agend.channels.telegram.outbound.spool import Spool
from agend.channels.telegram.outbound.store import (
    OutboxEntry,
    OutboxKind,
    SentMessage,
    copies_in_use,
)
from agend.channels.telegram.outbound.writer import Writer
from agend.locales import Translator
from agend.messaging.address import AgentThread, Thread
from agend.messaging.messages import Message, Priority
from memory.db import Database

log = structlog.get_logger()

UPLOAD_ATTEMPTS = 8  # a line too slow for a file must not carry it again and again
GREETING_KEY = "/greeting/"  # and the thread
_CANNOT_CLOSE = (ApiProblem.REFUSED, ApiProblem.TOPIC_GONE, ApiProblem.TOPIC_CLOSED)


class MessageQueue:
    def __init__(self, db: Database, writer: Writer, spool: Spool, text: Translator) -> None:
        self._db = db
        self._store = writer.store
        self._writer = writer
        self._topics = writer.topics
        self._spool = spool
        self._text = text
        self._failed_uploads: dict[int, int] = {}

    def post(self, message: Message) -> None:
        if message.is_repeat and self._topics.is_flat:
            return
        attachments = self._spool.staged if message.files else []
        links = {name: self._topics.link(AgentThread(name)) for name in message.mentions}
        if parts := render(message, attachments, self._text, links):
            for greeting in self._store.waiting(GREETING_KEY + message.address.thread.value):
                self._store.set_parts(greeting, ())
            thread = message.address.thread
            topic = self._topics.release(thread) if message.closes_thread else None
            to = UnassignedTopic(topic) if topic else thread
            self._store.add(to, OutboxKind.MESSAGE, message.priority, message.key, parts)
            if topic:
                self._store.add(to, OutboxKind.CLOSURE, message.priority, None, [Part()])

    def hint(self, topic: int, wording: str) -> None:
        """Say, once, what becomes of messages in a topic that is no agent's."""
        key = f"/hint/{topic}"
        if not self._store.waiting(key) and not self._store.shown(key, self._topics.chat):
            hint = single(self._text(wording, topic=topic))
            self._store.add(
                UnassignedTopic(topic), OutboxKind.MESSAGE, Priority.NOTICE, key, [hint]
            )

    def greet(self, thread: Thread) -> None:
        """Say what to try in a new topic, unless it has something else to say first."""
        key = GREETING_KEY + thread.value
        is_in_use = any(entry.destination == thread for entry in self._store.waiting())
        if not is_in_use and not self._store.shown(key, self._topics.chat):
            name, tips = self._topics.name(thread), self._text("help.tips")
            hello = self._text("help.greeting", name=name)
            if self._topics.is_flat and len(self._topics.agents) > 1:
                hello += f" {self._text('addressing.others')}"
            greeting = single(f"{hello}\n\n{tips}")
            self._store.add(thread, OutboxKind.MESSAGE, BackgroundRank.CHORE, key, [greeting])

    def amend(self, key: str, footer: str) -> None:
        waiting = next(iter(self._store.waiting(key)), None)
        if target := waiting or self._store.shown(key, self._topics.chat):
            line = single(footer) if footer.strip() else Part()
            self._store.add(
                target.destination, OutboxKind.AMENDMENT, BackgroundRank.CHORE, key, [line]
            )

    def writes(self, *, greetings: bool) -> Iterator[PendingWrite]:
        entries = self._store.waiting()
        if not greetings:
            entries = [one for one in entries if not (one.key or "").startswith(GREETING_KEY)]
        unsent = {entry.key for entry in entries if entry.kind != OutboxKind.AMENDMENT}
        for entry in entries:
            if entry.kind != OutboxKind.AMENDMENT or entry.key not in unsent:
                name, run = f"entry {entry.id}", partial(self._deliver, entry)
                yield PendingWrite(name, run, entry.destination, entry.rank, entry.position)

    async def _deliver(self, entry: OutboxEntry) -> None:
        parts = self._store.parts(entry)
        if not parts or not self._topics.exists(entry.destination):
            await self._record(entry, ())
        elif entry.kind == OutboxKind.MESSAGE:
            await self._write_first_part(entry, parts)
        elif entry.kind == OutboxKind.CLOSURE:
            await self._close_topic(entry)
        else:
            await self._touch_up(entry, parts[0])

    async def _close_topic(self, entry: OutboxEntry) -> None:
        assert isinstance(entry.destination, UnassignedTopic)
        try:
            await self._writer.close_topic(entry.destination.id)
        except ApiError as failure:
            if failure.problem not in _CANNOT_CLOSE:
                raise
            log.info("topic left as it is", topic=entry.destination.id, reason=failure.reason)
        await self._record(entry, ())

    async def _write_first_part(self, entry: OutboxEntry, parts: Sequence[Part]) -> None:
        part, *rest = parts
        # An amendment that has caught up with its message costs no write of its own.
        amendment = None if rest else self._amendment_for(entry)
        if amendment:
            part = amended(part, self._store.parts(amendment)[0].body.text)
        try:
            shown = await self._show(entry, part)
        except OSError as error:
            await self._record(entry, [undelivered(parts[0], error.strerror, self._text), *rest])
        except ApiError as failure:
            await self._record(entry, [*self._instead(entry, parts[0], failure), *rest])
        else:
            await self._record(entry, rest, shown, amendment)
            if part.file and part.file.copy and part.file.copy not in copies_in_use(self._db):
                self._spool.discard(part.file)

    async def _show(self, entry: OutboxEntry, part: Part) -> SentMessage:
        old = None if entry.begun else self._store.shown(entry.key, self._topics.chat)
        # An edit can neither change a file nor open the reply box.
        if old and not (old.part.file or part.file or part.asks_for_text):
            return await self._writer.edit(old, self._writer.addressed(old.destination, part))
        if not part.file:
            return await self._writer.send(entry.destination, part)
        with self._spool.open(part.file) as content:
            return await self._writer.send(entry.destination, part, content)

    def _instead(self, entry: OutboxEntry, part: Part, failure: ApiError) -> list[Part]:
        """What takes the place of a part that failed. Raises when waiting is the answer."""
        match failure.problem:
            case ApiProblem.MESSAGE_GONE:
                self._store.forget(entry.key)
                return [part]
            case ApiProblem.REFUSED | ApiProblem.TOO_BIG:
                log.warning("message refused", to=entry.destination.value, reason=failure.reason)
                return simplified(part, failure.reason, self._text)
            case ApiProblem.UNCERTAIN if part.file and part.file.copy:
                self._failed_uploads[entry.id] = self._failed_uploads.get(entry.id, 0) + 1
                if self._failed_uploads[entry.id] >= UPLOAD_ATTEMPTS:
                    return [undelivered(part, failure.reason, self._text)]
        raise failure

    async def _touch_up(self, entry: OutboxEntry, part: Part) -> None:
        """Digests and amendments only ever edit. With the message gone, they have nothing to do."""
        shown = self._store.shown(entry.key, self._topics.chat)
        if shown:
            if entry.kind == OutboxKind.AMENDMENT:
                part = amended(shown.part, part.body.text)
            else:
                part = self._writer.addressed(shown.destination, part)
            try:
                shown = await self._writer.edit(shown, part)
            except ApiError as failure:
                if failure.problem not in (ApiProblem.MESSAGE_GONE, ApiProblem.REFUSED):
                    raise
                log.info("edit dropped", to=entry.destination.value, reason=failure.reason)
        await self._record(entry, (), shown)

    def _amendment_for(self, entry: OutboxEntry) -> OutboxEntry | None:
        others = self._store.waiting(entry.key) if entry.key else ()
        return next((other for other in others if other.kind == OutboxKind.AMENDMENT), None)

    async def _record(
        self,
        entry: OutboxEntry,
        remaining: Sequence[Part],
        shown: SentMessage | None = None,
        merged: OutboxEntry | None = None,
    ) -> None:
        def change() -> None:
            self._store.set_parts(entry, remaining, begun=shown is not None)
            if shown and entry.key:
                self._store.remember(entry.key, self._topics.chat, shown)
            if merged:
                self._store.set_parts(merged, ())

        self._failed_uploads.pop(entry.id, None)
        await self._db.persist(change)
