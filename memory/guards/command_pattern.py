"""A guard's `command`: a program, its subcommands, and options and operands that must be there."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from adapters.tools.invocation import Invocation, Operand, invocation, subcommand_count

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_PASTED_SPACE = re.compile("[\xa0\u3000]")
_MISTAKES = (
    (
        r"^[\^/].*[$/]$|^\^|\\|\.[*+]|\(.*\|.*\)",
        "is not a regular expression. Write the command's own words, such as `git push --force`",
    ),
    (
        r"[|&;<>()`\n]|\s#",
        "must be one command, without operators, brackets or comments. Give each its own guard",
    ),
    (
        r"[*?\[\]]|\{.*,.*\}|\s(\.\.\.|…)$",
        "takes no wildcards: `git push` already covers every push. Quote a character to mean it",
    ),
    (r"\$", "cannot hold a variable. Quote a `$` to mean it"),
    (r"^(-|!|\w+=)", "must begin with a program, such as `git push --force`"),
    (r"\s[–—]", "has a typographic dash. Write an option with hyphens, such as `--force`"),
)


@dataclass(frozen=True, slots=True)
class CommandPattern:
    wanted: Invocation
    subcommands: int  # so many of its operands come first; the rest may have others between

    @property
    def subcommand(self) -> str:
        return self.wanted.operands[0].text if self.subcommands else ""

    def covers(self, call: Invocation) -> bool:
        wanted = self.wanted
        if call.program != wanted.program or (call.idle and not wanted.idle):
            return False
        for name, values in wanted.options.items():
            if name not in call.options or not values <= _values(call, name):
                return False
        rest = iter(call.operands)
        for index, operand in enumerate(wanted.operands):
            is_value = operand.text in call.options.get(operand.after, ())  # `--env=prod`
            if not is_value and not _reach(rest, operand.text, index < self.subcommands):
                return False
        return True


@lru_cache(maxsize=4096)
def parse(pattern: str) -> CommandPattern:
    """Raises `ValueError` for a pattern that would never match as it was meant."""
    unquoted = _QUOTED.sub("_", pattern)
    for mistake, advice in _MISTAKES:
        if re.search(mistake, unquoted):
            raise ValueError(f"a guard's command {advice}")
    try:
        program, *arguments = shlex.split(_PASTED_SPACE.sub(" ", pattern))
    except ValueError:
        raise ValueError("a guard's command has a quote that is not closed") from None
    if not re.fullmatch(r"\S*[^\s/]", program):
        raise ValueError("a guard's command must begin with a program, without quotes around it")
    wanted = invocation(program, arguments)
    return CommandPattern(wanted, subcommand_count(wanted))


def _values(call: Invocation, option: str) -> set[str]:
    return call.options[option] | {each.text for each in call.operands if each.after == option}


def _reach(operands: Iterator[Operand], text: str, is_next: bool) -> bool:
    """Consumes operands up to that one. If it `is_next`, only options' values may come first."""
    for operand in operands:
        if operand.text == text:
            return True
        if is_next and not operand.after:
            break
    return False
