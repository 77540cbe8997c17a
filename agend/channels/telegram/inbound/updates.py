"""What an update means, and who may be heard. No I/O."""

import json
import re
from dataclasses import asdict, dataclass
from enum import Enum, StrEnum, auto
from textwrap import indent
from typing import Self

from telegram import Message, MessageEntity, User

from agend.channels.telegram.outbound.styled import encodable, units
from agend.config import GENERAL_TOPIC, Access

ANONYMOUS_ADMIN = 1087968824
PASTE_UNITS = 3800  # clients split a long paste somewhere between here and the limit
FULL_MESSAGE_UNITS = 4096
SAME_PASTE_SECONDS = 2
_BLOCKS = (MessageEntity.PRE, MessageEntity.BLOCKQUOTE, MessageEntity.EXPANDABLE_BLOCKQUOTE)
_COMMAND = re.compile(r"[/／]([A-Za-z0-9_-]+)(?:@([A-Za-z0-9_]+))?(?![A-Za-z0-9_/.@-])")


class Standing(Enum):
    STRANGER = auto()
    ADMITTED = auto()
    LISTED = auto()


class Medium(StrEnum):
    PHOTO = "photo"
    VOICE = "voice"
    FILE = "file"


@dataclass(frozen=True, slots=True)
class Attachment:
    medium: str
    file_id: str
    name: str
    size: int


@dataclass(frozen=True, slots=True)
class Said:
    """One message from someone who may talk, as it is stored until the fleet has it."""

    identity: str
    message_id: int
    date: int
    topic: int
    place: str
    user: str
    listed: bool
    text: str
    links: str = ""  # addresses that the text hides behind labels
    forwarded: bool = False
    quoted: str = ""
    answers: int | None = None  # the id of the bot's message that it replies to
    album: str | None = None
    attachment: Attachment | None = None

    @property
    def command(self) -> str | None:
        found = None if self.forwarded or self.attachment else _COMMAND.match(self.text)
        return found[1].lower() if found else None

    @property
    def may_continue(self) -> bool:
        return self.album is not None or units(self.text) >= PASTE_UNITS

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, stored: str) -> Self:
        fields = json.loads(stored)
        attachment = fields["attachment"] and Attachment(**fields["attachment"])
        return cls(**(fields | {"attachment": attachment}))


def standing(user: User | None, access: Access) -> Standing:
    if user is None or user.is_bot or user.id == ANONYMOUS_ADMIN:
        return Standing.STRANGER
    if str(user.id) in access.allowed_users:
        return Standing.LISTED
    admitted = access.mode == "open" or str(user.id) in access.paired_users
    return Standing.ADMITTED if admitted else Standing.STRANGER


def topic_of(message: Message) -> int:
    """A reply in General also carries a thread id, which is no topic."""
    return (message.is_topic_message and message.message_thread_id) or GENERAL_TOPIC


def addressed_to(bot_name: str, text: str) -> str | None:
    """The text without `@bot_name` after its command, or None if it is for another bot."""
    found = _COMMAND.match(text)
    if not found or not found[2]:
        return text
    return (
        text[: found.end(1)] + text[found.end() :] if found[2].lower() == bot_name.lower() else None
    )


def read(
    message: Message, identity: str, place: str, listed: bool, bot: tuple[int, str]
) -> Said | None:
    """None when there is nothing in it for an agent."""
    forwarded = message.forward_origin is not None
    written = _words(message)
    text = written if forwarded else addressed_to(bot[1], written)
    attachment = _attachment(message)
    if text is None or not (text or attachment) or not message.from_user:
        return None
    reply = message.reply_to_message
    if reply and message.is_topic_message and reply.message_id == message.message_thread_id:
        reply = None  # every message in a topic seems to reply to the topic's creation
    entities = (*message.entities, *message.caption_entities)
    links = (entity.url for entity in entities if entity.type == MessageEntity.TEXT_LINK)
    return Said(
        identity=identity,
        message_id=message.message_id,
        date=int(message.date.timestamp()),
        topic=topic_of(message),
        place=place,
        user=str(message.from_user.id),
        listed=listed,
        text=text,
        links="\n".join(link for link in links if link and link not in text),
        forwarded=forwarded,
        quoted=encodable(message.quote.text) if message.quote else _words(reply) if reply else "",
        answers=reply.message_id if reply and _author(reply) == bot[0] else None,
        album=message.media_group_id,
        attachment=attachment,
    )


def continues(earlier: Said, later: Said) -> bool:
    """Whether two messages are pieces of one album or one paste."""
    if (earlier.user, earlier.forwarded) != (later.user, later.forwarded):
        return False
    if earlier.album:
        return later.album == earlier.album
    soon = later.date - earlier.date <= SAME_PASTE_SECONDS
    return earlier.may_continue and soon and not later.attachment


def joined(pieces: list[Said]) -> str:
    """Telegram trims the line break at which a client split, unless the cut was a hard one."""
    text = ""
    separator = ""
    for piece in pieces:
        if piece.text:
            text += separator + piece.text
            separator = "" if units(piece.text) >= FULL_MESSAGE_UNITS else "\n"
    return "\n".join(filter(None, [text, *(piece.links for piece in pieces)]))


def _words(message: Message) -> str:
    """With code blocks and quotations marked again, so that a paste does not pass for a request."""
    rest = (message.text or message.caption or "").encode("utf-16-le", "surrogatepass")
    pieces: list[str] = []
    entities = (*message.entities, *message.caption_entities)
    for block in sorted((e for e in entities if e.type in _BLOCKS), key=lambda e: -e.offset):
        start, end = 2 * block.offset, 2 * (block.offset + block.length)
        if end <= len(rest):  # else it holds a block that is already marked
            pieces[:0] = [_marked(block, _decoded(rest[start:end])), _decoded(rest[end:])]
            rest = rest[:start]
    return encodable("".join([_decoded(rest), *pieces]))


def _marked(block: MessageEntity, text: str) -> str:
    if block.type == MessageEntity.PRE:
        return f"\n```{block.language or ''}\n{text}\n```\n"
    return "\n" + indent(text, "> ", lambda _: True) + "\n"


def _decoded(data: bytes) -> str:
    return data.decode("utf-16-le", "surrogatepass")


def _author(message: Message) -> int | None:
    return message.from_user.id if message.from_user else None


def _attachment(message: Message) -> Attachment | None:
    choices = (
        (Medium.PHOTO, "photo.jpg", max(message.photo, key=lambda p: p.width, default=None)),
        (Medium.VOICE, "voice.ogg", message.voice),
        (Medium.FILE, "file", message.document),
        (Medium.FILE, "audio.mp3", message.audio),
        (Medium.FILE, "video.mp4", message.video or message.video_note),
    )
    for medium, usual_name, file in choices:
        if file:
            name = encodable(getattr(file, "file_name", None) or usual_name)
            return Attachment(medium, file.file_id, name, file.file_size or 0)
    return None
