"""The stretch of the journal that one review reads, and how it is cut to size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from adapters.events import Category
from memory.journal import EntryKind, Journal, JournalEntry, shorten
from reflection.cadence import ReviewKind

WINDOW_CHARS = 60_000
PERSON_CHARS = 48_000  # of those; what the person does not use goes to the rest
MAX_TURNS = 100
MAX_OTHER_ENTRIES = 400
SHORTEST_USEFUL_CHARS = 120

_OTHER_KINDS = {
    ReviewKind.MEMORY: (EntryKind.RELAYED, EntryKind.ASSISTANT),
    ReviewKind.SKILL: (
        EntryKind.RELAYED,
        EntryKind.ASSISTANT,
        EntryKind.TOOL_CALL,
        EntryKind.TOOL_RESULT,
        EntryKind.SUBAGENT,
    ),
}


@dataclass(frozen=True, slots=True)
class Window:
    agent: str
    kind: ReviewKind
    after: int
    through: int
    entries: tuple[JournalEntry, ...]  # oldest first, each whole

    @property
    def skills_used(self) -> frozenset[str]:
        return frozenset(e.subject for e in self.entries if e.category is Category.SKILL) - {""}


def open_window(journal: Journal, agent: str, kind: ReviewKind) -> Window:
    after, through = journal.bookmark(agent, kind.reader), journal.last_id(agent)
    words = [e for e in journal.read(agent, after, through, kinds=[EntryKind.USER]) if e.counted]
    if kind is ReviewKind.MEMORY and len(words) > MAX_TURNS:
        # A backlog takes several reviews, so that nothing the person said goes unread.
        through, words = words[MAX_TURNS].id - 1, words[:MAX_TURNS]
    others = journal.read(agent, after, through, kinds=_OTHER_KINDS[kind], newest=MAX_OTHER_ENTRIES)
    entries = words[-MAX_TURNS:] + [entry for entry in others if entry.counted]
    return Window(agent, kind, after, through, tuple(sorted(entries, key=lambda e: e.id)))


def abridge(entries: Sequence[JournalEntry]) -> list[JournalEntry]:
    """At most `WINDOW_CHARS` of text, in order. The person's words are served first."""
    words = _share([e for e in entries if e.kind is EntryKind.USER], PERSON_CHARS)
    room = WINDOW_CHARS - sum(len(entry.text) for entry in words)
    others = _share([e for e in entries if e.kind is not EntryKind.USER], room)
    return sorted(words + others, key=lambda entry: entry.id)


def _share(entries: list[JournalEntry], room: int) -> list[JournalEntry]:
    """Short entries stay whole and long ones split the rest. The oldest go if that is too thin."""
    if sum(len(entry.text) for entry in entries) <= room:
        return entries
    entries = sorted(entries[-(room // SHORTEST_USEFUL_CHARS) :], key=lambda e: len(e.text))
    shared = []
    for served, entry in enumerate(entries):
        text = shorten(entry.text, room // (len(entries) - served))
        shared.append(replace(entry, text=text))
        room -= len(text)
    return shared
