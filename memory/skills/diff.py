"""What changed between two versions, for a person to read."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from memory.skills.bundle import MAIN, Bundle, BundleFile, FileKind

MAX_COMPARED_LINES = 3_000  # difflib is quadratic at worst


def diff(before: Bundle, after: Bundle) -> str:
    paths = sorted(before.keys() | after.keys(), key=lambda path: (path != MAIN, path))
    changed = (path for path in paths if before.get(path) != after.get(path))
    return "\n\n".join("\n".join(_file(p, before.get(p), after.get(p))) for p in changed)


def _file(path: str, old: BundleFile | None, new: BundleFile | None) -> Iterator[str]:
    notes = ["removed"] if new is None else ["new"] if old is None else []
    if new and new.kind is not (old.kind if old else FileKind.PLAIN):
        notes.append(new.kind)
    yield f"{path} ({', '.join(notes)})" if notes else path
    old_lines, new_lines = _lines(old), _lines(new)
    if old_lines is None or new_lines is None:
        yield f"{_size(old):,} → {_size(new):,} bytes"
    else:
        yield from islice(unified_diff(old_lines, new_lines, n=1, lineterm=""), 2, None)


def _lines(file: BundleFile | None) -> list[str] | None:
    text = file.text if file else ""
    if text is None or "\0" in text or text.count("\n") > MAX_COMPARED_LINES:
        return None
    return text.removesuffix("\n").split("\n") if text else []


def _size(file: BundleFile | None) -> int:
    return len(file.content) if file else 0
