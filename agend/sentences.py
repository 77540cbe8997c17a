"""The last thing that an agent said, as one short line of plain text."""

import re

from agend.wording import clip

# In UTF-8 bytes, as a Chinese character is wider and says more. About three lines on a phone.
MOST_BYTES = 130

_SENTENCE_END = re.compile(r"(?<=[.!?] )(?<!\b[a-z]\.[a-z]\. )|(?<=[。！？])(?![」』）”])")


def last_sentences(markdown: str) -> str:
    """As many whole sentences from its end as fit. Empty when it is all code."""
    *earlier, line = filter(None, _SENTENCE_END.split(_last_prose(markdown) or " "))
    while earlier and _size(earlier[-1] + line) <= MOST_BYTES:
        line = earlier.pop() + line
    line = line.strip().rstrip(":：")  # what the colon led to is not shown
    return clip(line, len(line.encode()[:MOST_BYTES].decode(errors="ignore")))


def _last_prose(markdown: str) -> str:
    """A list's last item or a table's last cell says less than the paragraph that leads to it."""
    from agend.markdown import parse  # late: an idle fleet never needs it

    pieces = [token for token in parse(markdown) if token.type == "inline"]
    prose = [token for token in pieces if token.level <= 1] or pieces
    words = "".join(child.content for child in prose[-1].children or ()) if prose else ""
    return " ".join(words.split())


def _size(text: str) -> int:
    return len(text.encode())
