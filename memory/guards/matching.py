"""Whether a tool call is one that a guard is about."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from adapters.session import ToolCall
from adapters.tools.doubtful import DoubtfulText
from adapters.tools.invocation import Invocation, invocation
from adapters.tools.shell import CommandLine, read_line
from adapters.tools.writes import Write, writes_of
from memory.guards import command_pattern, globs
from memory.guards.guard import Guard


def matching(guards: Iterable[Guard], call: ToolCall, directory: Path) -> list[Guard]:
    """Those that cover the call, whatever their `unless`. `directory` is the agent's own."""
    reading = _Reading(call, directory)
    return [
        guard
        for guard in guards
        if (guard.command and reading.runs(guard.command))
        or (guard.edit and reading.edits(guard.edit))
        or (guard.tool and fnmatchcase(call.name, guard.tool))
    ]


class _Reading:
    """What a call does, worked out once and only as far as a guard asks."""

    def __init__(self, call: ToolCall, directory: Path) -> None:
        self._call = call
        self._directory = directory

    def runs(self, command: str) -> bool:
        pattern = command_pattern.parse(command)
        program, subcommand = pattern.wanted.program, pattern.subcommand
        if any(map(pattern.covers, self._calls.get((program, subcommand), ()))):
            return True
        if not self._doubtful or not self._doubtful.may_run(program, subcommand):
            return False
        calls = self._doubtful.calls(program)
        return calls is None or any(map(pattern.covers, calls))

    def edits(self, glob: str) -> bool:
        if self._changes.touch(glob):
            return True
        return self._doubtful is not None and self._doubtful.mentions(globs.keyword(glob))

    @cached_property
    def _line(self) -> CommandLine:
        return read_line(self._call.command) if self._call.command else CommandLine()

    @cached_property
    def _doubtful(self) -> DoubtfulText | None:
        return DoubtfulText(self._line.doubtful) if self._line.doubtful else None

    @cached_property
    def _calls(self) -> dict[tuple[str, str], list[Invocation]]:
        """By program and each word that may be its subcommand, so that a guard sees few."""
        calls = defaultdict(list)
        for command in self._line.commands:
            call = invocation(command.program, command.arguments)
            call.idle &= not command.wraps  # `sudo ls --help` does run sudo
            for word in {"", *(operand.text for operand in call.operands)}:
                calls[call.program, word].append(call)
        return calls

    @cached_property
    def _changes(self) -> globs.Changes:
        by_tool = (Write(str(path)) for path in self._call.writes)
        by_shell = (write for command in self._line.commands for write in writes_of(command))
        return globs.Changes([*by_tool, *by_shell], self._directory)
