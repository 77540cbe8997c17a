"""The Telegram calls of `agend init` and `agend doctor`, which block and speak plain English."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

from telegram import Bot, ChatMember, ChatMemberAdministrator, Message, Update, error
from telegram.request import HTTPXRequest

from agend.channels.telegram.api import ApiProblem, diagnose
from agend.errors import UserError
from agend.services.transport import transport_to

POLL_SECONDS = 20
READ_TIMEOUT_SECONDS = 15
ATTEMPTS = 3
RETRY_SECONDS = 0.5
MAX_FLOOD_WAIT_SECONDS = 70  # the group's allowance is counted by the minute

T = TypeVar("T")

_TOKEN = re.compile(r"[0-9]+:[A-Za-z0-9_-]+")
_GET_A_TOKEN = "Send /mybots to @BotFather, choose the bot, and tap API Token."
_TOPIC_PROBLEMS = {ApiProblem.TOPIC_GONE: "deleted", ApiProblem.TOPIC_CLOSED: "closed"}


class TelegramProblem(UserError):
    """Never holds the token, which python-telegram-bot's own errors may."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.fix = cause, fix


class BadToken(TelegramProblem):
    pass


@dataclass(frozen=True, slots=True)
class Group:
    id: int  # not the one asked for, if turning on topics has upgraded the group
    title: str = ""
    has_bot: bool = False
    is_forum: bool = False
    is_admin: bool = False
    can_manage_topics: bool = False
    can_pin: bool = False


@dataclass(frozen=True, slots=True)
class Heard:
    text: str
    chat_id: int
    user_id: int | None  # None for an anonymous admin or a channel
    user_name: str


class SetupBot:
    """Entering it checks the token. Every method raises `TelegramProblem`."""

    def __init__(self, token: str, api_root: str, variables: Mapping[str, str]) -> None:
        if not _TOKEN.fullmatch(token):
            raise BadToken("That is not a bot token, which reads 123456789:AbC….", _GET_A_TOKEN)
        try:
            transport = transport_to(api_root, variables)
        except UserError as cause:
            raise TelegramProblem(str(cause), "Correct it in .env, or in your shell.") from None
        self._token = token
        self._runner = asyncio.Runner()
        self._request = HTTPXRequest(
            read_timeout=READ_TIMEOUT_SECONDS, httpx_kwargs={"transport": transport}
        )
        self._bot = Bot(
            token, f"{api_root}/bot", request=self._request, get_updates_request=self._request
        )
        self._offset: int | None = None

    def __enter__(self) -> Self:
        try:
            me = self._call(self._bot.get_me)
        except BaseException:
            self.__exit__()
            raise
        self.id, self.username = me.id, me.username or ""
        self.has_private_topics = bool(me.has_topics_enabled)
        self.has_privacy_mode = not me.can_read_all_group_messages
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._request.shutdown())

    def has_webhook(self) -> bool:
        return bool(self._call(self._bot.get_webhook_info).url)

    def delete_webhook(self) -> None:
        self._call(self._bot.delete_webhook)

    def group(self, group_id: int) -> Group:
        return self._call(lambda: self._group(group_id))

    def knows(self, user: int) -> bool:
        """Whether they have begun a private chat with it. A bot cannot write first."""
        return self._call(lambda: self._knows(user))

    def listen(self, seconds: float) -> Iterator[Heard]:
        """Takes messages from whoever else polls this bot, so never use it while a fleet runs."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for update in self._call(lambda: self._updates(POLL_SECONDS)):
                self._offset = update.update_id + 1
                if update.message:
                    yield _heard(update.message)

    def acknowledge(self) -> None:
        """Keep what `listen` has yielded from being delivered again, to the fleet."""
        self._call(lambda: self._updates(0))

    def topic_problem(self, group_id: int, topic_id: int) -> str | None:
        """Posts a silent message and deletes it: no method lists topics or reads one."""
        message = self._call(lambda: self._post(group_id, topic_id))
        if isinstance(message, str):
            return message
        self._call(lambda: self._bot.delete_message(group_id, message.message_id))
        return None

    async def _group(self, group_id: int) -> Group:
        try:
            chat = await self._bot.get_chat(group_id)
            member = await self._bot.get_chat_member(group_id, self.id)
        except error.ChatMigrated as moved:
            return await self._group(moved.new_chat_id)
        except (error.BadRequest, error.Forbidden):
            return Group(group_id)
        admin = member if isinstance(member, ChatMemberAdministrator) else None
        return Group(
            group_id,
            chat.title or "",
            has_bot=member.status not in (ChatMember.LEFT, ChatMember.BANNED),
            is_forum=bool(chat.is_forum),
            is_admin=admin is not None,
            can_manage_topics=bool(admin and admin.can_manage_topics),
            can_pin=bool(admin and admin.can_pin_messages),
        )

    async def _knows(self, user: int) -> bool:
        try:
            await self._bot.get_chat(user)
        except (error.BadRequest, error.Forbidden):
            return False
        return True

    def _updates(self, wait: int) -> Awaitable[tuple[Update, ...]]:
        return self._bot.get_updates(
            self._offset, timeout=wait, allowed_updates=[Update.MESSAGE, Update.CALLBACK_QUERY]
        )

    async def _post(self, group_id: int, topic_id: int) -> Message | str:
        try:
            return await self._bot.send_message(
                group_id, "🩺", message_thread_id=topic_id, disable_notification=True
            )
        except error.BadRequest as cause:
            if problem := _TOPIC_PROBLEMS.get(diagnose(cause)[0]):
                return problem
            raise

    def _call(self, request: Callable[[], Awaitable[T]]) -> T:
        try:
            return self._runner.run(self._attempt(request, ATTEMPTS))
        except error.InvalidToken:
            raise BadToken("Telegram does not know that token.", _GET_A_TOKEN) from None
        except error.Conflict:
            raise TelegramProblem(
                "Another program is reading this bot's messages.", "Stop it, or make a new bot."
            ) from None
        except error.TelegramError as cause:
            detail = cause.message.replace(self._token, "[redacted]")
            raise TelegramProblem(
                f"The call to Telegram failed ({detail}).",
                "Check the connection and any proxy, and try again.",
            ) from None

    async def _attempt(self, request: Callable[[], Awaitable[T]], attempts: int) -> T:
        try:
            return await request()
        except (error.InvalidToken, error.BadRequest, error.Forbidden):
            raise
        except error.TelegramError as cause:
            wait = diagnose(cause)[1] if isinstance(cause, error.RetryAfter) else RETRY_SECONDS
            if attempts == 1 or wait > MAX_FLOOD_WAIT_SECONDS:
                raise
        await asyncio.sleep(wait)
        return await self._attempt(request, attempts - 1)


def _heard(message: Message) -> Heard:
    user = None if message.sender_chat else message.from_user
    return Heard(
        message.text or "",
        message.chat_id,
        user_id=user.id if user else None,
        user_name=user.full_name if user else "",
    )
