"""Splits a command line at its own operators, for what depends on the order of its parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from adapters.tools.grammar import Budget, TooLong, parse

if TYPE_CHECKING:
    from tree_sitter import Node

_OPERATORS = {"&&", "||", "|", "|&"}
_SEQUENCES = {"list", "pipeline", "redirected_statement"}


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


def _operators(statement: "Node") -> Iterator["Node"]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in _OPERATORS:
            yield node
        elif node.type in _SEQUENCES:
            pending += reversed(node.children)
