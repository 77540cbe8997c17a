"""How much of a text that is still being written may be shown.

The finders judge finished text. This holds back every ending that more text could turn into a
secret, so a finder whose value can be more than one word of ASCII needs its counterpart here.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from adapters.redaction import names, shapes

_LONGEST_LEAD = 300  # characters; one may begin on an earlier line than its value
_LAST_WORD = re.compile(r"\r?[!-~]*")  # matched against reversed text
_LAST_EDGE = re.compile(r"(?:-----[A-Z0-9 ]{0,48}-{0,5}|-{0,4})\Z")  # of a key, whole or in part
_BASE64_LINES = re.compile(r"^(?:[A-Za-z0-9+/=]++\r?\n)++[A-Za-z0-9+/=]*+\r?", re.MULTILINE)

_NAME = f"(?i:{names.NAME_END.pattern})"
_OPTION = r"(?:\s-[pab] *+|--body[ =]|-b=|pass:|requirepass |(?i:identified by|password) (?='))"
_ECHOED = rf"""(?:"[^"\n]{{0,256}}|'[^'\n]{{0,256}}|{shapes.ARGUMENT} ?(?:\|[^\n|;&]{{0,216}})?)"""
_LITERAL = r"(?![ ),;])"  # or the quote before it closes a string

# What leads up to a value, and what the value may consist of. It is open if that reaches the end.
_VALUE_TABLE = (
    *((f"{_NAME}[bru]?{quote}{_LITERAL}", rf"(?:[^{quote}\\\n]|\\.?)*+") for quote in "\"'`"),
    (rf"{_NAME}[bru]?\\[\"'`]{_LITERAL}", r".*"),
    (rf"\$\{{(?=[\w.-]{{0,64}}?{_NAME})", r"[^\n{}]*"),
    (r"(?:PASS[A-Z]{0,6}|PWD)=[\"']?", r"[^\s\"'`\\;]*"),
    (rf"--[\w.-]{{0,64}}?(?=(?i:pass|pwd)){_NAME}[\"']?", r"[^\s\"'`\\;]*"),
    (names.PAIR_LEAD, r"[^\s\"']*"),
    (f'{_OPTION}"', r'[^"\n]*'),
    (f"{_OPTION}'", r"[^'\n]*"),
    (_OPTION, r"[^\s\"'`]*"),
    (rf"echo (?=(?a:{_ECHOED})\Z)", r".*"),  # a pipe may yet take it to `sudo -S`
    (r"\s(?:-u|--user)[ =]?[\"']?[\w.@-]*+:", r"[^\s\"']*"),
    ("://", r"[^\s/:@\"'<>?#]*+:[^\s/\"'`<>]*"),
    (r"(?i:authorization): *+(?:Digest|OAuth|AWS[\w-]{0,20}) ", r"[^\n']*"),
    (r"(?i:cookie)\\?[\"'`]?: *+\\?[\"'`]?(?=[\w.-]++=)", r"[^\n\"'\\]*"),
    (r"login \S++\s++password ", r"\S*"),
    (r"<(?i:password|secret|token|api_?key)>", r"[^<\s]*<?"),
)
_VALUES = [(re.compile(lead), re.compile(value, re.ASCII)) for lead, value in _VALUE_TABLE]


def safe_beginning(text: str, redact: Callable[[str], str], known: Iterable[str]) -> str:
    """A beginning of what `redact` will give for the finished text, however that goes on."""
    # These go first: a mask in their place would join what stands on either side of it.
    settled = text[: min([*_open_blocks(text), *_open_known(text, known)], default=len(text))]
    settled = _without_open_value(settled)
    # What was held back can give away a secret before it, so both readings have to agree.
    agreed = _common_beginning(redact(text), redact(settled))
    # The redactor looks again at what it has masked, and may then see a value that was not one.
    return agreed if agreed == settled else _without_open_value(agreed)


def _common_beginning(one: str, other: str) -> str:
    if one.startswith(other):
        return other
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, None)]


def _open_known(text: str, known: Iterable[str]) -> Iterator[int]:
    for value in known:
        start = text.find(value[0], max(0, len(text) - len(value)))
        while start >= 0 and not value.startswith(text[start:]):
            start = text.find(value[0], start + 1)
        if start >= 0:
            yield start


def _open_blocks(text: str) -> Iterator[int]:
    """A key's last line condemns all since its first, or else the lines of base64 above it."""
    last_edge = _LAST_EDGE.search(text, max(0, len(text) - _LONGEST_LEAD))
    end = last_edge.start() if last_edge else len(text)
    yield end
    yield from (k.start() for k in shapes.KEY.finditer(text) if not k["end"] and k.end() >= end)
    yield from (lines.start() for lines in _BASE64_LINES.finditer(text) if lines.end() >= end)


def _without_open_value(text: str) -> str:
    last_word = _LAST_WORD.match(text[::-1])
    end = len(text) - (last_word.end() if last_word else 0)
    return text[: min([end, *_open_values(text)])]


def _open_values(text: str) -> Iterator[int]:
    start = max(0, text.rfind("\n") - _LONGEST_LEAD)
    for lead, value in _VALUES:
        closed_at = 0  # a value that begins inside a closed one ends with it
        for found in lead.finditer(text, start):
            if found.end() >= closed_at and (rest := value.match(text, found.end())):
                closed_at = rest.end()
                if closed_at == len(text):
                    yield found.end()
                    break
