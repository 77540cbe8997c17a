"""Telegram as a `Channel`. This file only connects the pieces.

poller → router → assembler → the fleet → queue, progress → outbox → writer → api
"""

import asyncio
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import structlog

from adapters.redaction.redactor import Redactor
from adapters.tasks import Tasks
from agend.channels.telegram.api import Api, ApiError, ApiProblem
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.inbound import uploads
from agend.channels.telegram.inbound.assembler import CHANNEL, MessageAssembler
from agend.channels.telegram.inbound.media import AttachmentFetcher
from agend.channels.telegram.inbound.poller import Poller
from agend.channels.telegram.inbound.router import UpdateRouter
from agend.channels.telegram.outbound.allowance import AllowanceTracker, Clock
from agend.channels.telegram.outbound.outbox import Outbox
from agend.channels.telegram.outbound.pacing import backoff
from agend.channels.telegram.outbound.progress import LiveProgress
from agend.channels.telegram.outbound.queue import MessageQueue
from agend.channels.telegram.outbound.spool import Spool
from agend.channels.telegram.outbound.store import OutboxStore
from agend.channels.telegram.outbound.styled import shorten
from agend.channels.telegram.outbound.topic_creation import TopicCreator
from agend.channels.telegram.outbound.writer import Writer
from agend.channels.telegram.topics.directory import NO_CHAT, Topics
from agend.channels.telegram.topics.writeback import ConfigWriteback
from agend.config import Config
from agend.config.env import environment, file_of
from agend.errors import UserError
from agend.health import Issue
from agend.home import Home
from agend.locales import Translator
from agend.messaging.address import Thread
from agend.messaging.channel import Receiver
from agend.messaging.messages import Outgoing, ProgressView
from memory.db import Database

log = structlog.get_logger()

MAX_DESCRIPTION_UNITS = 256  # of a command in the menu
TIDY_SECONDS = 3600
LAST_WORDS_SECONDS = 10
LONGEST_MENU_RETRY_SECONDS = 300
PAUSE_WORTH_REPORTING_SECONDS = 60


class TelegramChannel:
    name = CHANNEL

    def __init__(
        self,
        config: Config,
        token: str,
        db: Database,
        home: Home,
        text: Translator,
        redactor: Redactor,
        secrets: Mapping[str, str],
        *,
        clock: Clock = time.monotonic,
    ) -> None:
        self._db, self._home, self._text, self._redactor = db, home, text, redactor
        self._clock = clock
        self._reconfigured = asyncio.Event()
        self._health = health = ChannelHealth(text)
        self._topics = topics = Topics(db, config, self._topics_changed)
        variables = environment(home, config.path)
        self._api = api = Api(token, topics.settings.telegram_api_root, redactor, variables)
        self._allowance = AllowanceTracker(db, clock)
        writer = Writer(api, self._allowance, topics, clock)
        self._spool = Spool(home.root / "outgoing", text)
        queue = MessageQueue(db, writer, self._spool, text)
        self._progress = LiveProgress(db, writer, text)
        self._creator = TopicCreator(db, writer, health, queue.greet)
        self._writeback = ConfigWriteback(topics, home, health)
        self._media = AttachmentFetcher(api, topics, home, text, secrets, variables)
        self.outbox = Outbox(writer, queue, self._progress, self._creator, health)

    def configure(self, config: Config) -> None:
        """Apply a reloaded fleet.yaml. A new token, API root or proxy needs a restart."""
        self._creator.try_again()
        self._topics.configure(config)
        self._reconfigured.set()

    def serves(self, thread: Thread) -> bool:
        return self._topics.exists(thread)

    def link_to(self, thread: Thread) -> str:
        return self._topics.link(thread)

    async def stage(self, files: Sequence[Path]) -> None:
        await self._spool.stage(files)

    def accept(self, outgoing: Outgoing) -> None:
        self.outbox.accept(outgoing)

    def show(self, view: ProgressView) -> None:
        self._progress.show(view)
        self.outbox.wake()

    def issues(self) -> Sequence[Issue]:
        describe, issues = self._health.describe, self._health.issues()
        if self._topics.chat == NO_CHAT:
            issues.append(describe("no_group"))
        for thread in self._topics.closed_threads():
            issues.append(describe("closed", name=self._topics.name(thread) or "General"))
        if (pause := self._allowance.paused_until - self._clock()) > PAUSE_WORTH_REPORTING_SECONDS:
            issues.append(describe("paused", minutes=round(pause / 60)))
        return issues

    async def run(self, receiver: Receiver) -> None:
        db, api, health, tasks = self._db, self._api, self._health, Tasks()
        assembler = MessageAssembler(db, receiver, self._media, self.outbox, self._redactor, tasks)
        router = UpdateRouter(db, api, assembler, self._topics, self._creator)
        assembler.resume()
        tasks.spawn(self._keep_menu(receiver))
        tasks.spawn(self._writeback.run())
        tasks.spawn(self._tidy())
        vital = [
            tasks.spawn(Poller(db, api, router, health, self._polled).run()),
            tasks.spawn(self.outbox.run()),
        ]
        try:
            ended, _ = await asyncio.wait(vital, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
            name = self._topics.settings.bot_token_env
            raise UserError(
                "Telegram rejected the bot's token. Get the current one from @BotFather, and set "
                f"{name} in {file_of(name, self._home, self._topics.config.path)}."
            )
        finally:
            await tasks.close()
            await self._report_lost_database()
            await api.close()

    async def _report_lost_database(self) -> None:
        if (failure := self._db.failure) and self._allowance.paused_until <= self._clock():
            with suppress(ApiError, TimeoutError, sqlite3.OperationalError):  # health says it too
                async with asyncio.timeout(LAST_WORDS_SECONDS):
                    await self._progress.abandon(self._text("storage.lost", reason=failure.reason))

    def _topics_changed(self) -> None:
        self.outbox.wake()
        self._writeback.wake()

    def _polled(self, worked: bool) -> None:
        if self._creator.listening(worked):
            self.outbox.wake()

    async def _keep_menu(self, receiver: Receiver) -> None:
        """A new locale rewords it."""
        while True:
            menu = receiver.menu()
            await self._register_menu(receiver)
            while receiver.menu() == menu:
                self._reconfigured.clear()
                await self._reconfigured.wait()

    async def _register_menu(self, receiver: Receiver) -> None:
        for failures in count(1):
            menu = [
                (name, shorten(about, MAX_DESCRIPTION_UNITS)) for name, about in receiver.menu()
            ]
            try:
                await self._api.set_menu(menu)
                return
            except ApiError as failure:
                if failure.problem is ApiProblem.REFUSED:
                    log.warning("command menu refused", reason=failure.reason)
                    return
                await asyncio.sleep(failure.number or backoff(failures, LONGEST_MENU_RETRY_SECONDS))

    async def _tidy(self) -> None:
        store = OutboxStore(self._db)
        while True:
            with suppress(sqlite3.OperationalError, OSError):  # there is always next time
                self._spool.sweep(store.copies_in_use())
                await asyncio.to_thread(uploads.prune, self._home.uploads, time.time())
                store.prune_keys(time.time())
            await asyncio.sleep(TIDY_SECONDS)
