"""A part is what one write shows: a text message, or a file with its caption."""

from dataclasses import dataclass

from agend.channels.telegram.outbound.styled import NOTHING, Styled
from agend.messaging.messages import Keyboard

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
    hint: str = ""  # the end of `body`, which goes with the buttons
    buzz: bool = False
    asks_for_text: bool = False
    last_resort: bool = False  # if Telegram refuses this too, there is nothing left to try

    @property
    def limit(self) -> int:
        return MAX_CAPTION_UNITS if self.file else MAX_TEXT_UNITS
