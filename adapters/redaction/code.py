"""What may be hidden in a command or diff that a person is asked to allow.

A finder only guesses where a value ends, and quotes prove nothing: `"$(…)"` runs, and so does
`'a; b'` once `ssh` or `eval` reads it again. So whatever could run is left in sight.
"""

import re
from collections.abc import Iterable, Iterator

from adapters.redaction import Span
from adapters.redaction.values import is_opaque

_LOOK_BACK = 200  # characters
_MAX_PASSWORD = 128  # characters
_INERT = re.compile(r"(?:[\w@%+=:,./~^!*?-]|#(?!\{))++")  # none of these runs anything
_GENERATED = re.compile(r"(?!(?<![^\n])[+-])[A-Za-z0-9+/_-]++=*+")  # less a diff's marker
# After an operator, or an empty assignment such as `PASSWORD= make`, comes a program or a file.
_BEFORE_PROGRAM = re.compile(r"(?:\A|\n[+-]?|[;&|`({]|\w=[ \t])[ \t]*\Z")
_STRING = re.compile(r"""\\.|(?<!\S)#.*|'[^']*+'?|"(?:[^"\\]++|\\[\s\S])*+"?""")
_PASSPHRASE = re.compile(r"\w+(?: \w+)+")
_READS_AGAIN = re.compile(r"\b(?:eval|ssh|watch|su|(?:ba|da|z)?sh)\s")
_FEEDS_A_SHELL = re.compile(r"\|[^|\n]{0,40}?\b(?:(?:ba|da|z|s)?sh|xargs)\b")
_RUN_VARIABLE = re.compile(
    r"""(?:[\n;&|`(]|\b(?:eval|exec|sudo|then|do|sh -c) )[ \t"]{0,9}\$\{?(\w+)"""
)
_ASSIGNED = re.compile(r"""\b(\w++)=["']?\Z""")
_PROGRAM_IN_STRING = re.compile(r"""[\s`'"\\]|\$[({\[]|\(.*\)|\{.*\}|[;&|<>][./~]*[a-z]{2}""")


def inert_parts(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Of each span, its first word and whatever looks generated; all of a plain string."""
    strings = {(found.start() + 1, found.end() - 1) for found in _STRING.finditer(text)}
    if _FEEDS_A_SHELL.search(text):
        strings.clear()
    programs = set(_RUN_VARIABLE.findall(text))
    for start, end in spans:
        before = text[max(0, start - _LOOK_BACK) : start]
        is_run = bool(programs) and not programs.isdisjoint(_ASSIGNED.findall(before))
        if not is_run and (start, end) in strings and _is_plain(text[start:end], before):
            yield start, end
            continue
        word = _INERT.match(text, start, end + 1)  # one more, to see what a last `#` opens
        if word and not is_run and not _is_program(text, word, before):
            yield start, min(word.end(), end)
        for run in _GENERATED.finditer(text, start, end):
            if is_opaque(run[0]):
                yield run.span()


def _is_plain(string: str, before: str) -> bool:
    """A few words, or a password with symbols in which none is followed by a program's name."""
    if len(string) > _MAX_PASSWORD or _READS_AGAIN.search(before.rpartition("\n")[2]):
        return False
    return bool(_PASSPHRASE.fullmatch(string)) or not _PROGRAM_IN_STRING.search(string)


def _is_program(text: str, word: re.Match[str], before: str) -> bool:
    is_called = text.startswith("(", word.end())
    return is_called or word[0].startswith("--") or _BEFORE_PROGRAM.search(before) is not None
