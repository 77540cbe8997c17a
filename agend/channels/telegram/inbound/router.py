"""Takes each update to where it belongs: the inbox, the fleet's buttons, the topics, or the log."""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from telegram import CallbackQuery, Message, Update

from agend.channels.telegram.api import Api, Failure
from agend.channels.telegram.inbound import content, updates
from agend.channels.telegram.inbound.inbox import CHANNEL, Inbox
from agend.channels.telegram.inbound.updates import Standing
from agend.channels.telegram.outbound.store import Store
from agend.channels.telegram.topics.creation import TopicCreator
from agend.channels.telegram.topics.directory import Topics, bare_topic
from agend.fleet import channel
from agend.fleet.channel import GENERAL, Tap
from agend.locales import Translator
from memory.db import Database

log = structlog.get_logger()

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
class Router:
    db: Database
    api: Api
    inbox: Inbox
    topics: Topics
    creator: TopicCreator
    text: Translator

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
                if not self.inbox.is_new(identity):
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
        standing = updates.standing(user, self.topics.settings.access)
        if not in_group or message.sender_chat or standing is Standing.STRANGER:
            log.info("message ignored", user=user and user.id, chat=message.chat.id)
            return
        place = self.topics.place_of(topic)
        inbound = updates.read(
            message, identity, place or GENERAL, standing is Standing.LISTED, bot
        )
        if inbound and place is None:
            self._hint(topic)
        elif inbound:
            self.inbox.accept(inbound)

    def _tap(self, query: CallbackQuery) -> None:
        message, toast = query.message, ""
        chat = message.chat.id if message else None
        standing = updates.standing(query.from_user, self.topics.settings.access)
        if chat != self.topics.chat or standing is Standing.STRANGER:
            log.info("tap ignored", user=query.from_user.id, chat=chat)
        else:
            topic = updates.topic_of(message) if isinstance(message, Message) else 0
            place = self.topics.place_of(topic) or GENERAL
            listed = standing is Standing.LISTED
            tap = Tap(CHANNEL, place, str(query.from_user.id), query.data or "", listed)
            toast = self.inbox.redactor(self.inbox.receiver.tap(tap))
        self.db.after_commit(lambda: self.inbox.tasks.spawn(self._answer(query.id, toast)))

    async def _answer(self, query: str, toast: str) -> None:
        with suppress(Failure):  # most likely too old. The tap has counted all the same.
            await self.api.answer_tap(query, toast)

    def _follow_move(self, message: Message) -> None:
        if message.migrate_to_chat_id and message.chat.id == self.topics.chat:
            self.topics.move(message.migrate_to_chat_id)
        elif message.migrate_from_chat_id == self.topics.chat:
            self.topics.move(message.chat.id)

    def _hint(self, topic: int) -> None:
        key, store = f"/hint/{topic}", Store(self.db)
        if not store.waiting(key) and not store.shown(key, self.topics.chat):
            hint = self.text("telegram.no_agent", topic=topic)
            self.inbox.post(channel.Message(bare_topic(topic), hint, key=key))


def _identity(update: Update, bot: int) -> str:
    """The update id alone is not enough: it starts afresh after a week of silence."""
    detail = update.callback_query.id if update.callback_query else ""
    if message := update.message:
        detail = f"{message.message_id}:{message.date.timestamp():.0f}"
    return f"{CHANNEL}:{bot}:{update.update_id}:{detail}"
