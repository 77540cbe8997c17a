"""What an update means. No I/O."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

from telegram import Message, User

from adapters.session import Json
from agend.channels.telegram.api import BotIdentity
from agend.channels.telegram.inbound import content
from agend.channels.telegram.inbound.content import Attachment
from agend.channels.telegram.outbound.parts import MAX_TEXT_UNITS
from agend.channels.telegram.outbound.styled import encodable, units
from agend.config.models import ANONYMOUS_ADMIN, GENERAL_TOPIC
from agend.messaging.address import Thread
from agend.messaging.parsing import addressee, split_command
from agend.stored import Codec
from agend.wording import clip

PASTE_UNITS = 3800  # clients split a long paste somewhere between here and the limit
SENT_TOGETHER_SECONDS = 2
NAME_CHARS = 40


@dataclass(frozen=True, slots=True)
class InboundMessage:
    """One message from someone who may talk, as it is stored until the fleet has it."""

    identity: str
    message_id: int
    date: int
    topic: int
    thread: Thread
    user: str
    text: str
    chat_key: str = ""
    links: str = ""  # addresses that the text hides behind labels
    forwarded: bool = False
    author: str = ""  # of a forward
    quoted: str = ""
    answers: int | None = None  # the id of the bot's message that it replies to
    album: str | None = None
    attachments: tuple[Attachment, ...] = ()
    unreadable: str = ""  # the kind of content in it that an agent cannot be given

    @property
    def command(self) -> str | None:
        found = None if self.forwarded else split_command(self.text)
        return found[0] if found else None

    @property
    def may_continue(self) -> bool:
        return self.forwarded or self.album is not None or units(self.text) >= PASTE_UNITS

    def dump(self) -> str:
        fields = _CODEC.encode(self)
        fields["place"] = fields.pop("thread")
        return json.dumps(fields)

    @staticmethod
    def load(stored: str) -> "InboundMessage":
        fields = json.loads(stored)
        if only := fields.get("attachment"):  # as release 0.1.0 stored it
            fields["attachments"] = [only]
        return _CODEC.decode(fields | {"thread": fields["place"]})


_CODEC = Codec[InboundMessage]()


def is_somebody(user: User | None) -> TypeGuard[User]:
    return user is not None and not user.is_bot and str(user.id) != ANONYMOUS_ADMIN


def name_of(user: User) -> str:
    """Without what could break a line or turn the text around."""
    shown = "".join(one if one.isprintable() else " " for one in user.full_name)
    return clip(shown, NAME_CHARS)


def topic_of(message: Message) -> int:
    """A reply in General also carries a thread id, which is no topic."""
    return (message.is_topic_message and message.message_thread_id) or GENERAL_TOPIC


def addressed_to(bot_name: str, text: str) -> str | None:
    """The text without `@bot_name` after its command, or None if it is for another bot."""
    if not (bot := addressee(text)):
        return text
    return text.replace(f"@{bot}", "", 1) if bot.lower() == bot_name.lower() else None


def read(
    message: Message, identity: str, thread: Thread, bot: BotIdentity
) -> InboundMessage | None:
    """None for a service message, or a command to another bot."""
    fields, forwarded = message.to_dict(), message.forward_origin is not None
    written, attachments = content.words(message), content.attachments(fields)
    text = written if forwarded else addressed_to(bot.name, written)
    if text is None or not message.from_user:
        return None
    if not (text or attachments) and content.is_service(fields):
        return None
    reply = message.reply_to_message
    if reply and message.is_topic_message and reply.message_id == message.message_thread_id:
        reply = None  # every message in a topic seems to reply to the topic's creation
    command = split_command(text)
    if not command or command[1]:  # a bare /cancel must not wait for a download
        replied_to = fields["reply_to_message"] if reply else fields.get("external_reply", {})
        attachments += content.attachments(replied_to, quoted=True)
    return InboundMessage(
        identity=identity,
        message_id=message.message_id,
        date=int(message.date.timestamp()),
        topic=topic_of(message),
        thread=thread,
        user=str(message.from_user.id),
        text=text,
        links=content.hidden_links(message),
        forwarded=forwarded,
        author=_author(fields.get("forward_origin", {})),
        quoted=encodable(message.quote.text) if message.quote else _quote(reply),
        answers=reply.message_id if reply and _sender(reply) == bot.id else None,
        album=message.media_group_id,
        attachments=tuple(attachments),
        unreadable=content.unreadable(fields) or ("" if text or attachments else content.OTHER),
    )


def continues(pieces: Sequence[InboundMessage], later: InboundMessage) -> bool:
    """Whether the same person's next message is more of one album, paste or set of forwards."""
    first, last = pieces[0], pieces[-1]
    if last.album and later.album == last.album:
        return True
    if later.date - last.date > SENT_TOGETHER_SECONDS:
        return False
    if later.forwarded:  # a command, or an answer to a question, would have no use for it
        return not (first.command or first.answers)
    if last.forwarded:  # a comment may come last, unless one came first
        return first.forwarded and not (later.command or later.answers)
    has_file = any(not attachment.quoted for attachment in later.attachments)
    return not last.album and last.may_continue and not (has_file or later.unreadable)


def joined(pieces: Sequence[InboundMessage]) -> str:
    """Telegram trims the line break at which a client split, unless the cut was a hard one."""
    text = ""
    separator = ""
    for piece in pieces:
        if piece.text:
            text += separator + piece.text
            separator = "" if units(piece.text) >= MAX_TEXT_UNITS else "\n"
    return "\n".join(filter(None, [text, *(piece.links for piece in pieces)]))


def _quote(reply: Message | None) -> str:
    if reply is None:
        return ""
    kind = content.unreadable(reply.to_dict())
    unseen = f"[A {kind} that cannot be shown]" if kind in content.UNREADABLE else ""
    return "\n".join(filter(None, [content.words(reply), content.hidden_links(reply), unseen]))


def _sender(message: Message) -> int | None:
    return message.from_user.id if message.from_user else None


def _author(origin: Json) -> str:
    who = origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat") or origin
    names = (who.get(key) for key in ("title", "first_name", "last_name", "sender_user_name"))
    return encodable(" ".join(filter(None, names)))
