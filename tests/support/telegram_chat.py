"""What the loopback Telegram remembers: messages, topics, calls and faults."""

from dataclasses import dataclass, field

TOKEN = "7000000001:" + "loopback-Token_" * 2 + "0123x"
BOT = 7000000001
BOT_NAME = "agend_test_bot"
GROUP = -1001000000001
SECOND_GROUP = -1001000000002
OWNER = 1001
STRANGER = 6666
ANONYMOUS_ADMIN = 1087968824
GENERAL_TOPIC = 1


@dataclass(frozen=True, slots=True)
class Upload:
    kind: str  # "document" or "photo"
    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Revision:
    at: float  # time.monotonic()
    text: str
    entities: list[dict]
    keyboard: list[list[dict]]


@dataclass(slots=True, eq=False)
class ChatMessage:
    """A live view: `text`, `entities` and `buttons` follow later edits."""

    id: int
    chat: int
    topic: int  # GENERAL_TOPIC for General
    user: int
    history: list[Revision]
    silent: bool = False
    previews: bool = True
    force_reply: bool = False
    pinned: bool = False
    deleted: bool = False
    file: Upload | None = None

    @property
    def at(self):
        return self.history[0].at

    @property
    def text(self):
        return self.history[-1].text

    @property
    def entities(self):
        return self.history[-1].entities

    @property
    def buttons(self):
        """Each label, with its callback data."""
        return {b["text"]: b["callback_data"] for row in self.history[-1].keyboard for b in row}

    def styled(self, kind):
        """The pieces of text under entities of one type."""
        units = self.text.encode("utf-16-le")
        return [
            units[2 * e["offset"] : 2 * (e["offset"] + e["length"])].decode("utf-16-le")
            for e in self.entities
            if e["type"] == kind
        ]

    def __str__(self):
        notes = [name for name in ("silent", "pinned", "deleted") if getattr(self, name)]
        notes += [f"[{label}]" for label in self.buttons]
        notes += [f"file {self.file.name}"] if self.file else []
        notes += [f"edited {len(self.history) - 1}x"] if len(self.history) > 1 else []
        who = "bot" if self.user == BOT else f"user {self.user}"
        return f"#{self.id} {self.chat}/{self.topic} {who}: {self.text[:600]!r} {' '.join(notes)}"


@dataclass(slots=True)
class Topic:
    name: str
    closed: bool = False
    chat: int | None = None  # None is the first group


@dataclass(slots=True)
class Call:
    at: float  # time.monotonic()
    method: str
    params: dict
    status: int = 0  # 0 until answered
    error: str = ""

    @property
    def chat(self):
        return int(self.params.get("chat_id", 0))


@dataclass(slots=True)
class Fault:
    kind: int | str
    method: str | None
    times: float
    retry_after: int
    description: str
    applied: bool
    seconds: float
    chat: int | None


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        super().__init__(description)
        self.status, self.description, self.parameters = status, description, parameters


def bad_request(description, **parameters):
    return Refusal(400, f"Bad Request: {description}", **parameters)


def utf16_length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
