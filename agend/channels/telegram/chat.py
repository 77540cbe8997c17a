"""One chat, with an allowance, an outbox and a board of its own. It fails alone.

router → assembler → the fleet → queue, progress, drafts → outbox → writer → api
"""

import asyncio
import math
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from telegram import Message as TelegramMessage

from adapters.tasks import Tasks
from agend.channels.telegram.api import ApiError, BotIdentity
from agend.channels.telegram.bot import Bot
from agend.channels.telegram.destination import ChatKey
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.inbound import placing, updates
from agend.channels.telegram.inbound.assembler import MessageAssembler
from agend.channels.telegram.inbound.media import AttachmentFetcher
from agend.channels.telegram.inbound.updates import InboundMessage
from agend.channels.telegram.outbound.allowance import AllowanceTracker
from agend.channels.telegram.outbound.drafts import LiveDrafts
from agend.channels.telegram.outbound.outbox import Outbox
from agend.channels.telegram.outbound.progress import LiveProgress
from agend.channels.telegram.outbound.queue import MessageQueue
from agend.channels.telegram.outbound.store import OutboxStore
from agend.channels.telegram.outbound.topic_creation import TopicCreator
from agend.channels.telegram.outbound.writer import Writer
from agend.channels.telegram.shared import Shared
from agend.channels.telegram.topics.directory import NO_CHAT, Topics
from agend.channels.telegram.topics.writeback import ConfigWriteback
from agend.config import GENERAL_TOPIC, Config
from agend.health import Issue
from agend.messaging.address import Address, Thread, thread_of
from agend.messaging.channel import Receiver
from agend.messaging.messages import Draft, Message, Outgoing, Priority, ProgressView
from agend.messaging.people import Person
from agend.stored import Key, Store

LAST_WORDS_SECONDS = 10
PAUSE_WORTH_REPORTING_SECONDS = 60
DIRECTIONS_SECONDS = 60  # an album or a long paste gets them once

_GREETED = Key[frozenset[str]]("telegram.greeted", frozenset())  # chats without topics, by key


