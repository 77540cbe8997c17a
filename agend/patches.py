"""A unified diff as files and numbered rows, for whatever draws it."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

LONG_ROWS = 400  # a longer file starts folded, unless it is the only one
_FILE = "\ndiff --git "
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
KINDS = {"+": "add", "-": "del", "\\": "note"}
_REMARKS = ("new file", "deleted file", "old mode", "new mode", "rename from", "Binary files")
_RENAMED, _NEW_NAME = "rename to ", "+++ "


class Row(NamedTuple):
    kind: str  # add, del or note; empty for a line that stays
    number: int  # 0 for a note
    text: str


@dataclass(slots=True)
class PatchedFile:
    name: str
    rows: list[Row] = field(default_factory=list)
    added: int = 0
    removed: int = 0

    @property
    def is_long(self) -> bool:
        return len(self.rows) > LONG_ROWS


def looks_like_patch(text: str) -> bool:
    return text.startswith(_FILE.lstrip())


def files_of(patch: str) -> list[PatchedFile]:
    """Without Git's headers, all of it is one file's."""
    _, *sections = f"\n{patch}".split(_FILE)
    return [_file(one) for one in sections or ([f"\n{patch}"] if patch else [])]


def _file(section: str) -> PatchedFile:
    header, *lines = section.removesuffix("\n").split("\n")
    second = header[len(header) // 2 + 1 :]  # of `a/NAME b/NAME`, unless it was renamed
    file, old, new, in_hunk = PatchedFile(_unquoted(second).removeprefix("b/")), 0, 0, False
    for line in (line.removesuffix("\r") for line in lines):
        kind = KINDS.get(line[:1], "")
        if hunk := _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            file.rows.append(Row("note", 0, line))
        elif in_hunk and kind != "note":
            file.rows.append(Row(kind, old if kind == "del" else new, line))
            old, new = old + (kind != "add"), new + (kind != "del")
            file.added += kind == "add"
            file.removed += kind == "del"
        elif line.startswith(_RENAMED):
            file.name = _unquoted(line.removeprefix(_RENAMED))
        elif line.startswith(_NEW_NAME) and not header:
            file.name = line.removeprefix(_NEW_NAME).removeprefix("b/")
        elif in_hunk or line.startswith(_REMARKS):
            file.rows.append(Row("note", 0, line))
    return file


def _unquoted(name: str) -> str:
    """Git puts an awkward name in quotes, with C's escapes."""
    with suppress(ValueError):
        if name.startswith('"'):
            return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
    return name
