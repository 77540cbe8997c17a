"""Shell text that could not be parsed, read so as to overlook nothing.

Wherever a program's name stands, even in a comment or between quotes, it is taken to be run.
"""

import re
from functools import cached_property

from adapters.tools import usage
from adapters.tools.invocation import Invocation, invocation, program_name

# Past any of these the answer is "it may", and the event loop goes on.
_MAX_TEXT_CHARS = 2_500_000
_MAX_SEARCHED_BYTES = 40_000_000  # for all guards together
_MAX_CHARS = 30_000  # of commands that are looked at closely

_UNQUOTE = str.maketrans("", "", "'\"\\")
_SEPARATE = bytes.maketrans(b";&|()`<>={}:+", b" " * 13)
# Whether a quote opens or closes is unknown, so a command is read both ways.
_WITH_QUOTES = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\$\([^()]*+\)|>&|[^;&|()`\n])*+""")
_WITHOUT_QUOTES = re.compile(r"[^;&|()`\n]*+")
_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\$\([^()]*+\)|[^\s<>])++""")


class DoubtfulText:
    def __init__(self, text: str) -> None:
        self._is_endless = len(text) > _MAX_TEXT_CHARS
        self._text = "" if self._is_endless else text.replace("\\\n", "")
        self._calls: dict[str, list[Invocation] | None] = {}
        self._mentioned: dict[str, bool] = {}
        self._chars_left = _MAX_CHARS
        self._bytes_left = _MAX_SEARCHED_BYTES

    @cached_property
    def _vocabulary(self) -> bytes:
        return b" ".join(set(_words(self._text)))

    def mentions(self, text: str) -> bool:
        if text not in self._mentioned:
            self._bytes_left -= len(self._vocabulary)
            unknown = self._is_endless or self._bytes_left < 0
            self._mentioned[text] = unknown or all(w in self._vocabulary for w in _words(text))
        return self._mentioned[text]

    def may_run(self, program: str, subcommand: str) -> bool:
        """A quick test by words alone."""
        aliases = usage.SUBCOMMAND_ALIASES.get(program, {})
        spellings = [subcommand, *(alias for alias in aliases if aliases[alias] == subcommand)]
        return any(map(self.mentions, _names(program))) and any(map(self.mentions, spellings))

    def calls(self, program: str) -> list[Invocation] | None:
        """None when there are too many to look at."""
        if program not in self._calls:
            self._calls[program] = None if self._is_endless else self._find(program)
        return self._calls[program]

    def _find(self, program: str) -> list[Invocation] | None:
        commands: set[tuple[str, ...]] = set()
        names = "|".join(map(re.escape, _names(program)))
        for name in re.finditer(rf"""((?:{names})[\w.@-]*+)['"]?""", self._text):
            before = self._text[name.start() - 1 : name.start()]
            if re.match(r"[\w.-]", before) or program_name(name[1]) != program:
                continue
            for reading, split in ((_WITH_QUOTES, _WORD.findall), (_WITHOUT_QUOTES, str.split)):
                rest = reading.match(self._text, name.end(), name.end() + _MAX_CHARS)
                assert rest
                self._chars_left -= len(name[0]) + len(rest[0])
                if self._chars_left < 0:
                    return None
                commands.add((name[1], *(word.translate(_UNQUOTE) for word in split(rest[0]))))
        calls = [invocation(name, arguments) for name, *arguments in commands]
        for call in calls:
            call.idle = False  # Its `--help` may be another command's, or part of a message.
        return calls


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_SEPARATE, b"'\"\\").split()


def _names(program: str) -> list[str]:
    return [program, *(alias for alias in usage.PROGRAM_ALIASES if program_name(alias) == program)]
