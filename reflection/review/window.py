"""The stretch of the journal that one review reads, and how it is cut to size."""

from dataclasses import dataclass, replace

from adapters.events import Category
from memory.journal import EntryKind, Journal, JournalEntry, shorten
from reflection.cadence import ReviewKind
from reflection.review.steps import as_lines, lessons

WINDOW_CHARS = 60_000
PERSON_CHARS = 48_000  # of those; what the person does not use goes to the rest
MAX_TURNS = 100
MAX_OTHER_ENTRIES = 400
SHORTEST_USEFUL_CHARS = 120
EARLIER_MESSAGE_CHARS = 1_500

_MESSAGES = (EntryKind.RELAYED, EntryKind.ASSISTANT)
# Each group has `MAX_OTHER_ENTRIES` to itself, so that many calls do not crowd out what was said.
_GROUPS: dict[ReviewKind, list[tuple[EntryKind, ...]]] = {
    ReviewKind.MEMORY: [_MESSAGES, (EntryKind.TOOL_CALL,)],
    ReviewKind.SKILL: [
        (*_MESSAGES, EntryKind.TOOL_CALL, EntryKind.TOOL_RESULT, EntryKind.SUBAGENT)
    ],
}


@dataclass(frozen=True, slots=True)
class Window:
    agent: str
    kind: ReviewKind
    after: int
    through: int
    entries: tuple[JournalEntry, ...]  # oldest first, each whole
    before: JournalEntry | None = None  # the agent's last message, which the first may answer

    @property
    def skills_used(self) -> frozenset[str]:
        failed = {e.call_id for e in self.entries if not e.ok}
        loads = (e for e in self.entries if e.category is Category.SKILL)
        return frozenset(e.subject for e in loads if e.call_id not in failed) - {""}


def open_window(journal: Journal, agent: str, kind: ReviewKind) -> Window:
    after, through = journal.bookmark(agent, kind.reader), journal.last_id(agent)
    words = [e for e in journal.read(agent, after, through, kinds=[EntryKind.USER]) if e.counted]
    if kind is ReviewKind.MEMORY and len(words) > MAX_TURNS:
        # A backlog takes several reviews, so that nothing the person said goes unread.
        through, words = words[MAX_TURNS].id - 1, words[:MAX_TURNS]
    entries = words[-MAX_TURNS:]
    for kinds in _GROUPS[kind]:
        others = journal.read(agent, after, through, kinds=kinds, newest=MAX_OTHER_ENTRIES)
        entries += [entry for entry in others if entry.counted]
    earlier = journal.read(agent, 0, after, kinds=[EntryKind.ASSISTANT], newest=MAX_TURNS)
    before = next((entry for entry in reversed(earlier) if entry.counted), None)
    return Window(agent, kind, after, through, tuple(sorted(entries, key=lambda e: e.id)), before)


def abridge(window: Window) -> list[JournalEntry]:
    """What the model reads: at most `WINDOW_CHARS` of text, in order, the earlier message first.

    The person's words are served first, and a memory review's tool calls last.
    """
    words = [e for e in window.entries if e.kind is EntryKind.USER]
    others = [e for e in window.entries if e.kind is not EntryKind.USER]
    if before := window.before:
        others.insert(0, replace(before, text=shorten(before.text, EARLIER_MESSAGE_CHARS)))
    if window.kind is ReviewKind.SKILL:
        others, calls = lessons(others), []
    else:
        calls = as_lines(e for e in others if e.kind is EntryKind.TOOL_CALL)
        others = [e for e in others if e.kind is not EntryKind.TOOL_CALL]
    shown = _share(words, PERSON_CHARS)
    for group in (others, calls):
        shown = shown + _share(group, WINDOW_CHARS - sum(len(entry.text) for entry in shown))
    return sorted(shown, key=lambda entry: (entry.id, entry.kind is EntryKind.TOOL_RESULT))


def _share(entries: list[JournalEntry], room: int) -> list[JournalEntry]:
    """Short entries stay whole and long ones split the rest. The oldest go if that is too thin."""
    if sum(len(entry.text) for entry in entries) <= room:
        return entries
    dropped = max(0, len(entries) - room // SHORTEST_USEFUL_CHARS)
    entries = sorted(entries[dropped:], key=lambda e: len(e.text))
    shared = []
    for served, entry in enumerate(entries):
        text = shorten(entry.text, room // (len(entries) - served))
        shared.append(replace(entry, text=text))
        room -= len(text)
    return shared
