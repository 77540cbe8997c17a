"""Hands one channel its messages from the store. It fails alone, and loses nothing by failing."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import structlog

from agend.health import Issue
from agend.locales import Translator
from agend.messaging.channel import Channel
from agend.messaging.messages import Message, Outgoing
from agend.messaging.store import MessageStore
from memory.db import Database

log = structlog.get_logger()

RETRY_SECONDS = 5


class Delivery:
    def __init__(
        self, channel: Channel, db: Database, store: MessageStore, text: Translator
    ) -> None:
        self.channel = channel
        self._db = db
        self._store = store
        self._text = text
        self._posted = asyncio.Event()
        self._refused: set[int] = set()

    def notify(self) -> None:
        self._posted.set()

    def issues(self) -> Iterator[Issue]:
        yield from self.channel.issues()
        if self._refused:
            count, channel = len(self._refused), self.channel.name
            reason = self._text("fleet.undelivered", count=count, channel=channel)
            yield Issue(reason, self._text("fleet.undelivered_remedy"))

    async def run(self) -> None:
        """A message that the channel refuses is tried again, and those behind it go ahead."""
        while True:
            self._posted.clear()
            waiting = self._store.undelivered(self.channel.name)
            self._refused = {one for one in waiting if not await self._hand_over(one)}
            with suppress(TimeoutError):
                async with asyncio.timeout(RETRY_SECONDS if self._refused else None):
                    await self._posted.wait()

    async def _hand_over(self, message_id: int) -> bool:
        try:
            outgoing = self._store.get(message_id)
            if isinstance(outgoing, Message) and outgoing.files:
                await self.channel.stage(outgoing.files)
            await self._db.persist(partial(self._accept, message_id, outgoing))
        except Exception:
            if message_id not in self._refused:
                log.exception("a channel refused a message", channel=self.channel.name)
            return False
        return True

    def _accept(self, message_id: int, outgoing: Outgoing) -> None:
        self._store.take(self.channel.name, message_id)
        if isinstance(outgoing, Message):
            # Rendering is the likeliest thing to have failed, and the words matter more.
            markdown = outgoing.markdown and message_id not in self._refused
            buzz = outgoing.buzzes_on(self.channel.name)
            outgoing = replace(outgoing, markdown=markdown, buzz=buzz)
        self.channel.accept(outgoing)
