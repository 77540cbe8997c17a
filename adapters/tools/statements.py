"""Turns a script's syntax tree into its simple commands, with their words unquoted.

The tree's leaves are read in order, and its grouping is mostly ignored: the grammar hangs a
redirection, and any argument after it, on a whole list or pipeline, and gives up on grouping
around an error.
"""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from adapters.tools.grammar import APOSTROPHE, HERE, Budget, parse

if TYPE_CHECKING:
    from tree_sitter import Node

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[.*\])?\+?=")
_MAX_VALUE_CHARS = 10_000  # of a variable that is followed; `a=$a$a` doubles it each time

_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_EXPANSIONS = {"simple_expansion", "expansion"}
_JOINED = {"concatenation", "variable_assignment", "command_name", "translated_string"}
_WORDS = {
    *_SUBSTITUTIONS,
    *_EXPANSIONS,
    *_JOINED,
    *("word", "number", "string", "raw_string", "ansi_c_string", "variable_name", "regex"),
    *("arithmetic_expansion", "brace_expression", "extglob_pattern", "$", "==", "=~"),
    *("export", "declare", "local", "readonly", "typeset", "unset"),
}
_REDIRECTIONS = {"<", ">", ">>", ">|", "&>", "&>>", ">&", "<&"}
# Their own words are names, lists and patterns, and no command.
_HEADED = {"for_statement", "case_statement", "case_item", "function_definition"}
_ARITHMETIC = {"binary_expression", "unary_expression", "postfix_expression"}
_VARIABLE = re.compile(r"\$\{?(\w+)(?::?[-=]([\w./-]*))?\}?")


@dataclass(slots=True)
class Statement:
    words: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    error_writes: list[str] = field(default_factory=list)
    document: str = ""  # a here-document or here-string
    piped: bool = False


@dataclass(slots=True)
class Block:
    """A script, a subshell, a substitution or a function's body: a `cd` in it ends with it."""

    items: list["Statement | Block"] = field(default_factory=list)
    substituted: bool = False
    function: str = ""
    doubtful: str = ""  # a script's text from its first syntax error on


def read(script: str, budget: Budget) -> Block:
    source, root = parse(script, budget)
    block = Block()
    if root.has_error:
        start = next((node.start_byte for node in root.children if node.has_error), 0)
        block.doubtful = source[source.rfind(b"\n", 0, start) + 1 :].decode()
    _Reader(source, block, budget, {}).read(root)
    return block


