"""A command in one spelling, so that `rm -fr a/` and `rm a -R --force` compare equal."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from adapters.tools import usage

_NAME = re.compile(r"[A-Za-z][\w:-]*")
_VERSIONED = re.compile(r"(python|pip)[\d.]+|(.+)@[\w.^~-]+")
_VARIABLE = re.compile(r"\$(?:\w+|@|\{\w+(?:\[[@*]\])?\})")


@dataclass(frozen=True, slots=True)
class Operand:
    text: str
    after: str = ""  # the unknown option just before it, whose value it may really be


@dataclass(slots=True)
class Invocation:
    program: str
    options: dict[str, set[str]] = field(default_factory=dict)  # with the values that each has
    operands: list[Operand] = field(default_factory=list)  # subcommands first
    idle: bool = False  # it only shows help, or what it would do


@dataclass(frozen=True, slots=True)
class _Option:
    name: str
    takes_value: bool = False


def program_name(word: str) -> str:
    name = word.rpartition("/")[2]
    if versioned := _VERSIONED.fullmatch(name):
        name = versioned[1] or versioned[2]
    return usage.PROGRAM_ALIASES.get(name, name).partition(" ")[0]


def invocation(program: str, arguments: Sequence[str]) -> Invocation:
    implied = usage.PROGRAM_ALIASES.get(program, "").split()[1:]
    return _Reader(program_name(program), iter([*implied, *arguments])).read()


class _Reader:
    def __init__(self, program: str, words: Iterator[str]) -> None:
        self._call = Invocation(program)
        self._words = words
        self._command = program  # with its subcommands, as far as the tables know them
        self._known = _options(program)

    def read(self) -> Invocation:
        call, after = self._call, ""
        for word in self._words:
            if word == "--":
                call.operands += (Operand(_plain(each)) for each in self._words)
            elif word.startswith("-") and word != "-":
                after = self._option(word)
            else:
                self._operand(word, after)
                after = ""
        if self._command == "git push":
            self._refspecs()
        dry_run = call.options.get("--dry-run") if "--dry-run" in self._known else None
        is_dry = dry_run is not None and not dry_run & {"none", "false"}
        call.idle = "--help" in call.options or (is_dry and "--no-dry-run" not in call.options)
        return call

    def _option(self, word: str) -> str:
        """Returns its name, if the next word may be its value."""
        if word.startswith("--") or self._call.program in usage.SINGLE_DASH:
            name, equals, value = word.partition("=")
            self._add(name, value if equals else None)
            return "" if equals or name in self._known else name
        for letter in dict.fromkeys(word[1:]):
            name = f"-{letter}"
            if name in self._known and self._known[name].takes_value:
                self._add(name, word[1:].partition(letter)[2].removeprefix("=") or None)
                break
            for each in usage.SHORTHANDS.get((self._command, name), (name,)):
                self._add(each, None)
        return "" if name in self._known else name

    def _add(self, spelling: str, value: str | None) -> None:
        option = self._known.get(spelling) or _Option(spelling)
        values = self._call.options.setdefault(option.name, set())
        if value is None and option.takes_value:
            value = next(self._words, None)
        if value is not None:
            values.add(value)

    def _operand(self, word: str, after: str) -> None:
        call = self._call
        if self._command == "cargo" and word.startswith("+"):  # a toolchain
            return
        if not call.operands and _VARIABLE.fullmatch(word):
            after = after or word  # `git $OPTIONS push`: the subcommand may be still to come
        word = usage.SUBCOMMAND_ALIASES.get(self._command, {}).get(word, word)
        command = f"{self._command} {word}"
        if short := usage.LONG_FORMS.get(command):
            call.operands = [Operand(each) for each in short.split()[1:]]
            self._command = short
            return
        is_known = command in usage.OPTIONS or command in usage.GROUPS
        call.operands.append(Operand(_plain(word), "" if is_known else after))
        if is_known or (not after and _has_subcommands(self._command)):
            self._command, self._known = command, _options(command)

    def _refspecs(self) -> None:
        """`+main` forces, `:main` deletes, and `HEAD:main` pushes to `main`."""
        call = self._call
        for index, operand in enumerate(call.operands[1:], 1):
            if implied := {"+": "--force", ":": "--delete"}.get(operand.text[:1]):
                self._add(implied, None)
            branch = operand.text.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
            call.operands[index] = Operand(branch, operand.after)


def _has_subcommands(command: str) -> bool:
    return command in usage.GROUPS or (" " not in command and command not in usage.NO_SUBCOMMANDS)


def subcommand_count(call: Invocation) -> int:
    """How many of its operands mean what they do by their place."""
    command, count = call.program, 0
    for operand in call.operands:
        if operand.after or not _has_subcommands(command) or not _NAME.fullmatch(operand.text):
            break
        command, count = f"{command} {operand.text}", count + 1
    return count


def _plain(word: str) -> str:
    word = re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", word) if word[:1] == "$" else word
    return posixpath.normpath(word) if "/" in word else word


def _options(command: str) -> dict[str, _Option]:
    above = command.rpartition(" ")[0]
    inherited = _parsed("-h|--help") if above == "git" else _options(above) if above else {}
    return inherited | _parsed(usage.OPTIONS.get(command, ""))


@cache
def _parsed(listed: str) -> dict[str, _Option]:
    options: dict[str, _Option] = {}
    for entry in listed.split():
        spellings = entry.removesuffix("=").split("|")
        name = next((each for each in spellings if each.startswith("--")), spellings[0])
        options |= dict.fromkeys(spellings, _Option(name, entry.endswith("=")))
    return options
