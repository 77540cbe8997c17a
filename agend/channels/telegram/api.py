"""The Bot API calls that AgEnD makes. Each raises only `ApiError`, which never holds the token."""

import logging
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from typing import Any, BinaryIO

import httpx
from telegram import (
    Bot,
    ForceReply,
    InlineKeyboardMarkup,
    InputFile,
    LinkPreviewOptions,
    MessageEntity,
    error,
)
from telegram.request import HTTPXRequest

from adapters.redaction.redactor import Redactor
from agend.config import GENERAL_TOPIC
from agend.services.transport import transport_to

CALL_SECONDS = 15  # generous, because a send that times out may be shown twice
TRANSFER_SECONDS = 120
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class ApiProblem(Enum):
    TOKEN = auto()
    FLOOD = auto()  # `number` is the seconds to wait
    MIGRATED = auto()  # `number` is the group's new id
    UNREACHABLE = auto()  # the call never left
    UNCERTAIN = auto()  # a 5xx, a time-out or a cut: it may have taken effect
    WEBHOOK = auto()
    SECOND_POLLER = auto()
    SHUT_OUT = auto()  # nothing can be written to this chat
    TOPIC_GONE = auto()
    TOPIC_CLOSED = auto()
    MESSAGE_GONE = auto()
    NOT_MODIFIED = auto()
    TOO_BIG = auto()
    REFUSED = auto()  # something about this one request


_BAD_REQUESTS = {
    ApiProblem.NOT_MODIFIED: "message is not modified",
    ApiProblem.MESSAGE_GONE: r"message to \w+ not found|message can't be edited|message_id_invalid",
    ApiProblem.TOPIC_GONE: "message thread not found|topic_deleted|topic_id_invalid",
    ApiProblem.TOPIC_CLOSED: "topic_closed",
    ApiProblem.TOO_BIG: "file is too big",
    ApiProblem.SHUT_OUT: "chat not found|rights to send (text|a message)|need administrator rights"
    "|chat_write_forbidden|chat_restricted|peer_id_invalid|channel_private|was deactivated",
}


class ApiError(Exception):
    def __init__(self, problem: ApiProblem, reason: str, number: int = 0) -> None:
        super().__init__(reason)
        self.problem, self.reason, self.number = problem, reason, number


@dataclass(frozen=True, slots=True)
class MessageBody:
    """A message's text, or its file's caption, as the API takes it."""

    text: str
    entities: Sequence[MessageEntity] | None
    keyboard: InlineKeyboardMarkup | None


@dataclass(frozen=True, slots=True)
class BotIdentity:
    id: int
    name: str
    has_topics: bool = False  # in private chats


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    content: BinaryIO
    photo: bool


