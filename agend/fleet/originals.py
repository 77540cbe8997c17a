"""Work that a button may send later. Its secrets wait in memory, and never on disk."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from adapters.redaction.redactor import MASK
from agend.fleet.inbox import Work

MAX_ORIGINALS = 200
MASK_NOTE = (
    f"[AgEnD] {MASK} stands for a value that AgEnD did not keep. Never use it as the value: "
    "take the real one from your conversation or files, or ask for it."
)
_KEY = "original"


def explain_masks(text: str) -> str:
    """For text that an agent will act on."""
    return f"{text}\n\n{MASK_NOTE}" if MASK in text and MASK_NOTE not in text else text


class Originals:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._texts: dict[str, str] = {}

    def put_aside(self, work: Work) -> Work:
        """A copy that may be stored."""
        redacted = work.redacted(self._redact)
        if redacted.text == work.text:
            return redacted
        key = uuid4().hex
        self._texts[key] = work.text
        if len(self._texts) > MAX_ORIGINALS:
            del self._texts[next(iter(self._texts))]
        return replace(redacted, data=work.data | {_KEY: key})

    def restore(self, work: Work) -> tuple[Work, bool]:
        """The work, and whether it is whole. After a restart it says what it lacks."""
        data = dict(work.data)
        original = self._texts.get(data.pop(_KEY, ""))
        text = original or explain_masks(work.text)
        return replace(work, text=text, data=data), bool(original) or MASK not in text
