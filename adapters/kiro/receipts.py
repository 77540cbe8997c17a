"""After a steer, Kiro ends its answer with a note that is meant for its own interface."""

import re

from adapters.events import TextDelta

_OPENING = "[STEERING steer-"
_RECEIPT = re.compile(r"\s*\[STEERING steer-[\w-]+:(?:[^\[\]]|\[[^\]]*\])*\]")


def without_receipts(message: str) -> str:
    return _RECEIPT.sub("", message).strip()


class ReceiptFilter:
    """Ends a message's pieces where a receipt begins, even if its opening comes in several."""

    def __init__(self) -> None:
        self._held = ""
        self._first = False

    def feed(self, piece: TextDelta) -> TextDelta | None:
        if piece.first:
            self._held, self._first = "", True
        text = self._held + piece.text
        end = text.find("[")
        while end >= 0 and not _OPENING.startswith(text[end : end + len(_OPENING)]):
            end = text.find("[", end + 1)
        text, self._held = (text, "") if end < 0 else (text[:end], text[end:])
        if not text:
            return None
        first, self._first = self._first, False
        return TextDelta(text, first)