class TelegramChat:
    def __init__(self, shared: Shared, bot: Bot, key: ChatKey, config: Config) -> None:
        db, text, clock = shared.db, shared.text, shared.clock
        self.key, self.bot, self._shared = key, bot, shared
        self.store = OutboxStore(db, key)
        self.topics = topics = Topics(db, key, config, self._topics_changed)
        self._health = health = ChannelHealth(text)
        self._allowance = AllowanceTracker(db, key, clock)
        writer = Writer(bot.api, self._allowance, bot.allowance, topics, self.store, clock)
        self._queue = queue = MessageQueue(db, writer, shared.spool, text)
        self._progress, self._drafts = LiveProgress(db, writer, text), LiveDrafts(writer)
        self._creator = TopicCreator(db, writer, health, queue.greet)
        self._writeback = ConfigWriteback(topics, shared.home, health, shared.saving)
        self._media = AttachmentFetcher(
            bot.api, topics, shared.home, text, shared.secrets, bot.variables
        )
        self.outbox = Outbox(
            writer, queue, self._progress, self._drafts, self._creator, health, self._is_open
        )
        self._tasks = Tasks()
        self._assembler: MessageAssembler | None = None
        self._directed_at = -math.inf
        if bot.identity:
            topics.note_bot(has_topics=bot.identity.has_topics)

    @property
    def only_directs(self) -> bool:
        """A private chat with a group's bot, where nothing is said but where to go."""
        return bool(self.key.user) and not self.topics.settings.chat_id

    def configure(self, config: Config) -> None:
        self._creator.try_again()
        self.topics.configure(config)

    def note_bot(self, *, is_polling: bool) -> None:
        if self.bot.identity:
            self.topics.note_bot(has_topics=self.bot.identity.has_topics)
        if self._creator.listening(is_polling):
            self.outbox.wake()

    def accept(self, outgoing: Outgoing) -> None:
        if self.only_directs:
            self._direct()
        else:
            self.outbox.accept(outgoing)

    def show(self, view: ProgressView) -> None:
        self._progress.show(view)
        self.outbox.wake()

    def draft(self, draft: Draft) -> None:
        if self.topics.is_private and self._drafts.note(draft):
            self.outbox.wake()

    def note_topics(self, message: TelegramMessage) -> None:
        """One was reopened, or the bot hears its own service message."""
        if message.forum_topic_reopened:
            self.topics.reopen(updates.topic_of(message))
        elif message.forum_topic_created:
            self._creator.adopt(message.forum_topic_created.name, updates.topic_of(message))

    def thread_heard(self, message: TelegramMessage) -> Thread | None:
        """None where it is another bot's to hear. In a topic with no agent, General."""
        if placing.is_for_another_bot(self.topics, message):
            return None
        return self.topics.thread_of(updates.topic_of(message)) or self.topics.general

    def receive(
        self, message: TelegramMessage, identity: str, person: Person, bot: BotIdentity
    ) -> None:
        """Call within the transaction that noted its update as seen."""
        thread = self.thread_heard(message)
        inbound = updates.read(message, identity, thread, bot) if thread else None
        if inbound is None:
            return
        if self.only_directs:
            self._direct()
        elif self.topics.thread_of(inbound.topic) is None and not self.topics.is_private:
            self.outbox.hint(inbound.topic, "telegram.no_agent")
        else:
            if self.topics.is_private and inbound.thread == self.topics.general:
                inbound = self._place(inbound, message, person)
            if self.key.user and inbound.command in (None, "steer", "plan"):
                self._shared.followers.add(inbound.thread, self.key.user)
            assert self._assembler
            self._assembler.accept(inbound)

    def issues(self) -> Iterator[Issue]:
        describe, topics = self._health.describe, self.topics
        yield from self._health.issues()
        if topics.chat == NO_CHAT:
            yield describe("no_group")
        for thread in topics.closed_threads():
            yield describe("closed", name=topics.name(thread) or "General")
        pause = self._allowance.paused_until - self._shared.clock()
        if pause > PAUSE_WORTH_REPORTING_SECONDS:
            yield describe("paused", minutes=round(pause / 60))

    def listen(self, receiver: Receiver) -> None:
        """Before its first update, which may come before `run` has begun."""
        if self._assembler is None:
            db, people, redactor = self._shared.db, self._shared.people, self._shared.redactor
            self._assembler = MessageAssembler(
                db, receiver, people, self._media, self.outbox, redactor, self._tasks
            )
            self._assembler.resume()

    async def run(self) -> None:
        if not self.key.user:
            self._tasks.spawn(self._writeback.run())
        try:
            await self.outbox.run()
        finally:
            await self._tasks.close()

    def _place(
        self, inbound: InboundMessage, message: TelegramMessage, person: Person
    ) -> InboundMessage:
        topics = self.topics
        placed = placing.place(
            inbound, message, person, topics, self.store, self._shared.addressees
        )
        answered_in = topics.topic_of(placed.thread) or GENERAL_TOPIC
        if not topics.is_flat and answered_in != inbound.topic:
            self.outbox.hint(inbound.topic, "telegram.answered_elsewhere")
        return placed

    def _is_open(self) -> bool:
        """A colleague who has lost their access is not sent even what was waiting."""
        channel_id, user = self.key.channel_id, self.key.user
        return self.topics.is_known and (
            not user or bool(self._shared.people.find(channel_id, user))
        )

    def _direct(self) -> None:
        text, now = self._shared.text, self._shared.clock()
        if now > self._directed_at + DIRECTIONS_SECONDS:
            link = self.topics.group_link()
            words = "\n".join(filter(None, [text("telegram.go_to_group"), link]))
            self.outbox.accept(
                Message(Address(self.topics.general), words, Priority.REPLY, buzz=True)
            )
            self._shared.db.after_commit(lambda: setattr(self, "_directed_at", now))

    def _topics_changed(self) -> None:
        topics, db = self.topics, self._shared.db
        self.outbox.wake()
        self._writeback.wake()
        if self.key.user:
            return
        with suppress(sqlite3.OperationalError), db.transaction(lazy=True):  # or the next time
            if topics.chat != (topics.settings.chat or NO_CHAT):
                self._shared.people.follow_move(topics.settings, topics.chat)
            if topics.is_flat and topics.is_known:
                self._greet_once()

    def _greet_once(self) -> None:
        """As a new topic would be greeted."""
        store = Store(self._shared.db)
        owner = Person(str(self.topics.chat), channel_id=self.key.channel_id)
        agent = self._shared.addressees.of(owner)
        if agent and self.key.value not in store.get(_GREETED):
            store.set(_GREETED, store.get(_GREETED) | {self.key.value})
            self._queue.greet(thread_of(agent))

    async def report_lost_database(self) -> None:
        failure, text = self._shared.db.failure, self._shared.text
        if failure and not self.key.user and self._allowance.paused_until <= self._shared.clock():
            with suppress(ApiError, TimeoutError, sqlite3.OperationalError):  # health says it too
                async with asyncio.timeout(LAST_WORDS_SECONDS):
                    await self._progress.abandon(text("storage.lost", reason=failure.reason))
