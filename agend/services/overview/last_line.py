"""The line that an answer ends on, and whether it asks something. No I/O.

A question is known by its mark and its place, which works in any language. Only the phrases with
which a model signs off, or asks without the mark, are listed: in English and Chinese.
"""

import re
from dataclasses import dataclass

from agend.sentences import ending, opening, plain, sentences
from agend.wording import clip

LINE_CHARS = 200
SHOWN_BYTES = 100
CLOSING_BYTES = 80  # of a line such as "Your call." below a question's options
LINES_READ = 20  # from the end
CHARS_READ = 1000  # of one line

_FENCE = re.compile(r"[\s>]*(```|~~~)")
_CHOICE = re.compile(r"\s*(?:[-*+•] |\**\(?(?:\d+|[A-Za-z])[.)]\** |\d+、|\|)")
_LEADS_ON = re.compile(r"^#|[:：][*_]*$")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|「[^」]*」')
_ASKS = re.compile(
    r"[^\s?]\?+(?![A-Za-z0-9_=&./:\]])|\w \?$|？"
    r"|(?i:(?:let me know|tell me) (?:which|whether|how you))|告訴我(?:你?要|哪)"
)
_SENTENCE_START = re.compile(r"(?<=[.!] )|(?<=[。！])")
_SIGN_OFF = re.compile(
    r"(?:^|(?<=[.!?] )|(?<=[。！？]))[*_]*(?:"
    r"(?:is there |(?:do you )?need )?anything else\b(?!.*, or )|(?:how|what else) can I help"
    r"|(?:just |please )?let me know(?! (?:which|whether|how you))|feel free|hope (?:this|that)"
    r"|還[有需]要?(?:什麼|其他)|如果?還?有(?:任何|其他|需要|問題)|有(?:任何)?(?:問題|需要)[再請隨，]"
    r")[^.!?。！？]*\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class LastLine:
    text: str = ""  # plain
    asks: bool = False


def last_line(markdown: str) -> LastLine:
    """A question counts in the last line, or in the one that leads into a closing list."""
    whole = _prose(markdown)
    lines = _without_sign_off(whole) or whole
    if not lines:
        return LastLine()
    last, lead = lines[-1], _lead_of_list(lines)
    for line in (lead, last) if _CHOICE.match(last) else (last, lead):
        if question := _question_in(line):
            return LastLine(clip(plain(question.strip()), LINE_CHARS), asks=True)
    closing = ending(sentences(last.strip()), SHOWN_BYTES)
    if _CHOICE.match(last) or _LEADS_ON.search(last) or closing.endswith("…"):
        # It trails off in details. Such an answer opens with its outcome.
        return LastLine(opening(sentences(markdown[:CHARS_READ]), SHOWN_BYTES))
    return LastLine(closing)


def _prose(markdown: str) -> list[str]:
    lines, in_code = [], False
    for line in markdown.splitlines():
        if _FENCE.match(line):
            in_code = not in_code
        elif not in_code and any(map(str.isalnum, line)):
            lines.append(line.rstrip()[-CHARS_READ:])
    return lines[-LINES_READ:]


def _without_sign_off(lines: list[str]) -> list[str]:
    rest = [_SIGN_OFF.sub("", line).rstrip() for line in lines[-1:]]
    return [*lines[:-1], *filter(None, rest)]


def _lead_of_list(lines: list[str]) -> str:
    has_closing = len(lines) > 1 and _CHOICE.match(lines[-2])
    if has_closing and len(lines[-1].encode()) <= CLOSING_BYTES:
        lines = lines[:-1]
    return next((line for line in reversed(lines) if not _CHOICE.match(line)), "")


def _question_in(line: str) -> str:
    """From the sentence that asks, so that a long line is not cut before it."""
    if line.lstrip().startswith(("#", ">", "|")):
        return ""
    unquoted = _QUOTED.sub(lambda quote: "x" * len(quote[0]), line)
    if (mark := _ASKS.search(unquoted)) is None:
        return ""
    starts = [found.start() for found in _SENTENCE_START.finditer(unquoted, 0, mark.start())]
    return line[max(starts, default=0) :]
