"""A turn's events, folded into what its progress message shows. No I/O and no clock."""

from dataclasses import dataclass, replace

from adapters.events import (
    AssistantText,
    Category,
    Event,
    PlanStep,
    PlanUpdated,
    ToolFinished,
    ToolStarted,
)
from agend.features.progress.verdict import verdict
from agend.sentences import ending, plain_line, sentences
from agend.wording import tool_title

SAID_BYTES = 130  # about three lines on a phone
RECENT_CALLS = 3
MAX_OPEN_CALLS = 50  # a transcript may never give a call's result
MAX_NOTES = 5
MAX_SUBJECTS = 200  # in one category
# Their names say more than a description would.
NAMED = (Category.SKILL, Category.WIKI, Category.TEST, Category.EDIT)


@dataclass(frozen=True, slots=True)
class Item:
    """All the calls of one category on one subject."""

    category: Category
    subject: str
    times: int = 1
    running: bool = True  # the latest
    verdicts: tuple[bool, ...] = ()  # the latest, after the other one if that has come too
    unsure: bool = False  # the latest gave none


@dataclass(frozen=True, slots=True)
class Progress:
    items: tuple[Item, ...] = ()  # the most recently touched last
    running: tuple[ToolStarted, ...] = ()
    recent: tuple[ToolStarted, ...] = ()
    calls: int = 0
    plan: tuple[PlanStep, ...] = ()
    said: str = ""
    notes: tuple[tuple[str, int], ...] = ()  # AgEnD's own lines, each with how often it came


def fold(progress: Progress, event: Event) -> Progress:
    match event:
        case AssistantText(text):
            return replace(progress, said=ending(sentences(text), SAID_BYTES) or progress.said)
        case ToolStarted(bookkeeping=False):
            item = Item(event.category, _subject_of(event))
            if earlier := _item_of(progress, event):
                item = replace(earlier, times=earlier.times + 1, running=True)
            return replace(
                progress,
                items=_with(progress.items, item),
                running=(*progress.running, event)[-MAX_OPEN_CALLS:],
                recent=(*progress.recent, event)[-RECENT_CALLS:],
                calls=progress.calls + 1,
            )
        case ToolFinished(call_id):
            call = next((call for call in progress.running if call.call_id == call_id), None)
            if call is None:
                return progress
            done, ok = _item_of(progress, call), verdict(call, event)
            return replace(
                progress,
                items=tuple(_ended(i, ok=ok) if i is done else i for i in progress.items),
                running=tuple(other for other in progress.running if other is not call),
            )
        case PlanUpdated(steps):
            return replace(progress, plan=tuple(replace(s, text=plain_line(s.text)) for s in steps))
    return progress


def noted(progress: Progress, line: str) -> Progress:
    notes = dict(progress.notes)
    times = notes.pop(line, 0) + 1
    return replace(progress, notes=(*notes.items(), (line, times))[-MAX_NOTES:])


def _subject_of(call: ToolStarted) -> str:
    described = "" if call.category in NAMED else call.description.strip().rstrip(".。")
    name = tool_title(call.subject) if call.category is Category.OTHER else call.subject
    return described or name


def _ended(item: Item, *, ok: bool | None) -> Item:
    if ok is None:
        return replace(item, running=False, unsure=True)
    other = (not ok,) if (not ok) in item.verdicts else ()
    return replace(item, running=False, verdicts=(*other, ok), unsure=False)


def _item_of(progress: Progress, call: ToolStarted) -> Item | None:
    key = (call.category, _subject_of(call))
    return next((item for item in progress.items if (item.category, item.subject) == key), None)


def _with(items: tuple[Item, ...], new: Item) -> tuple[Item, ...]:
    others = [item for item in items if item.category is not new.category]
    alike = [i for i in items if i.category is new.category and i.subject != new.subject]
    return (*others, *alike[-MAX_SUBJECTS:], new)
