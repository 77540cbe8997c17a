"""The Bot API calls that AgEnD makes. Each raises only `Failure`, which never holds the token."""

import logging
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from enum import Enum, auto
from typing import Any

import httpx
from telegram import (
    Bot,
    ForceReply,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    MessageEntity,
    error,
)
from telegram.request import HTTPXRequest

from adapters.redaction.redactor import Redactor
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.styled import Styled, encodable, shorten, units
from agend.channels.telegram.transport import transport_to
from agend.config import GENERAL_TOPIC

MAX_TOAST_UNITS = 200
MAX_COMMAND_DESCRIPTION_UNITS = 256
CALL_SECONDS = 15  # generous, because a send that times out may be shown twice
TRANSFER_SECONDS = 120
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class Problem(Enum):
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
    Problem.NOT_MODIFIED: "message is not modified",
    Problem.MESSAGE_GONE: r"message to \w+ not found|message can't be edited|message_id_invalid",
    Problem.TOPIC_GONE: "message thread not found|topic_deleted|topic_id_invalid",
    Problem.TOPIC_CLOSED: "topic_closed",
    Problem.TOO_BIG: "file is too big",
    Problem.SHUT_OUT: "chat not found|rights to send (text|a message)|need administrator rights"
    "|chat_write_forbidden|chat_restricted|peer_id_invalid|channel_private|was deactivated",
}


class Failure(Exception):
    def __init__(self, problem: Problem, reason: str, number: int = 0) -> None:
        super().__init__(reason)
        self.problem, self.reason, self.number = problem, reason, number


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

    async def identify(self) -> tuple[int, str]:
        """The bot's id and user name."""
        with self._failures():
            me = await self._bot.get_me()
        return me.id, me.username or ""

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
        commands = [(name, shorten(about, MAX_COMMAND_DESCRIPTION_UNITS)) for name, about in menu]
        with self._failures():
            await self._bot.set_my_commands(commands)

    async def answer_tap(self, query: str, toast: str) -> None:
        with self._failures():
            await self._bot.answer_callback_query(query, shorten(toast, MAX_TOAST_UNITS) or None)

    async def download(self, file_id: str) -> bytes:
        with self._failures():
            file = await self._bot.get_file(file_id)
            try:
                return await self._request.retrieve(file.file_path or "", TRANSFER_SECONDS)
            except error.InvalidToken as missing:  # the library's name for any 404
                raise error.BadRequest("file not found") from missing

    async def send(self, chat: int, topic: int, part: Part, data: bytes = b"") -> int:
        """Returns the message's id. `data` is the content of the part's file."""
        text, entities = part.body.text, _entities(part.body)
        options: dict[str, Any] = {
            "message_thread_id": None if topic == GENERAL_TOPIC else topic,
            "disable_notification": not part.buzz,
            "reply_markup": _keyboard(part) or (ForceReply() if part.asks_for_text else None),
        }
        with self._failures():
            if part.file:
                upload = self._bot.send_photo if part.file.photo else self._bot.send_document
                options |= {"filename": part.file.name, "read_timeout": TRANSFER_SECONDS}
                sent = await upload(chat, data, text or None, caption_entities=entities, **options)
            else:
                options |= {"entities": entities, "link_preview_options": _NO_PREVIEW}
                sent = await self._bot.send_message(chat, text, **options)
        return sent.message_id

    async def edit(self, chat: int, message: int, part: Part) -> None:
        text, entities, keyboard = part.body.text, _entities(part.body), _keyboard(part)
        with self._failures(harmless=Problem.NOT_MODIFIED):
            if part.file:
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

    async def pin(self, chat: int, message: int) -> None:
        with self._failures():
            await self._bot.pin_chat_message(chat, message, disable_notification=True)

    async def unpin(self, chat: int, message: int) -> None:
        with self._failures():
            await self._bot.unpin_chat_message(chat, message)

    async def create_topic(self, chat: int, title: str) -> int:
        with self._failures():
            return (await self._bot.create_forum_topic(chat, title)).message_thread_id

    @contextmanager
    def _failures(self, harmless: Problem | None = None) -> Iterator[None]:
        try:
            yield
        except error.TelegramError as cause:
            problem, number = _diagnose(cause)
            if problem is not harmless:
                reason = self._redactor(cause.message).lower()[:200]
                raise Failure(problem, reason, number) from None


def _diagnose(cause: error.TelegramError) -> tuple[Problem, int]:
    reason = cause.message.lower()
    match cause:
        case error.InvalidToken():
            return Problem.TOKEN, 0
        case error.RetryAfter(retry_after=wait):
            return Problem.FLOOD, int(wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case error.ChatMigrated():
            return Problem.MIGRATED, cause.new_chat_id
        case error.Conflict():
            return Problem.WEBHOOK if "webhook" in reason else Problem.SECOND_POLLER, 0
        case error.Forbidden():
            return Problem.SHUT_OUT, 0
        case error.BadRequest():
            found = (problem for problem, text in _BAD_REQUESTS.items() if re.search(text, reason))
            return next(found, Problem.REFUSED), 0
    if "entity too large" in reason:
        return Problem.TOO_BIG, 0
    if "too many requests" in reason:  # a 429 that names no wait
        return Problem.FLOOD, CALL_SECONDS
    unsent = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
    return Problem.UNREACHABLE if isinstance(cause.__cause__, unsent) else Problem.UNCERTAIN, 0


def _entities(body: Styled) -> list[MessageEntity] | None:
    return [
        MessageEntity(
            span.style,
            units(body.text[: span.start]),
            units(body.text[span.start : span.end]),
            url=span.detail if span.style == "text_link" else None,
            language=span.detail or None if span.style == "pre" else None,
        )
        for span in body.spans
    ] or None


def _keyboard(part: Part) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(encodable(b.label), callback_data=b.token) for b in row]
        for row in part.buttons
        if row
    ]
    return InlineKeyboardMarkup(rows) if rows else None


def _quieten_libraries() -> None:
    for name in ("httpx", "httpcore", "telegram"):  # below WARNING they log the token
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", r"Please use 'Bot\.getUpdates'")
    warnings.filterwarnings("ignore", r".*`retry_after` will be of type")
