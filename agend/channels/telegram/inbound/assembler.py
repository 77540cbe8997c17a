"""Stored messages on their way to the fleet: joined, fetched, and handed over exactly once.

Plain text is handed over at once. Whatever must wait (for a file, a transcript, the rest of a
paste or more forwards) forms a queue in its topic, which later messages join and commands pass.

Nothing marks a comment on forwards, and it arrives ahead of them. So that no ordinary message has
to wait, it too is handed over at once, and is taken back when the first forward arrives.
"""

import asyncio
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from adapters.redaction.redactor import Redactor
from adapters.tasks import Tasks
from agend.channels.telegram.inbound.media import AttachmentFetcher, Fetched
from agend.channels.telegram.inbound.updates import InboundMessage, continues, joined
from agend.channels.telegram.outbound.outbox import Outbox
from agend.channels.telegram.outbound.store import OutboxStore
from agend.messaging.address import Address
from agend.messaging.channel import Receiver
from agend.messaging.messages import Incoming, Message, Priority
from agend.messaging.people import People, Person
from memory.db import Database

log = structlog.get_logger()

NEXT_PIECE_SECONDS = 1.0


@dataclass(slots=True)
class _TopicQueue:
    waiting: list[InboundMessage] = field(default_factory=list)
    grew: asyncio.Event = field(default_factory=asyncio.Event)

    def after(self, last: InboundMessage) -> InboundMessage | None:
        """The same person's next message."""
        behind = self.waiting[self.waiting.index(last) + 1 :]
        return next((message for message in behind if message.user == last.user), None)


