"""The line that an answer ends on, and whether it asks something. No I/O.

A question is known by its mark and its place, which works in any language.
"""

import re
from dataclasses import dataclass

from agend.wording import clip

LINE_CHARS = 200
LINES_READ = 20  # from the end
CHARS_READ = 1000  # of one line

_FENCE = re.compile(r"[\s>]*(```|~~~)")
_CHOICE = re.compile(r"\s*(?:[-*+•] |\**\(?(?:\d+|[A-Za-z])[.)]\** |\d+、|\|)")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|「[^」]*」')
_ASKS = re.compile(r"[^\s?]\?+(?![A-Za-z0-9_=&./:\]])|\w \?$|？")
_SENTENCE_START = re.compile(r"(?<=[.!] )|(?<=[。！])")


@dataclass(frozen=True, slots=True)
class LastLine:
    text: str = ""  # plain
    asks: bool = False


def last_line(markdown: str) -> LastLine:
    """A question counts in the last line, or in the one that leads into a closing list."""
    lines = _prose(markdown)
    if not lines:
        return LastLine()
    leading = next((line for line in reversed(lines) if not _CHOICE.match(line)), "")
    for line in (lines[-1], leading):
        if question := _question_in(line):
            return LastLine(_plain(question), asks=True)
    return LastLine(_plain(leading if lines[-1].lstrip().startswith("|") else lines[-1]))


def _prose(markdown: str) -> list[str]:
    lines, in_code = [], False
    for line in markdown.splitlines():
        if _FENCE.match(line):
            in_code = not in_code
        elif not in_code and any(map(str.isalnum, line)):
            lines.append(line.rstrip())
    return lines[-LINES_READ:]


def _question_in(line: str) -> str:
    """From the sentence that asks, so that a long line is not cut before it."""
    if line.lstrip().startswith(("#", ">", "|")):
        return ""
    line = line[-CHARS_READ:]
    unquoted = _QUOTED.sub(lambda quote: "x" * len(quote[0]), line)
    if (mark := _ASKS.search(unquoted)) is None:
        return ""
    starts = [found.start() for found in _SENTENCE_START.finditer(unquoted, 0, mark.start())]
    return line[max(starts, default=0) :]


def _plain(line: str) -> str:
    from agend.markdown import parse  # late: an idle fleet never needs it

    words = (
        word.content for token in parse(line[:CHARS_READ].strip()) for word in token.children or ()
    )
    return clip("".join(words), LINE_CHARS)
