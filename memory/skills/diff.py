"""What changed between two versions, for a person to read."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from memory.skills.bundle import MAIN, Bundle, BundleFile, FileKind

MAX_COMPARED_LINES = 3_000  # difflib is quadratic at worst

_File = BundleFile | None


def diff(before: Bundle, after: Bundle) -> str:
    """Short, for a chat."""
    return "\n\n".join("\n".join(_brief(*change)) for change in _changes(before, after))


def patch(before: Bundle, after: Bundle) -> str:
    """With headers like Git's, for what draws a diff file by file."""
    return "\n".join(line for change in _changes(before, after) for line in _headed(*change))


def _changes(before: Bundle, after: Bundle) -> list[tuple[str, _File, _File]]:
    paths = sorted(before.keys() | after.keys(), key=lambda path: (path != MAIN, path))
    return [(p, before.get(p), after.get(p)) for p in paths if before.get(p) != after.get(p)]


def _brief(path: str, old: _File, new: _File) -> Iterator[str]:
    notes = ["removed"] if new is None else ["new"] if old is None else []
    notes += _new_kind(old, new)
    yield f"{path} ({', '.join(notes)})" if notes else path
    hunks = _hunks(old, new, context=1)
    yield from [_sizes(old, new)] if hunks is None else hunks


def _headed(path: str, old: _File, new: _File) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}"
    yield from ["deleted file"] if new is None else ["new file"] if old is None else []
    yield from (f"new mode {kind}" for kind in _new_kind(old, new))
    hunks = _hunks(old, new, context=3)
    yield from [f"Binary files or long ones: {_sizes(old, new)}"] if hunks is None else hunks


def _new_kind(old: _File, new: _File) -> list[FileKind]:
    return [new.kind] if new and new.kind is not (old.kind if old else FileKind.PLAIN) else []


def _hunks(old: _File, new: _File, context: int) -> Iterator[str] | None:
    old_lines, new_lines = _lines(old), _lines(new)
    if old_lines is None or new_lines is None:
        return None
    return islice(unified_diff(old_lines, new_lines, n=context, lineterm=""), 2, None)


def _lines(file: _File) -> list[str] | None:
    text = file.text if file else ""
    if text is None or "\0" in text or text.count("\n") > MAX_COMPARED_LINES:
        return None
    return text.removesuffix("\n").split("\n") if text else []


def _sizes(old: _File, new: _File) -> str:
    before, after = (len(file.content) if file else 0 for file in (old, new))
    return f"{before:,} → {after:,} bytes"
