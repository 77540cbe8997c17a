"""YAML 1.2 text as plain data that remembers where each key was written.

PyYAML supplies the events. The data is built here, because its own loader reads YAML 1.1
(`off` is false), lets a repeated key win silently, and expands aliases without limit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from agend.errors import UserError
from memory.files import decode

MAX_FILE_BYTES = 1024 * 1024  # 240 instances with every default spelled out take a tenth of it
MAX_VALUES = 200_000  # once aliases are expanded
VALUE_CHARS = 100  # a text counts as one more value for each so many characters
MAX_DEPTH = 32
MERGE_KEY = "<<"

Key = tuple[str | int, ...]
Data = dict[str, Any]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_STANDARD_TAGS = ("str", "int", "float", "bool", "null", "map", "seq")
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_RADIX_INTEGER = re.compile(r"0x[0-9a-fA-F]{1,30}|0o[0-7]{1,30}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
_BOT_TOKEN = re.compile(r"[0-9]{5,16}:[\w-]{30,}")
# What web pages, editors and input methods leave in a line, and is hard to see.
_SLIPS = {
    r" *\t": "is indented with a tab. Use spaces.",
    r" *[\u00a0\u3000]": "is indented with a no-break or full-width space. Use ordinary spaces.",
    r" *[\w-]+:[\u00a0\u3000]": "has a no-break or full-width space after the colon. Retype it.",
    r" *[\w-]+：": "has a full-width colon. Write `key: value` with an ordinary one.",
    r"```": "is a Markdown fence. Delete the line.",
}


class ConfigError(UserError):
    """Reads `file:line: key: what is wrong. What to do.`"""

    def __init__(self, path: Path, problem: str, line: int | None = None, key: Key = ()) -> None:
        super().__init__(_describe(path, problem, line, key))
        self.path, self.line, self.key = path, line, key


@dataclass(slots=True)
class Node:
    """A value and its place in the text. An alias has a place of its own and no children."""

    value: Any
    opening: Any  # the PyYAML event that starts it
    end: Any  # the mark after its last character
    size: int = 1  # values in it, with aliases expanded
    depth: int = 1
    children: dict[str | int, "Entry"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Entry:
    key: Node  # for an item of a list, the item itself
    node: Node


@dataclass(slots=True)
class Document:
    path: Path
    root: Node | None
    warnings: list[tuple[int, str]] = field(default_factory=list)

    @property
    def data(self) -> Data:
        return self.root.value if self.root else {}

    def line(self, key: Key) -> int | None:
        """Where the key is, or else the nearest thing that would contain it."""
        node, line = self.root, None
        for part in key:
            if node is None or part not in node.children:
                break
            entry = node.children[part]
            node, line = entry.node, _line(entry.key.opening)
        return line

    def error(self, key: Key, problem: str) -> ConfigError:
        return ConfigError(self.path, problem, self.line(key), key)

    def warn(self, key: Key, problem: str) -> None:
        line = self.line(key)
        self.warnings.append((line or 0, _describe(self.path, problem, line, key)))


def children_of(data: Any) -> dict[Any, Any]:
    """What is in a mapping or a list, by the next part of its `Key`."""
    if isinstance(data, list):
        return dict(enumerate(data))
    return data if isinstance(data, dict) else {}


def has_key(data: Any, key: Key) -> bool:
    return not key or (key[0] in children_of(data) and has_key(data[key[0]], key[1:]))


def read_bytes(path: Path) -> bytes:
    """A missing file is an empty one."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise ConfigError(path, f"cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise ConfigError(
            path, f"is over the limit of {MAX_FILE_BYTES // 1024} KiB. Is it the right file?"
        )
    return content


