"""What a review is shown of an agent's own work. Most of a tool's output teaches nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from adapters.events import Category
from memory.journal import EntryKind, JournalEntry, shorten
from memory.text import one_line

CALL_LINE_CHARS = 160
ROUTINE_CALL_CHARS = 240
REMARK_CHARS = 1_000
OUTPUT_CHARS = 400  # a pipe hides a failure's exit status, so both ends of the output stay
VERDICT_CHARS = 500

_COMMANDS = (Category.COMMAND, Category.TEST)
# That one of these worked is all there is to learn from it.
_UNREMARKABLE = (
    Category.READ,
    Category.SEARCH,
    Category.EDIT,
    Category.WEB,
    Category.WIKI,
    Category.SKILL,
)


def as_lines(calls: Iterable[JournalEntry]) -> list[JournalEntry]:
    """For a memory review, which needs only to know what "that" was."""
    return [replace(c, text=shorten(one_line(c.text), CALL_LINE_CHARS), subject="") for c in calls]


def lessons(entries: Sequence[JournalEntry]) -> list[JournalEntry]:
    """For a skill review: every command and failure whole, test verdicts, and a trace of the rest.

    A result takes its call's id, and so its place, since calls run side by side.
    """
    calls = {e.call_id: e for e in entries if e.kind is EntryKind.TOOL_CALL}
    failed = {e.call_id for e in entries if not e.ok}
    shown, follows_failure = [], False
    for entry in entries:
        if entry.kind is EntryKind.TOOL_CALL:
            is_whole = entry.category in _COMMANDS or entry.call_id in failed or follows_failure
            text = entry.text if is_whole else shorten(entry.text, ROUTINE_CALL_CHARS)
            shown.append(replace(entry, text=text, subject=""))  # which the text repeats
            follows_failure = False
        elif entry.kind is EntryKind.TOOL_RESULT:
            call = calls.get(entry.call_id, entry)
            text = _gist(entry.text.strip(), call.category) if entry.ok else entry.text
            if text or not entry.ok:
                shown.append(replace(entry, id=call.id, text=text))
            follows_failure |= not entry.ok
        elif entry.kind is EntryKind.RELAYED:  # it may be the task, or the procedure itself
            shown.append(entry)
        else:
            shown.append(replace(entry, text=shorten(entry.text, REMARK_CHARS)))
    return shown


def _gist(output: str, category: Category | None) -> str:
    if category in _UNREMARKABLE:
        return ""
    if category is Category.TEST:
        return output if len(output) <= VERDICT_CHARS else f"… {output[-VERDICT_CHARS:]}"
    return shorten(output, OUTPUT_CHARS)
