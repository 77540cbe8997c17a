"""What a file tool would change, for a person who is asked to allow it."""

import difflib
import re

from adapters.session import Json

_HEADER = re.compile(r"^(?:Index: .*\n)?(?:=+\n)?--- .*\n\+\+\+ .*\n(?:@@.*\n)?", re.MULTILINE)


def preview_of_edit(arguments: Json) -> str:
    """A diff, from any CLI's arguments. Empty when they hold none."""
    match arguments:
        case {"old_string": str(old), "new_string": str(new)}:
            return _diff(old, new)
        case {"oldString": str(old), "newString": str(new)}:
            return _diff(old, new)
        case {"content": str(new)} | {"new_source": str(new)}:
            return _diff("", new)
        case {"patchText": str(patch)} | {"command": str(patch)} if patch.startswith("***"):
            return patch
    return ""


def without_header(diff: str) -> str:
    """The diff of a single file, for a card that names that file already."""
    header = _HEADER.match(diff)
    return diff[header.end() :] if header and not _HEADER.search(diff, header.end()) else diff


def _diff(old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="")
    return "\n".join(list(lines)[3:])  # the headers would name no file and no true line
