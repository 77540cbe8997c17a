"""Parses bash with tree-sitter, within a time limit and around the grammar's weak spots.

The grammar misreads many ordinary here-documents (`cat <<A >f; ls`, `cat <<A 2>&1 | tail`, two on
a line). So it is only asked where they begin, and each is rewritten as a plain redirection from
`/dev/here/TEXT` before the tree is used.
"""

import re
import time
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

HERE = "/dev/here/"
# Stands for `'` in a here-document, which then is one token however long it is.
APOSTROPHE = "\ue000"

_CPU_SECONDS = 0.03  # for a line and all that it nests; the event loop waits meanwhile
_FREE_STEPS = 100  # untimed, so that a pause for garbage collection cannot fail a short line
_CHUNK_BYTES = 64
_MAX_NODES = 20_000
_MAX_PIPES = 400

_TO_ASCII = bytes(range(128)) + b"_" * 128
_OPERATOR = re.compile(rb"""<<<[ \t]*|<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])+)""")
_OUTER_QUOTE = re.compile(rb'(\\.|\$\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`)|"')
_REST_OF_LINE = re.compile(rb"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*+"|[ \t]#[^\n]*|[^\n])*+""", re.S)


class TooLong(Exception):
    """Reading on would stall the event loop."""


class Budget:
    """The processor time that one command line may take."""

    def __init__(self) -> None:
        self._steps = 0
        self._deadline = 0.0

    def step(self) -> None:
        self._steps += 1
        if self._steps < _FREE_STEPS:
            return
        now = time.thread_time()
        self._deadline = self._deadline or now + _CPU_SECONDS
        if now > self._deadline:
            raise TooLong


def parse(script: str, budget: Budget) -> tuple[bytes, "Node"]:
    """The script without here-documents, and its tree."""
    source = script.encode(errors="replace").replace(b"\0", b"").replace(b"\r\n", b"\n")
    while True:
        root = _tree(source, budget)
        rewritten = _without_documents(source, root, budget)
        if rewritten == source:
            return source, root
        source = rewritten


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _tree(source: bytes, budget: Budget) -> "Node":
    from tree_sitter import Parser

    # Only ASCII means anything to a shell, and the parser crashes if it is cut off mid-character.
    text = source.translate(_TO_ASCII)
    # After `echo ==`, the grammar would take the next commands for a regular expression.
    text = re.sub(rb"==(?<=\s==)(?=[\s;&|)])", b"= ", text)
    # An error after a long pipeline takes quadratic time and memory, and cannot be interrupted.
    # `a & b` has the same commands in the same places.
    if text.count(b"|") > _MAX_PIPES:
        text = text.replace(b"|", b"&")

    def read(offset: int, _: object) -> bytes:
        try:
            budget.step()
        except TooLong:
            return b""  # The parser takes this for the end.
        return text[offset : offset + _CHUNK_BYTES]

    root = Parser(_bash()).parse(read).root_node
    budget.step()
    if root.descendant_count > _MAX_NODES:
        raise TooLong
    return root


def _without_documents(source: bytes, root: "Node", budget: Budget) -> bytes:
    pieces: list[bytes] = []
    position = 0
    while operator := _next_operator(source, root, position, len(source), budget):
        # A line's bodies follow it in order. A here-string has none.
        line = _REST_OF_LINE.match(source, operator.end()) if operator[2] else None
        line_end = after_bodies = line.end() + 1 if line else operator.end()
        while operator:
            pieces += source[position : operator.start()], b"<", HERE.encode()
            position = operator.end()
            if operator[2]:
                word, after_bodies = _document(source, after_bodies, operator)
                pieces.append(word)
            operator = _next_operator(source, root, position, line_end, budget)
        pieces.append(source[position:line_end])
        position = after_bodies
    return b"".join([*pieces, source[position:]])


def _next_operator(
    source: bytes, root: "Node", start: int, end: int, budget: Budget
) -> re.Match[bytes] | None:
    """The next `<<` or `<<<` that is neither quoted text nor arithmetic."""
    for operator in _OPERATOR.finditer(source, start, end):
        budget.step()
        token = root.descendant_for_byte_range(operator.start(), operator.start() + 1)
        parent = token.parent if token and token.type in ("<", "<<", "<<-", "<<<") else None
        if parent and parent.type != "binary_expression":
            return operator
    return None


def _document(source: bytes, start: int, operator: re.Match[bytes]) -> tuple[bytes, int]:
    """The here-document whose body is at `start`, as one shell word, and where it ends."""
    delimiter = operator[2].translate(None, b"'\"\\")
    indent = rb"\t*" if operator[1] else b""
    last_line = re.compile(rb"\n%s%s(?:\n|(?=\))|\Z)" % (indent, re.escape(delimiter)))
    found = last_line.search(source, start - 1)
    body_end, end = found.span() if found else (len(source), len(source))
    body = source[start:body_end]
    if delimiter == operator[2] and re.search(rb"\$\(|`", body):  # its substitutions run
        return b'"%s\n"' % _OUTER_QUOTE.sub(lambda match: match[1] or rb"\"", body), end
    return b"'%s'" % body.replace(b"'", APOSTROPHE.encode()), end
