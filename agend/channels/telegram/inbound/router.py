"""Takes each update to where it belongs: the assembler, the buttons, the topics or the log."""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from telegram import CallbackQuery, Message, Update

from agend.channels.telegram.api import Api, ApiError
from agend.channels.telegram.inbound import content, updates
from agend.channels.telegram.inbound.assembler import CHANNEL, MessageAssembler
from agend.channels.telegram.inbound.updates import Admission
from agend.channels.telegram.outbound.styled import shorten
from agend.channels.telegram.outbound.topic_creation import TopicCreator
from agend.channels.telegram.topics.directory import Topics
from agend.messaging.address import SharedThread
from agend.messaging.messages import Tap
from memory.db import Database

log = structlog.get_logger()

MAX_TOAST_UNITS = 200
_ENVELOPE = (
    "message_id",
    "date",
    "chat",
    "from",
    "sender_chat",
    "message_thread_id",
    "is_topic_message",
)


@dataclass(frozen=True, slots=True)
class UpdateRouter:
    db: Database
    api: Api
    assembler: MessageAssembler
    topics: Topics
    creator: TopicCreator

    def take(self, raw: dict[str, Any], bot: tuple[int, str]) -> None:
        """Call within a transaction. Raises only when storage fails."""
        if not self._try(raw, bot) and not content.is_service(message := raw.get("message", {})):
            # Emptied, it gets the reply for what cannot be read.
            envelope = {field: message[field] for field in _ENVELOPE if field in message}
            self._try({"update_id": raw.get("update_id"), "message": envelope or None}, bot)

    def _try(self, raw: dict[str, Any], bot: tuple[int, str]) -> bool:
        try:
            update = Update.de_json(raw)
            with self.db.transaction():
                identity = _identity(update, bot[0])
                if not self.assembler.is_new(identity):
                    return True
                if update.callback_query:
                    self._tap(update.callback_query)
                elif update.message:
                    self._follow_move(update.message)
                    self._message(update.message, identity, bot)
        except sqlite3.OperationalError:
            raise
        except Exception:  # it would fail again, and no later update would be fetched
            log.exception("update skipped", update=raw.get("update_id"))
            return False
        return True

    def _message(self, message: Message, identity: str, bot: tuple[int, str]) -> None:
        user, topic = message.from_user, updates.topic_of(message)
        in_group = message.chat.id == self.topics.chat
        if in_group and message.forum_topic_reopened:
            self.topics.reopen(topic)
            return
        if in_group and user and user.id == bot[0]:
            if message.forum_topic_created:
                self.creator.adopt(message.forum_topic_created.name, topic)
            return
        admission = updates.admission(user, self.topics.settings.access)
        if not in_group or message.sender_chat or admission is Admission.STRANGER:
            log.info("message ignored", user=user and user.id, chat=message.chat.id)
            return
        thread = self.topics.thread_of(topic)
        inbound = updates.read(
            message, identity, thread or SharedThread.GENERAL, admission is Admission.LISTED, bot
        )
        if inbound and thread is None:
            self.assembler.outbox.hint(topic)
        elif inbound:
            self.assembler.accept(inbound)

    def _tap(self, query: CallbackQuery) -> None:
        message, toast = query.message, ""
        chat = message.chat.id if message else None
        admission = updates.admission(query.from_user, self.topics.settings.access)
        if chat != self.topics.chat or admission is Admission.STRANGER:
            log.info("tap ignored", user=query.from_user.id, chat=chat)
        else:
            listed = admission is Admission.LISTED
            tap = Tap(CHANNEL, str(query.from_user.id), query.data or "", listed)
            toast = self.assembler.receiver.tap(tap)
        self.db.after_commit(lambda: self.assembler.tasks.spawn(self._answer(query.id, toast)))

    async def _answer(self, query: str, toast: str) -> None:
        with suppress(ApiError):  # most likely too old. The tap has counted all the same.
            await self.api.answer_tap(query, shorten(toast, MAX_TOAST_UNITS))

    def _follow_move(self, message: Message) -> None:
        if message.migrate_to_chat_id and message.chat.id == self.topics.chat:
            self.topics.move(message.migrate_to_chat_id)
        elif message.migrate_from_chat_id == self.topics.chat:
            self.topics.move(message.chat.id)


def _identity(update: Update, bot: int) -> str:
    """The update id alone is not enough: it starts afresh after a week of silence."""
    detail = update.callback_query.id if update.callback_query else ""
    if message := update.message:
        detail = f"{message.message_id}:{message.date.timestamp():.0f}"
    return f"{CHANNEL}:{bot}:{update.update_id}:{detail}"
