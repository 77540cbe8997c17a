"""Changes values in fleet.yaml and leaves every other character as the person wrote it.

Loading and dumping the whole file would drop their comments and tidy their layout. So only the new
values are dumped, and spliced into the text at the parser's marks. The result is read back and
compared with what was meant before it is saved.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from agend.config.document import (
    MERGE_KEY,
    ConfigError,
    Entry,
    Key,
    Node,
    children_of,
    parse,
    read_bytes,
    text_of,
)
from memory.files import write_atomically

ATTEMPTS = 5  # when the file keeps changing between reading and writing
USUAL_INDENT = 2
# PyYAML quotes what YAML 1.1 would take for a number. YAML 1.2 also has `1e3`, `0o7` and `09`.
_LIKE_A_NUMBER = re.compile(r"0o[0-7]+|[-+]?[0-9.]+([eE][-+]?[0-9]+)?")


def set_values(path: Path, changes: Mapping[Key, object]) -> None:
    """Raises `ConfigError`, and changes nothing, if the file is broken at this moment.

    Missing mappings are created. A number in a key steps into an existing item of a list.
    """

    def change(text: str) -> str:
        for key, value in changes.items():
            text = _with_value(path, text, key, json.loads(json.dumps(value, default=_plain)))
        return text

    _rewrite(path, change)


def remove_value(path: Path, key: Key) -> None:
    """Take a key out of a mapping, if it is there. Raises as `set_values` does."""
    _rewrite(path, lambda text: _without_value(path, text, key))


def _rewrite(path: Path, change: Callable[[str], str]) -> None:
    for _ in range(ATTEMPTS):
        before = read_bytes(path)
        text = change(text_of(path, before))
        if read_bytes(path) == before:
            write_atomically(path, _encoded_like(before, text))
            return
    raise ConfigError(path, "is being changed by another program. Try again.")


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _with_value(path: Path, text: str, key: Key, value: object) -> str:
    document = parse(path, text)
    for length in range(1, len(key)):
        parent, part = _at(document.data, key[:length]), key[length]
        if isinstance(part, str) and not isinstance(parent, dict | None):
            raise document.error(key[:length], "must hold `key: value` lines.")
        if isinstance(part, int) and not isinstance(children_of(parent).get(part), dict):
            raise document.error(key[: length + 1], "is no longer in the file.")
    wanted = _replaced(document.data, key, value)
    text = _splice(text, document.root, key, value)
    # A change inside an anchor also reaches its aliases, which must keep what they had.
    for _ in range(ATTEMPTS):
        result = parse(path, text)
        strays = list(_differences(result.data, wanted, ()))
        if not strays:
            return text
        for stray in strays:
            text = _splice(text, parse(path, text).root, stray, _at(wanted, stray))
    raise document.error(key, "cannot be changed safely. Write its block without aliases.")


def _without_value(path: Path, text: str, key: Key) -> str:
    document = parse(path, text)
    siblings = dict(children_of(_at(document.data, key[:-1])))
    if key[-1] not in siblings:
        return text
    del siblings[key[-1]]
    with suppress(ConfigError, KeyError):  # something else refers to it, or it was merged in
        assert document.root
        mapping = reduce(lambda node, part: node.children[part].node, key[:-1], document.root)
        text = _cut(text, mapping, mapping.children[key[-1]])
        allowed = (siblings, siblings or None)  # a key with nothing under it is null
        if parse(path, text).data in [_replaced(document.data, key[:-1], one) for one in allowed]:
            return text
    raise document.error(key, "cannot be removed safely. Write the file without its anchors.")


def _cut(text: str, mapping: Node, entry: Entry) -> str:
    start, end = entry.key.opening.start_mark.index, _end(text, entry.node)
    if mapping.opening.flow_style:
        return text[:start] + re.sub(r"\A\s*,[ \t]*", "", text[end:])
    return text[: text.rfind("\n", 0, start) + 1] + text[end:].partition("\n")[2]


def _at(data: Any, key: Key) -> Any:
    for part in key:
        data = children_of(data).get(part)
    return data


def _replaced(data: Any, key: Key, value: Any) -> Any:
    if not key:
        return value
    children = children_of(data) | {key[0]: _replaced(_at(data, key[:1]), key[1:], value)}
    return list(children.values()) if isinstance(data, list) else children


def _differences(found: Any, wanted: Any, key: Key) -> Iterator[Key]:
    if isinstance(found, dict) and isinstance(wanted, dict):
        for name in found | wanted:
            yield from _differences(found.get(name), wanted.get(name), (*key, name))
    elif found != wanted:
        yield key


def _splice(text: str, root: Node | None, key: Key, value: object) -> str:
    if root is None:
        return _insert_lines(text, len(text), _block(_replaced({}, key, value), 0, USUAL_INDENT))
    step = _indent_step(root)
    mapping = root
    while key[0] in mapping.children:
        entry, key = mapping.children[key[0]], key[1:]
        if not key or not entry.node.children:
            return _replace(text, mapping, entry, key, value, step)
        mapping = entry.node
    addition = {key[0]: _replaced(mapping.value.get(key[0]), key[1:], value)}
    if mapping.opening.flow_style:
        last = list(mapping.children.values())[-1:]
        at = last[0].node.end.index if last else mapping.opening.end_mark.index
        return f"{text[:at]}{', ' if last else ''}{_flow(addition)[1:-1]}{text[at:]}"
    return _insert_lines(text, _end(text, mapping), _block(addition, _column(mapping), step))


def _replace(text: str, parent: Node, entry: Entry, rest: Key, value: Any, step: int) -> str:
    old = entry.node
    start, end = old.opening.start_mark.index, _end(text, old)
    if rest and isinstance(old.opening, yaml.AliasEvent) and isinstance(old.value, dict):
        own = {rest[0]: _replaced(old.value.get(rest[0]), rest[1:], value)}
        return f"{text[:start]}{{{MERGE_KEY}: {text[start:end]}, {_flow(own)[1:]}{text[end:]}"
    value = _replaced(old.value, rest, value)
    anchor = "" if isinstance(old.opening, yaml.AliasEvent) else old.opening.anchor
    head = f"&{anchor} " if anchor else ""
    if old.children or start >= end or isinstance(value, dict):
        start, head = entry.key.end.index, f": {head}"
    if isinstance(value, dict) and value and not parent.opening.flow_style:
        text = text[:start] + head.rstrip() + text[end:]
        return _insert_lines(text, start, _block(value, _column(parent) + step, step))
    return text[:start] + head + _quoted_like(old, value) + text[end:]


def _end(text: str, node: Node) -> int:
    """A block scalar's own end lies after the blank lines that follow it."""
    return len(text[: node.end.index].rstrip())