class Api:
    def __init__(
        self, token: str, root: str, redactor: Redactor, variables: Mapping[str, str]
    ) -> None:
        redactor.add([token, token.partition(":")[2]])  # addresses spell the colon as %3A
        _quieten_libraries()
        self._redactor = redactor
        self._request = HTTPXRequest(
            read_timeout=CALL_SECONDS,
            write_timeout=CALL_SECONDS,
            connect_timeout=CALL_SECONDS,
            media_write_timeout=TRANSFER_SECONDS,
            httpx_kwargs={"transport": transport_to(root, variables)},
        )
        self._bot = Bot(
            token,
            base_url=f"{root.rstrip('/')}/bot",
            base_file_url=f"{root.rstrip('/')}/file/bot",
            request=self._request,
            get_updates_request=self._request,
        )

    async def close(self) -> None:
        await self._request.shutdown()

    async def identify(self) -> BotIdentity:
        with self._failures():
            me = await self._bot.get_me()
        return BotIdentity(me.id, me.username or "", bool(me.has_topics_enabled))

    async def poll(self, offset: int | None, seconds: int) -> list[dict[str, Any]]:
        """Unparsed, so that one update that the library cannot read does not spoil its batch."""
        asked = {
            "offset": offset,
            "timeout": seconds,
            "allowed_updates": ["message", "callback_query"],
        }
        with self._failures():
            wait = seconds + CALL_SECONDS
            return list(await self._bot.do_api_request("getUpdates", asked, read_timeout=wait))

    async def delete_webhook(self) -> None:
        with self._failures():
            await self._bot.delete_webhook()

    async def set_menu(self, menu: Sequence[tuple[str, str]]) -> None:
        with self._failures():
            await self._bot.set_my_commands(menu)

    async def answer_tap(self, query: str, toast: str) -> None:
        with self._failures():
            await self._bot.answer_callback_query(query, toast or None)

    async def download(self, file_id: str) -> bytes:
        with self._failures():
            file = await self._bot.get_file(file_id)
            try:
                return await self._request.retrieve(file.file_path or "", TRANSFER_SECONDS)
            except error.InvalidToken as missing:  # the library's name for any 404
                raise error.BadRequest("file not found") from missing

    async def send(
        self,
        chat: int,
        topic: int,
        body: MessageBody,
        file: Upload | None,
        *,
        buzz: bool,
        asks_for_text: bool,
    ) -> int:
        """Returns the message's id."""
        options: dict[str, Any] = {
            "message_thread_id": None if topic == GENERAL_TOPIC else topic,
            "disable_notification": not buzz,
            "reply_markup": body.keyboard or (ForceReply() if asks_for_text else None),
        }
        with self._failures():
            if file:
                upload = self._bot.send_photo if file.photo else self._bot.send_document
                # Read and sent piece by piece: 50 MB at once would stall the event loop.
                stream = InputFile(file.content, file.name, read_file_handle=False)
                options |= {"caption_entities": body.entities, "read_timeout": TRANSFER_SECONDS}
                sent = await upload(chat, stream, body.text or None, **options)
            else:
                options |= {"entities": body.entities, "link_preview_options": _NO_PREVIEW}
                sent = await self._bot.send_message(chat, body.text, **options)
        return sent.message_id

    async def edit(self, chat: int, message: int, body: MessageBody, *, is_caption: bool) -> None:
        text, entities, keyboard = body.text, body.entities, body.keyboard
        with self._failures(harmless=ApiProblem.NOT_MODIFIED):
            if is_caption:
                await self._bot.edit_message_caption(
                    chat, message, caption=text, caption_entities=entities, reply_markup=keyboard
                )
            else:
                await self._bot.edit_message_text(
                    text,
                    chat,
                    message,
                    entities=entities,
                    reply_markup=keyboard,
                    link_preview_options=_NO_PREVIEW,
                )

    async def draft(self, chat: int, topic: int, number: int, body: MessageBody) -> None:
        thread = None if topic == GENERAL_TOPIC else topic
        with self._failures():
            await self._bot.send_message_draft(
                chat, number, body.text, thread, entities=body.entities
            )

    async def pin(self, chat: int, message: int) -> None:
        with self._failures():
            await self._bot.pin_chat_message(chat, message, disable_notification=True)

    async def unpin(self, chat: int, message: int) -> None:
        with self._failures():
            await self._bot.unpin_chat_message(chat, message)

    async def create_topic(self, chat: int, title: str) -> int:
        with self._failures():
            return (await self._bot.create_forum_topic(chat, title)).message_thread_id

    async def close_topic(self, chat: int, topic: int) -> None:
        with self._failures():
            await self._bot.close_forum_topic(chat, topic)

    @contextmanager
    def _failures(self, harmless: ApiProblem | None = None) -> Iterator[None]:
        try:
            yield
        except error.TelegramError as cause:
            problem, number = diagnose(cause)
            if problem is not harmless:
                reason = self._redactor(cause.message).lower()[:200]
                raise ApiError(problem, reason, number) from None


def diagnose(cause: error.TelegramError) -> tuple[ApiProblem, int]:
    """The problem, and its `number`."""
    reason = cause.message.lower()
    match cause:
        case error.InvalidToken():
            return ApiProblem.TOKEN, 0
        case error.RetryAfter(retry_after=wait):
            seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
            return ApiProblem.FLOOD, int(seconds)
        case error.ChatMigrated():
            return ApiProblem.MIGRATED, cause.new_chat_id
        case error.Conflict():
            return ApiProblem.WEBHOOK if "webhook" in reason else ApiProblem.SECOND_POLLER, 0
        case error.Forbidden():
            return ApiProblem.SHUT_OUT, 0
        case error.BadRequest():
            found = (problem for problem, text in _BAD_REQUESTS.items() if re.search(text, reason))
            return next(found, ApiProblem.REFUSED), 0
    if "entity too large" in reason:
        return ApiProblem.TOO_BIG, 0
    if "too many requests" in reason:  # a 429 that names no wait
        return ApiProblem.FLOOD, CALL_SECONDS
    unsent = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
    never_left = isinstance(cause.__cause__, unsent)
    return ApiProblem.UNREACHABLE if never_left else ApiProblem.UNCERTAIN, 0


def _quieten_libraries() -> None:
    for name in ("httpx", "httpcore", "telegram"):  # below WARNING they log the token
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", r"Please use 'Bot\.getUpdates'")
    warnings.filterwarnings("ignore", r".*`retry_after` will be of type")
