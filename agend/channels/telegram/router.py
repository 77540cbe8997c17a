"""Takes each of a bot's updates to the chat that it belongs to, if its sender may talk there."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from telegram import CallbackQuery, Chat, Message, Update, User

from adapters.tasks import Tasks
from agend.channels.telegram.api import Api, ApiError, BotIdentity
from agend.channels.telegram.chat import TelegramChat
from agend.channels.telegram.destination import CHANNEL, ChatKey
from agend.channels.telegram.inbound import content, updates
from agend.channels.telegram.outbound.styled import clip_plain
from agend.messaging.address import Address
from agend.messaging.channel import Receiver
from agend.messaging.messages import Stranger, Tap
from agend.messaging.people import People, Person, Role
from memory.db import Database

log = structlog.get_logger()

MAX_TOAST_UNITS = 200
REMEMBERED_UPDATES = 1000  # only a bot's last batch, of at most 100, can be delivered again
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
    receiver: Receiver
    people: People
    tasks: Tasks
    channels: Callable[[], list[TelegramChat]]  # this bot's, in fleet.yaml's order
    chat_at: Callable[[ChatKey], TelegramChat]

    def take(self, raw: dict[str, Any], bot: BotIdentity) -> None:
        """Call within a transaction. Raises only when storage fails."""
        if not self._try(raw, bot) and not content.is_service(message := raw.get("message", {})):
            # Emptied, it gets the reply for what cannot be read.
            envelope = {field: message[field] for field in _ENVELOPE if field in message}
            self._try({"update_id": raw.get("update_id"), "message": envelope or None}, bot)

    def _try(self, raw: dict[str, Any], bot: BotIdentity) -> bool:
        try:
            update = Update.de_json(raw)
            with self.db.transaction():
                identity = _identity(update, bot.id)
                if not self._is_new(identity):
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

    def _is_new(self, identity: str) -> bool:
        """Notes the update as seen."""
        sql = "INSERT OR IGNORE INTO telegram_updates VALUES (NULL, ?, NULL)"
        row = self.db.insert(sql, identity)
        self.db.execute(
            "DELETE FROM telegram_updates WHERE id <= ? AND said IS NULL", row - REMEMBERED_UPDATES
        )
        return bool(row)

    def _message(self, message: Message, identity: str, bot: BotIdentity) -> None:
        user, chat = message.from_user, self._find_chat(message.chat)
        if chat and (message.forum_topic_reopened or (user and user.id == bot.id)):
            chat.note_topics(message)
            return
        is_somebody = updates.is_somebody(user) and not message.sender_chat
        if chat and user and is_somebody and (person := self._person(chat, user)):
            if person.role is Role.GUEST:  # so that /people can list them
                self._meet(message, user, chat)
            chat.receive(message, identity, person, bot)
            return
        log.info("message ignored", user=user and user.id, chat=message.chat.id)
        if user and is_somebody and not content.is_service(message.to_dict()):
            self._meet(message, user, chat)

    def _find_chat(self, chat: Chat) -> TelegramChat | None:
        """A channel's own, else the private chat of someone whom a channel has admitted."""
        channels = self.channels()
        if own := next((one for one in channels if one.topics.chat == chat.id), None):
            return own
        if chat.type != Chat.PRIVATE:
            return None
        for channel in sorted(channels, key=lambda one: not one.topics.is_private):
            person = self.people.find(channel.key.channel_id, str(chat.id))
            if person and person.role > Role.GUEST:  # a guest is one only inside the open group
                return self.chat_at(ChatKey(person.channel_id, person.id))
        return None

    def _person(self, chat: TelegramChat, user: User) -> Person | None:
        if self.people.find(chat.key.channel_id, str(user.id)) is None:
            return None
        self.people.note_name(str(user.id), updates.name_of(user))
        return self.people.find(chat.key.channel_id, str(user.id))

    def _meet(self, message: Message, user: User, chat: TelegramChat | None) -> None:
        in_private = message.chat.type == Chat.PRIVATE
        if in_private:
            pairing = (
                one for one in self.channels() if one.topics.settings.access.mode == "pairing"
            )
            chat = next(pairing, None)
        thread = chat.thread_heard(message) if chat and not in_private else None
        if chat and (thread or in_private):
            via = ChatKey(chat.key.channel_id, str(user.id) if in_private else "")
            address = Address(thread or chat.topics.general, via.via)
            name, handle = updates.name_of(user), f"@{user.username}" if user.username else ""
            self.receiver.meet(
                Stranger(via.channel_id, str(user.id), name, handle, address, in_private)
            )

    def _tap(self, query: CallbackQuery) -> None:
        user, toast = query.from_user, ""
        chat = self._find_chat(query.message.chat) if query.message else None
        person = self._person(chat, user) if chat and updates.is_somebody(user) else None
        if chat and person and not chat.only_directs:
            toast = self.receiver.tap(Tap(chat.key.via, person, query.data or ""))
        else:
            log.info("tap ignored", user=user.id, chat=query.message and query.message.chat.id)
        self.db.after_commit(lambda: self.tasks.spawn(self._answer(query.id, toast)))

    async def _answer(self, query: str, toast: str) -> None:
        with suppress(ApiError):  # most likely too old. The tap has counted all the same.
            await self.api.answer_tap(query, clip_plain(toast, MAX_TOAST_UNITS))

    def _follow_move(self, message: Message) -> None:
        for topics in (channel.topics for channel in self.channels()):
            if message.migrate_to_chat_id and message.chat.id == topics.chat:
                topics.move(message.migrate_to_chat_id)
            elif message.migrate_from_chat_id == topics.chat:
                topics.move(message.chat.id)


def _identity(update: Update, bot: int) -> str:
    """The update id alone is not enough: it starts afresh after a week of silence."""
    detail = update.callback_query.id if update.callback_query else ""
    if message := update.message:
        detail = f"{message.message_id}:{message.date.timestamp():.0f}"
    return f"{CHANNEL}:{bot}:{update.update_id}:{detail}"