def _insert_lines(text: str, after: int, lines: str) -> str:
    """Insert below the line that holds the index `after`."""
    at = text.find("\n", after) + 1
    if at:
        return text[:at] + lines + text[at:]
    return text + ("\n" if text and not text.endswith("\n") else "") + lines


def _column(mapping: Node) -> int:
    return int(next(iter(mapping.children.values())).key.opening.start_mark.column)


def _indent_step(root: Node) -> int:
    for entry in root.children.values():
        node = entry.node
        if isinstance(node.value, dict) and node.children and not node.opening.flow_style:
            return _column(node) - _column(root)
    return USUAL_INDENT


def _quoted_like(old: Node, value: object) -> str:
    quote = getattr(old.opening, "style", None)
    if quote not in ('"', "'") or not isinstance(value, str) or not value.isprintable():
        return _flow(value)
    if quote == '"':
        return json.dumps(value, ensure_ascii=False)
    return "'" + value.replace("'", "''") + "'"


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return _dump(value, flow=True, step=USUAL_INDENT).strip()
    return _dump([value], flow=True, step=USUAL_INDENT).strip()[1:-1]


def _block(mapping: object, column: int, step: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * column, _dump(mapping, flow=False, step=step))


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # a list goes under its key

    def represent_str(self, data: str) -> yaml.ScalarNode:
        quoted = not data.isprintable() or _LIKE_A_NUMBER.fullmatch(data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if quoted else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def _dump(value: object, *, flow: bool, step: int) -> str:
    return yaml.dump(
        value,
        Dumper=_Dumper,
        default_flow_style=flow,
        indent=step,
        width=1 << 30,
        sort_keys=False,
        allow_unicode=True,
    )


def _encoded_like(original: bytes, text: str) -> bytes:
    encoding = json.detect_encoding(original)
    line_end = re.search(r"\r\n|\r|\n", original.decode(encoding))
    return text.replace("\n", line_end[0] if line_end else "\n").encode(encoding)