class _Reader:
    def __init__(self, source: bytes, block: Block, budget: Budget, variables: dict[str, str]):
        self._source = source
        self._block = block
        self._budget = budget
        self._variables = variables
        self._statement = Statement()
        self._redirection = ""  # waits for its file
        self._last_end = -1  # of the statement's last word

    def read(self, parent: "Node") -> None:
        pending = parent.children[::-1]
        while pending:
            self._budget.step()
            node = pending.pop()
            kind = node.type
            if kind in _WORDS:
                self._add_word(node)
            elif kind in _REDIRECTIONS or kind == "file_descriptor":
                self._redirection += self._text(node)
            elif kind == "subshell":
                self._end()
                self._nest(node, Block())
            elif kind in _HEADED:
                self._end()
                pending += self._body(node)[::-1]
            elif kind == "test_command" or kind in _ARITHMETIC:
                self._end()
                self._statement.words.append("[")
                self._find_substitutions(node)
                self._end()
            elif kind == "ERROR" and (text := self._text(node)).startswith(("'", '"')):
                self._statement.words.append(text[1:])  # a quote that is never closed
            elif node.child_count:
                pending += node.children[::-1]
            elif kind in (">&-", "<&-"):
                self._redirection = ""
            else:
                self._end()
                self._statement.piped |= self._text(node) in ("|", "|&")
        self._end()

    def _body(self, node: "Node") -> list["Node"]:
        if name := node.child_by_field_name("variable"):
            self._variables.pop(self._text(name), None)
        body = []
        for child in node.children:
            if child.type in _WORDS and child.type != "variable_assignment":
                self._value(child)
            else:
                body.append(child)
        if name := node.child_by_field_name("name"):
            self._nest(node.child_by_field_name("body") or node, Block(function=self._text(name)))
            return []
        return body

    def _nest(self, node: "Node", block: Block) -> Block:
        self._block.items.append(block)
        _Reader(self._source, block, self._budget, dict(self._variables)).read(node)
        return block

    def _add_word(self, node: "Node") -> None:
        text = self._text(node)
        gap = self._source[self._last_end : node.start_byte] if self._last_end >= 0 else b" "
        gap = gap.replace(b"\\\n", b"")
        # The grammar overlooks some line breaks, such as one before a backslash.
        if b"\n" in gap or text.startswith("\n"):
            self._end()
        word, words = self._value(node), self._statement.words
        if self._redirection:
            self._redirect(word)
        elif not gap and words:  # and it splits some words, such as at a line continuation
            words[-1] += word
        elif word != text and _VARIABLE.fullmatch(text):
            words += word.split()
        else:
            words.append(word)
        self._last_end = node.end_byte

    def _redirect(self, file: str) -> None:
        operator, statement = self._redirection.lstrip("01&"), self._statement
        self._redirection = ""
        if file.startswith(HERE):
            statement.document = file.removeprefix(HERE).replace(APOSTROPHE, "'")
        elif operator == "<":
            statement.reads.append(file)
        elif ">" in operator and not (operator.endswith("&") and file.isdigit()):
            (statement.writes if operator[0] == ">" else statement.error_writes).append(file)

    def _end(self) -> None:
        statement = self._statement
        self._redirection, self._last_end = "", -1
        if not statement.words and statement == Statement(piped=statement.piped):
            return
        self._block.items.append(statement)
        self._statement = Statement()
        names = [word for word in statement.words if word not in ("export", "local", "readonly")]
        if all(map(ASSIGNMENT.match, names)):
            for name, _, value in (word.partition("=") for word in names):
                is_known = len(value) < _MAX_VALUE_CHARS and not re.match(r".*(\$\(|`)", value)
                self._variables[name] = value if is_known else f"${name}"

    def _value(self, node: "Node") -> str:
        """What only running the script could tell stays as it was written."""
        self._budget.step()
        kind = node.type
        if kind in _JOINED:
            return "".join(map(self._value, node.children))
        if kind == "string":
            return self._string(node)
        text = self._text(node)
        if kind == "word":
            return re.sub(r"\\(.)", r"\1", text.lstrip("\n")) if "\\" in text else text
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), text[2:-1])
        if kind in _EXPANSIONS and (variable := _VARIABLE.fullmatch(text)):
            return self._variables.get(variable[1]) or variable[2] or text
        if kind == "command_substitution":
            return _output(self._nest(node, Block(substituted=True))) or text
        self._find_substitutions(node)
        return text

    def _string(self, node: "Node") -> str:
        pieces: list[str] = []
        position = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts the space before an expansion as part of it.
                start = child.end_byte - len(self._text(child).encode())
                pieces += _unescape(self._source[position:start]), self._value(child)
                position = child.end_byte
        return "".join([*pieces, _unescape(self._source[position : node.end_byte - 1])])

    def _find_substitutions(self, node: "Node") -> None:
        pending = [node]
        while pending:
            self._budget.step()
            node = pending.pop()
            if node.type in _SUBSTITUTIONS:
                self._nest(node, Block(substituted=True))
            else:
                pending += node.named_children[::-1]

    def _text(self, node: "Node") -> str:
        text = self._source[node.start_byte : node.end_byte].decode(errors="replace")
        return text if node.type == "word" else text.lstrip()


def _output(substitution: Block) -> str:
    match substitution.items:
        case [Statement(["which", program] | ["command", "-v", program])]:
            return f"$PATH/{program}"
        case [Statement(["cat"], document=document)]:
            return document
    return ""


def _unescape(quoted: bytes) -> str:
    return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", quoted.decode(errors="replace"))