def text_of(path: Path, content: bytes) -> str:
    try:
        return decode(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ConfigError(path, "is not UTF-8 text. Save the file as UTF-8.", line) from None


def read_text(path: Path) -> str:
    return text_of(path, read_bytes(path))


def parse(path: Path, text: str) -> Document:
    try:
        root = _Builder(path, yaml.parse(text, _LOADER)).document()
    except yaml.YAMLError as error:
        raise _syntax_error(path, text, error) from None
    if root and not isinstance(root.value, dict):
        problem = "must hold `key: value` lines, such as `channel:` and `instances:`."
        raise ConfigError(path, problem, _line(root.opening))
    return Document(path, root)


class _Builder:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._values = 0

    def document(self) -> Node | None:
        root = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self._node(event, ())
            if node.value is None:
                continue
            if root:
                raise self._error(event, (), "starts a second document. Remove the `---` above.")
            root = node
        return root

    def _node(self, event: Any, key: Key) -> Node:
        node = Node(None, event, event.end_mark)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                problem = "this alias has no anchor above it. If it is text, put it in quotes."
                raise self._error(event, key, problem)
            target = self._anchors[event.anchor]
            node.value, node.size, node.depth = target.value, target.size, target.depth
        elif isinstance(event, yaml.ScalarEvent):
            node.size += len(event.value) // VALUE_CHARS
        self._count(node, key)
        if isinstance(event, yaml.AliasEvent):
            return node
        if event.tag and event.tag.removeprefix("tag:yaml.org,2002:") not in _STANDARD_TAGS:
            raise self._error(event, key, "`!` starts a YAML tag. Put the value in quotes.")
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or (event.tag or "").endswith(":str")
            node.value = event.value if is_text else _plain_scalar(event.value)
        else:
            self._fill(node, key)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _count(self, node: Node, key: Key) -> None:
        self._values += node.size
        if self._values > MAX_VALUES:
            problem = f"the file expands to over {MAX_VALUES:,} values. Use fewer aliases."
            raise self._error(node.opening, key, problem)
        if len(key) + node.depth > MAX_DEPTH:
            problem = f"is nested over {MAX_DEPTH} levels deep. Check the brackets."
            raise self._error(node.opening, key[:3], problem)

    def _fill(self, node: Node, key: Key) -> None:
        is_list = isinstance(node.opening, yaml.SequenceStartEvent)
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            if is_list:
                name: str | int = len(node.children)
                label = child = self._node(event, (*key, name))
            else:
                name = self._new_key(event, node, key)
                label = Node(name, event, event.end_mark)
                child = self._node(next(self._events), (*key, name))
            node.children[name] = Entry(label, child)
            node.size += child.size
            node.depth = max(node.depth, child.depth + 1)
            node.end = child.end
        if node.opening.flow_style:
            node.end = event.end_mark
        values = {name: entry.node.value for name, entry in node.children.items()}
        node.value = list(values.values()) if is_list else self._merged(values, node, key)

    def _new_key(self, event: Any, mapping: Node, key: Key) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self._error(event, key, "a key must be text. If this is a value, quote it.")
        name: str = event.value
        if not name.isascii() and not event.style and (slip := _slip_in(name)):
            raise self._error(event, (), slip)
        if name in mapping.children:
            first = _line(mapping.children[name].key.opening)
            problem = f"appears twice, first on line {first}. Keep one, or join the two."
            raise self._error(event, (*key, name), problem)
        return name

    def _merged(self, values: dict[Any, Any], mapping: Node, key: Key) -> Data:
        sources = values.pop(MERGE_KEY, [])
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                opening = mapping.children[MERGE_KEY].key.opening
                raise self._error(opening, key, "`<<` needs the alias of a mapping: `<<: *base`.")
            values = source | values
        return values

    def _error(self, event: Any, key: Key, problem: str) -> ConfigError:
        return ConfigError(self._path, problem, _line(event), key)


def _plain_scalar(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        number: float = int(text)
    elif _RADIX_INTEGER.fullmatch(text):
        return int(text, 0)
    elif _FLOAT.fullmatch(text):
        number = float(text)
    else:
        return text
    # `model: 5.10` must not become 5.1. Where a number is wanted, the models accept its text.
    return number if str(number) == text else text


def _syntax_error(path: Path, text: str, error: yaml.YAMLError) -> ConfigError:
    """PyYAML's own message is not used whole: it quotes the line, which may hold a secret."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        return ConfigError(path, "holds a control character. Delete it.", line)
    lines = text.split("\n")
    index = min(error.problem_mark.line, len(lines) - 1)
    for number in (index + 1, max(index, 1)):  # the parser often notices a line late
        if slip := _slip_in(lines[number - 1]):
            return ConfigError(path, slip, number)
    problem = f"is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != index:
        problem += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    remedy = "Check the indentation, and put quotes round text that holds `: ` or ` #`."
    return ConfigError(path, f"{problem}. {remedy}", index + 1)


def _slip_in(line: str) -> str | None:
    return next((problem for pattern, problem in _SLIPS.items() if re.match(pattern, line)), None)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _describe(path: Path, problem: str, line: int | None, key: Key) -> str:
    dotted = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)[1:]
    shown = dotted if dotted.isprintable() else ascii(dotted)
    parts = (f"{path}:{line}" if line else str(path), shown, problem)
    return _BOT_TOKEN.sub("[redacted]", ": ".join(filter(None, parts)))
