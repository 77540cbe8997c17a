"""Telegram as a `Channel`. This file only connects the pieces.

poller → router → inbox → the fleet → delivery, progress → outbox → writer → api
"""

import asyncio
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count

import structlog

from adapters.redaction.redactor import Redactor
from adapters.tasks import Tasks
from agend.channels.telegram.api import Api, Failure, Problem
from agend.channels.telegram.health import Trouble
from agend.channels.telegram.inbound import uploads
from agend.channels.telegram.inbound.inbox import CHANNEL, Inbox
from agend.channels.telegram.inbound.media import Media
from agend.channels.telegram.inbound.poller import Poller
from agend.channels.telegram.inbound.router import Router
from agend.channels.telegram.outbound.allowance import Clock, Ledger
from agend.channels.telegram.outbound.delivery import Deliveries
from agend.channels.telegram.outbound.outbox import Outbox
from agend.channels.telegram.outbound.pacing import backoff
from agend.channels.telegram.outbound.progress import Progress
from agend.channels.telegram.outbound.spool import Spool
from agend.channels.telegram.outbound.store import Store
from agend.channels.telegram.outbound.writer import Writer
from agend.channels.telegram.topics.creation import TopicCreator
from agend.channels.telegram.topics.directory import NO_CHAT, Topics
from agend.channels.telegram.topics.writeback import Saver
from agend.config import Config
from agend.config.env import environment, file_of
from agend.errors import UserError
from agend.fleet.channel import Message, ProgressView, Receiver
from agend.home import Home
from agend.locales import Translator
from memory.db import Database

log = structlog.get_logger()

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
        self._trouble = trouble = Trouble(text)
        self._topics = topics = Topics(db, config, self._topics_changed)
        variables = environment(home, config.path)
        self._api = api = Api(token, topics.settings.telegram_api_root, redactor, variables)
        self._ledger = Ledger(db, clock)
        writer = Writer(api, self._ledger, topics, clock)
        self._deliveries = Deliveries(
            db, writer, Spool(home.root / "outgoing", text), trouble, text
        )
        self._progress = Progress(db, writer, trouble, text)
        self._creator = TopicCreator(db, api, self._ledger, topics, trouble, clock)
        self._saver = Saver(topics, home, trouble)
        self._media = Media(api, topics, home, text, secrets, variables)
        self.outbox = Outbox(writer, self._deliveries, self._progress, self._creator, trouble)

    def configure(self, config: Config) -> None:
        """Apply a reloaded fleet.yaml. A new token, API root or proxy needs a restart."""
        self._creator.try_again()
        self._topics.configure(config)
        self._reconfigured.set()

    def post(self, message: Message) -> None:
        self._deliveries.post(message)
        self._db.after_commit(self.outbox.wake)

    def amend(self, key: str, footer: str) -> None:
        self._deliveries.amend(key, footer)
        self._db.after_commit(self.outbox.wake)

    def show(self, view: ProgressView) -> None:
        self._progress.show(view)
        self.outbox.wake()

    def issues(self) -> Sequence[tuple[str, str]]:
        describe, issues = self._trouble.describe, self._trouble.issues()
        if self._topics.chat == NO_CHAT:
            issues.append(describe("no_group"))
        for place in self._topics.closed_places():
            issues.append(describe("closed", name=self._topics.name(place) or "General"))
        if (pause := self._ledger.paused_until - self._clock()) > PAUSE_WORTH_REPORTING_SECONDS:
            issues.append(describe("paused", minutes=round(pause / 60)))
        return issues

    async def run(self, receiver: Receiver) -> None:
        db, api, trouble, tasks = self._db, self._api, self._trouble, Tasks()
        inbox = Inbox(
            db, receiver, self._media, self.outbox, self.post, self._redactor, trouble, tasks
        )
        router = Router(db, api, inbox, self._topics, self._creator, self._text)
        inbox.resume()
        tasks.spawn(self._keep_menu(receiver))
        tasks.spawn(self._saver.run())
        tasks.spawn(self._tidy())
        vital = [
            tasks.spawn(Poller(db, api, router, trouble, self._polled).run()),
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
        if (failure := self._db.failure) and self._ledger.paused_until <= self._clock():
            with suppress(Failure, TimeoutError, sqlite3.OperationalError):  # health says it too
                async with asyncio.timeout(LAST_WORDS_SECONDS):
                    await self._progress.abandon(self._text("storage.lost", reason=failure.reason))

    def _topics_changed(self) -> None:
        self.outbox.wake()
        self._saver.wake()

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
            try:
                await self._api.set_menu(receiver.menu())
                return
            except Failure as failure:
                if failure.problem is Problem.REFUSED:
                    log.warning("command menu refused", reason=failure.reason)
                    return
                await asyncio.sleep(failure.number or backoff(failures, LONGEST_MENU_RETRY_SECONDS))

    async def _tidy(self) -> None:
        while True:
            with suppress(sqlite3.OperationalError, OSError):  # there is always next time
                self._deliveries.sweep()
                await asyncio.to_thread(uploads.prune, self._home.uploads, time.time())
                Store(self._db).prune_keys(time.time())
            await asyncio.sleep(TIDY_SECONDS)
