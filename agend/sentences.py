"""A model's Markdown as plain sentences, for the places that show only a line of it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from agend.wording import clip

if TYPE_CHECKING:
    from markdown_it.token import Token

CHARS_READ = 2000  # of text that will be cut to a line anyway

_SENTENCE_END = re.compile(r"(?<=[.!?]) (?<!\b[a-z]\.[a-z]\. )|(?<=[。！？])(?![」』）”]) ?")


def plain(markdown: str) -> str:
    """All its words on one line."""
    return " ".join(_words(token) for token in _parse(markdown[:CHARS_READ]) if token.children)


def plain_line(label: str) -> str:
    """In a label such as "> 100 rows", what looks like a quote or a list is none."""
    return plain(f"… {' '.join(label.split())}").removeprefix("…").strip()


def sentences(markdown: str) -> list[str]:
    """Without code and tables. A list belongs to the sentence that leads into it.

    A heading is kept only where no paragraph follows it.
    """
    found: list[str] = []
    items, in_table, after_heading = 0, False, False
    for before, token in pairwise(_parse(markdown)):
        if token.type in ("table_open", "table_close"):
            in_table = token.nesting > 0
        elif in_table or not (words := _words(token)):
            continue
        elif token.level <= 1:
            if after_heading:
                found.pop()
            items, after_heading = 0, before.type == "heading_open"
            found += [words] if after_heading else filter(None, _SENTENCE_END.split(words))
        else:
            lead = found.pop() if found else ""
            found.append(f"{lead.rstrip('.。:：')}; {words}" if items else _joined(lead, words))
            items, after_heading = items + 1, False
    return found


def ending(said: Sequence[str], most_bytes: int) -> str:
    """As many whole sentences from the end as fit. A Chinese character is wider, and says more."""
    *earlier, line = said or [""]
    while earlier and len((longer := _joined(earlier.pop(), line)).encode()) <= most_bytes:
        line = longer
    return _cut(line, most_bytes)


def opening(said: Sequence[str], most_bytes: int) -> str:
    line, *later = said or [""]
    while later and len((longer := _joined(line, later.pop(0))).encode()) <= most_bytes:
        line = longer
    return _cut(line, most_bytes)


def _cut(line: str, most_bytes: int) -> str:
    line = line.rstrip(":：")  # what the colon led to is not shown
    return clip(line, len(line.encode()[:most_bytes].decode(errors="ignore")))


def _joined(first: str, second: str) -> str:
    if not first or first[-1] in "。！？：」』）":
        return first + second
    return f"{first} · {second}" if first[-1].isalnum() else f"{first} {second}"


def _words(token: "Token") -> str:
    return " ".join("".join(child.content for child in token.children or ()).split())


def _parse(markdown: str) -> list["Token"]:
    from agend.markdown import parse  # late: an idle fleet never needs it

    return parse(markdown)
