"""Single writes to one chat, each charged to the allowance and addressed to the right topic."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity

from agend.channels.telegram.api import Api, ApiError, ApiProblem, MessageBody, Upload
from agend.channels.telegram.destination import Destination, UnassignedTopic
from agend.channels.telegram.outbound.allowance import AllowanceTracker, BotAllowance, Clock
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import named
from agend.channels.telegram.outbound.store import OutboxStore, SentMessage
from agend.channels.telegram.outbound.styled import encodable, units
from agend.channels.telegram.topics.directory import Topics
from agend.config import GENERAL_TOPIC


@dataclass(frozen=True, slots=True)
class Writer:
    api: Api
    allowance: AllowanceTracker
    bot_allowance: BotAllowance
    topics: Topics
    store: OutboxStore
    clock: Clock

    async def send(
        self, destination: Destination, part: Part, content: BinaryIO | None = None
    ) -> SentMessage:
        topic = self.topics.topic_of(destination) or GENERAL_TOPIC
        part = self.addressed(destination, part)
        file = Upload(part.file.name, content, part.file.photo) if part.file and content else None
        try:
            async with self._spending():
                message_id = await self.api.send(
                    self.topics.chat,
                    topic,
                    _body(part),
                    file,
                    buzz=part.buzz,
                    asks_for_text=part.asks_for_text,
                )
        except ApiError as failure:
            if failure.problem is ApiProblem.TOPIC_GONE and topic != GENERAL_TOPIC:
                self.topics.record(topic, None)
            self._note_closure(topic, failure)
            raise
        self.topics.reopen(topic)
        if self.topics.is_private and not isinstance(destination, UnassignedTopic):
            with suppress(sqlite3.OperationalError):  # failing now would send it twice
                self.store.note_thread(message_id, destination)
        return SentMessage(destination, message_id, part)

    async def edit(self, shown: SentMessage, part: Part) -> SentMessage:
        try:
            async with self._spending():
                await self.api.edit(
                    self.topics.chat, shown.message_id, _body(part), is_caption=bool(part.file)
                )
        except ApiError as failure:
            # The topic is perhaps not the thread's present one, or is a retired agent's.
            topic = self.topics.topic_of(shown.destination)
            is_closed_for_good = failure.problem is ApiProblem.TOPIC_CLOSED and topic is None
            if failure.problem is ApiProblem.TOPIC_GONE or is_closed_for_good:
                raise ApiError(ApiProblem.MESSAGE_GONE, failure.reason) from None
            self._note_closure(topic or GENERAL_TOPIC, failure)
            raise
        return SentMessage(shown.destination, shown.message_id, part)

    async def draft(self, destination: Destination, number: int, part: Part) -> None:
        """Not charged to the chat's allowance, which a stream would use up in seconds."""
        topic, body = self.topics.topic_of(destination), _body(self.addressed(destination, part))
        async with self.bot_allowance.spending():
            await self.api.draft(self.topics.chat, topic or GENERAL_TOPIC, number, body)

    async def pin(self, message_id: int, *, pinned: bool) -> None:
        async with self._spending():
            await (self.api.pin if pinned else self.api.unpin)(self.topics.chat, message_id)

    async def create_topic(self, title: str) -> int:
        async with self._spending():
            return await self.api.create_topic(self.topics.chat, title)

    async def close_topic(self, topic: int) -> None:
        async with self._spending():
            await self.api.close_topic(self.topics.chat, topic)

    def addressed(self, destination: Destination, part: Part) -> Part:
        heading = self.topics.heading(destination)
        return named(part, heading) if heading else part

    @asynccontextmanager
    async def _spending(self) -> AsyncIterator[None]:
        with self.allowance.spending():
            async with self.bot_allowance.spending():
                yield

    def _note_closure(self, topic: int, failure: ApiError) -> None:
        if failure.problem is ApiProblem.TOPIC_CLOSED:
            self.topics.close(topic, self.clock())


def _body(part: Part) -> MessageBody:
    text = part.body.text
    entities = [
        MessageEntity(
            span.style,
            units(text[: span.start]),
            units(text[span.start : span.end]),
            url=span.detail if span.style == "text_link" else None,
            language=span.detail or None if span.style == "pre" else None,
        )
        for span in part.body.spans
    ]
    rows = [
        [InlineKeyboardButton(encodable(one.label), callback_data=one.token) for one in row]
        for row in part.buttons
        if row
    ]
    return MessageBody(text, entities or None, InlineKeyboardMarkup(rows) if rows else None)