@dataclass(slots=True)
class MessageAssembler:
    db: Database
    receiver: Receiver
    people: People
    media: AttachmentFetcher
    outbox: Outbox
    redactor: Redactor
    tasks: Tasks
    _queues: dict[int, _TopicQueue] = field(default_factory=dict)
    # By topic and user: the last message, if it went to the fleet alone and so can be taken back.
    _latest: dict[tuple[int, str], InboundMessage] = field(default_factory=dict)

    def accept(self, message: InboundMessage) -> None:
        """Call within the transaction that noted its update as seen."""
        message = replace(message, chat_key=self.media.topics.key.value)
        speaker = (message.topic, message.user)
        comment = self._latest.get(speaker) if message.forwarded else None
        if (
            comment
            and continues([comment], message)
            and self.receiver.withdraw(comment.thread, comment.identity)
        ):
            self._keep(comment)
        if self._must_wait(message):
            self._keep(message)
            self.db.after_commit(partial(self._latest.pop, speaker, None))
        else:
            self._hand_over([message], [[]])
            self.db.after_commit(partial(self._latest.update, {speaker: message}))

    def resume(self) -> None:
        for row in self.db.all("SELECT said FROM telegram_updates WHERE said NOTNULL ORDER BY id"):
            message = InboundMessage.load(row["said"])
            if message.chat_key == self.media.topics.key.value:
                self._enqueue(message)

    def _must_wait(self, message: InboundMessage) -> bool:
        if message.attachments or message.may_continue:
            return True
        queue = self._queues.get(message.topic)
        if message.command:
            before = [one for one in queue.waiting if one.user == message.user] if queue else []
            return bool(before) and self._continues(before[-1:], message)
        return bool(queue or (message.answers and self.outbox.writing and not self._key(message)))

    def _continues(self, pieces: Sequence[InboundMessage], later: InboundMessage) -> bool:
        """A piece of a paste may begin with a slash, but /cancel after a paste is /cancel."""
        return continues(pieces, later) and later.command not in dict(self.receiver.menu())

    def _keep(self, message: InboundMessage) -> None:
        sql = "UPDATE telegram_updates SET said = ? WHERE identity = ?"
        self.db.execute(sql, message.dump(), message.identity)
        self.db.after_commit(partial(self._enqueue, message))

    def _enqueue(self, message: InboundMessage) -> None:
        if message.topic not in self._queues:
            self._queues[message.topic] = _TopicQueue()
            self.tasks.spawn(self._serve(message.topic))
        self._queues[message.topic].waiting.append(message)
        self._queues[message.topic].grew.set()

    async def _serve(self, topic: int) -> None:
        queue = self._queues[topic]
        while queue.waiting:
            pieces = [queue.waiting[0]]
            fetched: list[list[Fetched]] = []
            while len(fetched) < len(pieces):
                await self._gather(queue, pieces)
                fetched += await asyncio.gather(
                    *map(partial(self._fetch, pieces), pieces[len(fetched) :])
                )
                self._extend(queue, pieces)  # with what came during the downloads
            if pieces[0].answers:
                await self.outbox.settle()  # its key is stored only when the write has ended
            await self.db.persist(partial(self._release, pieces, fetched))
            queue.waiting = [message for message in queue.waiting if message not in pieces]
        del self._queues[topic]

    async def _gather(self, queue: _TopicQueue, pieces: list[InboundMessage]) -> None:
        self._extend(queue, pieces)
        with suppress(TimeoutError):
            while pieces[-1].may_continue and not queue.after(pieces[-1]):
                async with asyncio.timeout(NEXT_PIECE_SECONDS):
                    while not queue.after(pieces[-1]):
                        queue.grew.clear()
                        await queue.grew.wait()
                self._extend(queue, pieces)

    def _extend(self, queue: _TopicQueue, pieces: list[InboundMessage]) -> None:
        while (following := queue.after(pieces[-1])) and self._continues(pieces, following):
            pieces.append(following)

    async def _fetch(self, pieces: list[InboundMessage], piece: InboundMessage) -> list[Fetched]:
        """Each piece of an album or a paste repeats what the whole replies to."""
        return await self.media.fetch(piece, with_quoted=piece is _lead(pieces))

    def _release(self, pieces: list[InboundMessage], fetched: list[list[Fetched]]) -> None:
        self._hand_over(pieces, fetched)
        for piece in pieces:
            sql = "UPDATE telegram_updates SET said = NULL WHERE identity = ?"
            self.db.execute(sql, piece.identity)
        raw = "\n".join(f"{piece.text}\n{piece.quoted}\n{piece.links}" for piece in pieces)
        if self.redactor(raw) != raw:
            self.db.scrub()

    def _hand_over(self, pieces: list[InboundMessage], fetched: list[list[Fetched]]) -> None:
        key, text = self.media.topics.key, self.media.text
        if (person := self.people.find(key.channel_id, pieces[0].user)) is None:
            return  # revoked while it waited
        address = Address(pieces[0].thread, key.via)
        incoming = _incoming(address, person, pieces, fetched, self._key(pieces[0]))
        complaints = [one.complaint for files in fetched for one in files if one.complaint]
        complaints += [text(f"telegram.unreadable_{p.unreadable}") for p in pieces if p.unreadable]
        try:
            if incoming.text or incoming.forwards or incoming.images or incoming.files:
                with self.db.transaction():
                    self.receiver.receive(incoming)
        except sqlite3.OperationalError:
            raise
        except Exception:  # trying again would fail again, and hold up everything behind it
            log.exception("message not taken", thread=incoming.address.thread.value)
            complaints.append(text("telegram.not_taken"))
        if complaints:
            notice = self.redactor(_stacked(dict.fromkeys(complaints)))
            self.outbox.accept(Message(incoming.address, notice, Priority.REPLY, buzz=True))

    def _key(self, message: InboundMessage) -> str | None:
        topics = self.media.topics
        store = OutboxStore(self.db, topics.key)
        return store.key_of(topics.chat, message.answers) if message.answers else None


def _incoming(
    address: Address,
    person: Person,
    pieces: list[InboundMessage],
    fetched: list[list[Fetched]],
    replies_to: str | None,
) -> Incoming:
    """One request, in which the person's own words are kept apart from everybody else's."""
    own = [piece for piece in pieces if not piece.forwarded]
    spoken, forwards = [], []
    for piece, files in zip(pieces, fetched, strict=True):
        speech = _stacked(one.speech for one in files)
        if not piece.forwarded:
            spoken.append(speech)
        elif words := _stacked([joined([piece]), speech]):
            forwards.append(_stacked([piece.author and f"From: {piece.author}", words]))
    files = [one for files in fetched for one in files]
    return Incoming(
        id=pieces[-1].identity,  # the fleet has seen the first, if it was a withdrawn comment
        address=address,
        person=person,
        text=_stacked([joined(own), *spoken]),
        forwards=tuple(forwards),
        quoted=_stacked([_lead(pieces).quoted, *(one.quoted_speech for one in files)]),
        replies_to=replies_to,
        images=tuple(one.image for one in files if one.image),
        files=tuple(one.file for one in files if one.file),
    )


def _lead(pieces: list[InboundMessage]) -> InboundMessage:
    return next((piece for piece in pieces if not piece.forwarded), pieces[0])


def _stacked(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, texts))
