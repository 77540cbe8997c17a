"""The history file: `ROLE: text` lines, as people and other programs write them."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import IncrementalNewlineDecoder
from typing import BinaryIO

CHUNK_BYTES = 1 << 16
MAX_MESSAGE_CHARS = 5_000_000
MAX_SPEAKERS = 100

_PEOPLE = ("USER", "HUMAN", "USUÁRIO", "USUARIO", "UTILIZADOR", "使用者", "用戶", "用户")
_ROLES = re.compile(
    rf"{'|'.join(_PEOPLE)}|ASSISTANTE?|ASSISTENTE|AI|AGENTE?|BOT|MODEL|SYSTEM|SISTEMA|TOOL"
    r"|DEVELOPER|CLAUDE|CODEX|KIRO|助理|助手|系統|系统"
)
# Words that introduce a line of a message, however much they look like a role.
_LABELS = re.compile(
    r"TO-?DO|FIXME|NOTES?|NB|PS|ERROR|FAIL(ED)?|WARN(ING)?|INFO|DEBUG|DONE|NEXT|TASKS?|DECISIONS?"
    r"|RISKS?|PENDING|FOLLOW-?UP|ACTION|REMINDER|IMPORTANT|UPDATE|STATUS|URL|API|HTTPS?|TAREFAS?"
    r"|PENDENTE|PEND[ÊE]NCIAS?|DECIS[ÃA]O|FEITO|OBS|NOTA|待辦|待办|下一步|決定|决定|注意|完成"
)
_SPEAKER = re.compile(
    r"(?P<indent>\s*+)(?:[\[(]?\d[\d:/.,TZ +-]{3,34}[\])]?\s*+)?"  # a log's timestamp
    r"[*\[]{0,2}(?P<role>[^\W\d_][\w-]{0,23}+)[*\]]{0,2}\s?[:：](?!//)(?:\*\*(?=\s))?"
)
# Terminal colours, control characters, and the byte-order marks inside joined files.
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\ufeff](?:(?<=\x1b)\[[\d;]*+m)?")


class HistoryError(Exception):
    """The message says what is wrong with the history, and how to mend it."""


@dataclass(frozen=True, slots=True)
class HistoryTurn:
    role: str  # in capitals
    text: str

    @property
    def by_person(self) -> bool:
        return self.role in _PEOPLE


def read_history(stream: BinaryIO) -> Iterator[HistoryTurn]:
    """A message runs to the next role. Whatever precedes the first role is a title."""
    speakers = _Speakers()
    role, size, fenced, blank = "", 0, False, True
    parts: list[str] = []
    for number, line in enumerate(_lines(stream), 1):
        blank = blank and not line.strip()
        if spoken := speakers.split(line, fenced):
            if role and (text := "\n".join(parts).strip()):
                yield HistoryTurn(role, text)
            role, line = spoken
            parts, size, fenced = [], 0, False
        if role:
            fenced ^= line.count("```") == 1
            parts.append(line.rstrip())
            if (size := size + len(line) + 1) > MAX_MESSAGE_CHARS:
                raise _too_long(number)
    if not role and not blank:
        raise HistoryError("no line has the form `ROLE: text`, such as `USER: Plan the release`")
    if text := "\n".join(parts).strip():
        yield HistoryTurn(role, text)


def write_history(turns: Iterable[HistoryTurn]) -> str:
    """A line inside a message that could pass for a role is quoted, so it stays in its message."""
    lines = []
    for turn in turns:
        first, *rest = turn.text.strip().splitlines() or [""]
        lines.append(f"{turn.role}: {first}\n")
        lines += [f"> {line}\n" if _SPEAKER.match(line) else f"{line}\n" for line in rest]
    return "".join(lines)


class _Speakers:
    """Tells `Alice: hello` from `Note: hello`, and from `user: postgres` in pasted YAML."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()
        self._usual_roles = False

    def split(self, line: str, fenced: bool) -> tuple[str, str] | None:
        """The role and the text, if the line begins a message."""
        label, colon, text = line.partition(": ")
        if colon and label in self._spellings:  # nearly every line, so it is spared the pattern
            return label.upper(), text
        if (match := _SPEAKER.match(line)) and self._admit(match, fenced):
            return match["role"].upper(), line[match.end() :]
        return None

    def _admit(self, match: re.Match[str], fenced: bool) -> bool:
        label = match["role"]
        if label in self._spellings:
            return not match["indent"] or not (fenced or label.islower())
        if fenced:  # it may never be closed
            return not match["indent"] and _ROLES.fullmatch(label) is not None
        if match["indent"] and self._spellings and label.islower():
            return False
        if _ROLES.fullmatch(label.upper()):
            self._usual_roles = True
        elif (
            _LABELS.fullmatch(label.upper())
            or len(self._spellings) >= MAX_SPEAKERS
            or (self._usual_roles and not (label.isupper() and label.isalpha()))
        ):
            return False
        self._spellings.add(label)
        return True


def _lines(stream: BinaryIO) -> Iterator[str]:
    chunk = stream.read(CHUNK_BYTES)
    encoding = json.detect_encoding(chunk)
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    number, unfinished = 1, ""
    while True:
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            number += error.object[: error.start].count(b"\n")
            name = encoding.removesuffix("-sig").upper()
            raise HistoryError(f"line {number} is not {name}. Save the file as UTF-8") from None
        if not chunk:
            yield from _cleaned(unfinished + text)
            return
        whole, newline, unfinished = (unfinished + text).rpartition("\n")
        if newline:
            yield from _cleaned(whole)
            number += whole.count("\n") + 1
        if len(unfinished) > MAX_MESSAGE_CHARS:
            raise _too_long(number)
        chunk = stream.read(CHUNK_BYTES)


def _cleaned(text: str) -> list[str]:
    return _INVISIBLE.sub("", text).replace("\xa0", " ").split("\n")


def _too_long(line: int) -> HistoryError:
    return HistoryError(
        f"the message at line {line} is over {MAX_MESSAGE_CHARS:,} characters. Shorten it"
    )
