"""A part is what one write shows: a text message, or a file with its caption."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from agend.channels.telegram.outbound.styled import NOTHING, Span, Styled
from agend.fleet.channel import Button, Keyboard

MAX_TEXT_UNITS = 4096
MAX_CAPTION_UNITS = 1024


@dataclass(frozen=True, slots=True)
class File:
    name: str
    copy: str = ""  # its name in the spool, or
    content: str = ""  # its text
    photo: bool = False


@dataclass(frozen=True, slots=True)
class Part:
    body: Styled = NOTHING
    file: File | None = None
    buttons: Keyboard = ()
    buzz: bool = False
    asks_for_text: bool = False
    last_resort: bool = False  # if Telegram refuses this too, there is nothing left to try

    @property
    def limit(self) -> int:
        return MAX_CAPTION_UNITS if self.file else MAX_TEXT_UNITS

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        body, file, buttons = fields["body"], fields["file"], fields["buttons"]
        nested: dict[str, Any] = {
            "body": Styled(body["text"], tuple(Span(**span) for span in body["spans"])),
            "file": File(**file) if file else None,
            "buttons": tuple(tuple(Button(**button) for button in row) for row in buttons),
        }
        return cls(**(fields | nested))
