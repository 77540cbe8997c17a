"""Splits a command line at its own operators, for what depends on the order of its parts."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from adapters.tools.grammar import Budget, TooLong, parse
from adapters.tools.invocation import program_name
from adapters.tools.wrappers import SHELLS, inner_commands

if TYPE_CHECKING:
    from tree_sitter import Node

_OPERATORS = {"&&", "||", "|", "|&"}
_SEQUENCES = {"list", "pipeline", "redirected_statement"}
_MAX_COMMAND_CHARS = 10_000  # `shlex` is slow


@dataclass(frozen=True, slots=True)
class Step:
    operator: str  # the one before it; `;` at the start of a line
    script: str  # a subshell, a loop or `bash -c` is one step; empty for `&` itself


def steps_in(script: str) -> list[Step]:
    try:
        source, root = parse(script, Budget())
    except TooLong:
        return [Step(";", script)]
    steps = []
    for statement in root.children:
        if statement.type == "&":
            steps.append(Step("&", ""))
        elif statement.type not in (";", "comment"):
            operator, start = ";", statement.start_byte
            for token in _operators(statement):
                steps.append(Step(operator, source[start : token.start_byte].decode().strip()))
                operator, start = token.type, token.end_byte
            steps.append(Step(operator, source[start : statement.end_byte].decode().strip()))
    return steps


def deciding_script(step: str) -> str | None:
    """The script within a step that gives it its exit status. None if it is a plain command.

    It is empty where none does, as in a loop, an `if` or a negation.
    """
    try:
        source, root = parse(step, Budget())
    except TooLong:
        return ""
    node = root
    while node.type in ("program", "redirected_statement") and node.children:
        node = node.children[0]
    if node.type in ("subshell", "compound_statement"):
        return source[node.start_byte + 1 : node.end_byte - 1].decode(errors="replace")
    return _script_of_shell(step) if node.type == "command" else ""


def _script_of_shell(command: str) -> str | None:
    """As in `bash -c SCRIPT`, whatever starts the shell."""
    try:
        words = shlex.split(command) if len(command) < _MAX_COMMAND_CHARS else []
    except ValueError:
        return None
    for index, program in enumerate(map(program_name, words)):
        if program in SHELLS:
            inner = inner_commands(program, words[index + 1 :], "")
            return next((one.command for one in inner if isinstance(one.command, str)), None)
    return None


def _operators(statement: "Node") -> Iterator["Node"]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in _OPERATORS:
            yield node
        elif node.type in _SEQUENCES:
            pending += reversed(node.children)
