"""What is in a message: its words, its files, and whatever an agent cannot be given."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from telegram import Message, MessageEntity

from adapters.session import Json
from agend.channels.telegram.inbound import rich
from agend.channels.telegram.outbound.styled import encodable

UNREADABLE = ("sticker", "poll", "location", "contact", "checklist", "story", "dice")
OTHER = "other"
_BLOCKS = (MessageEntity.PRE, MessageEntity.BLOCKQUOTE, MessageEntity.EXPANDABLE_BLOCKQUOTE)
# A service message is named for what happened, so this fits most that Telegram has yet to add.
_SERVICE = re.compile(
    r"(?!is_|has_)\w+(ed|hidden|_left|_set|_done|_sent|_paid|_payment|_data)"
    r"|(new|left|delete)_chat_\w+|migrate_\w+|pinned_message|connected_website|(unique_)?gift"
)


class Medium(StrEnum):
    PHOTO = "photo"
    VOICE = "voice"
    FILE = "file"


_FILES = {  # by field, the best first: an animation is a document too
    "photo": (Medium.PHOTO, "photo.jpg"),
    "voice": (Medium.VOICE, "voice.ogg"),
    "voice_note": (Medium.VOICE, "voice.ogg"),
    "document": (Medium.FILE, "file"),
    "audio": (Medium.FILE, "audio.mp3"),
    "video": (Medium.FILE, "video.mp4"),
    "video_note": (Medium.FILE, "video.mp4"),
    "animation": (Medium.FILE, "animation.mp4"),
}


@dataclass(frozen=True, slots=True)
class Attachment:
    medium: str
    file_id: str
    name: str
    size: int
    quoted: bool = False  # it belongs to the message that was replied to


def is_service(message: Json) -> bool:
    """Whether it tells of something that happened in the chat, such as a pin or a new member."""
    return any(_SERVICE.fullmatch(field) for field, value in message.items() if value is not False)


def words(message: Message) -> str:
    """With code blocks and quotations marked again, so that a paste does not pass for a request."""
    if blocks := _rich_blocks(message.api_kwargs.get("rich_message")):
        return encodable(rich.markdown(blocks) or message.text or "")
    rest = (message.text or message.caption or "").encode("utf-16-le", "surrogatepass")
    pieces: list[str] = []
    entities = (*message.entities, *message.caption_entities)
    for block in sorted((e for e in entities if e.type in _BLOCKS), key=lambda e: -e.offset):
        start, end = 2 * block.offset, 2 * (block.offset + block.length)
        if end <= len(rest):  # else it holds a block that is already marked
            pieces[:0] = [_marked(block, _decoded(rest[start:end])), _decoded(rest[end:])]
            rest = rest[:start]
    return encodable("".join([_decoded(rest), *pieces]))


def hidden_links(message: Message) -> str:
    """The addresses that its text hides behind labels."""
    entities = (*message.entities, *message.caption_entities)
    shown = message.text or message.caption or ""
    return encodable("\n".join(e.url for e in entities if e.url and e.url not in shown))


def attachments(message: Json, *, quoted: bool = False) -> list[Attachment]:
    holders = (message, *rich.walk(_rich_blocks(message.get("rich_message"))))
    return list(filter(None, (_attachment(holder, quoted) for holder in holders)))


def unreadable(message: Json) -> str:
    """The kind of content that would be lost, if there is any."""
    if kind := next((kind for kind in UNREADABLE if kind in message), None):
        return kind
    if blocks := _rich_blocks(message.get("rich_message")):
        return OTHER if any(map(_is_lost, _leaves(blocks))) else ""
    return "" if "text" in message or attachments(message) else OTHER


def _rich_blocks(rich_message: Json | None) -> list[Json]:
    return list(rich_message.get("blocks", [])) if rich_message else []


def _leaves(blocks: list[Json]) -> Iterable[Json]:
    return (block for block in rich.walk(blocks) if not block.keys() & {"blocks", "items"})


def _is_lost(block: Json) -> bool:
    is_understood = "text" in block or block.get("type") == "anchor" or _attachment(block, False)
    return not (is_understood or rich.markdown([block | {"caption": None}]))


def _attachment(holder: Json, quoted: bool) -> Attachment | None:
    for field, (medium, usual_name) in _FILES.items():
        if file := holder.get(field):
            if field == "photo":
                file = max(file, key=lambda size: size["width"])
            name = encodable(file.get("file_name") or usual_name)
            return Attachment(medium, file["file_id"], name, file.get("file_size", 0), quoted)
    return None


def _marked(block: MessageEntity, text: str) -> str:
    is_code = block.type == MessageEntity.PRE
    return f"\n{rich.fenced(text, block.language) if is_code else rich.quotation(text)}\n"


def _decoded(data: bytes) -> str:
    return data.decode("utf-16-le", "surrogatepass")
