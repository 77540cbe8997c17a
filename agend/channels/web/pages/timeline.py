"""A conversation in order of time, from three records. No I/O.

The journal has what the agent was told and did, the message store what people were shown, and the
change records what each turn did to the files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from adapters.events import Category
from agend.channels.web.pages.page import Part
from agend.fleet.prompts import ATTACHMENT
from agend.messaging.messages import Message
from agend.messaging.uploads import given_name
from agend.wording import clip, tool_title
from memory.journal import EntryKind, JournalEntry, shorten

CALL_CHARS = 1_000  # of a call, and of its result
SUBJECT_CHARS = 100
GIST_CALLS = 3
RECOGNISED_CHARS = 40
SAME_PROMPT_SECONDS = 0.5  # a prompt's two entries are stored together
_PROMPTS = (EntryKind.USER, EntryKind.RELAYED, EntryKind.CONTINUED)


@dataclass(frozen=True, slots=True)
class Said:
    """A prompt."""

    at: float
    words: str  # a person's own
    relayed: str  # whatever else it held: a quote, or what a schedule or an agent sent
    files: tuple[str, ...]
    speaker: str


@dataclass(frozen=True, slots=True)
class Step:
    """A tool call, or what the agent said between two."""

    entry: JournalEntry
    subject: str = ""
    detail: str = ""
    output: str = ""
    ok: bool | None = None  # None until a call has its result


@dataclass(frozen=True, slots=True)
class Steps:
    steps: tuple[Step, ...]
    calls: int
    failed: int
    gist: str  # what the last few were about


@dataclass(frozen=True, slots=True)
class Placed:
    """A part that is not from the journal."""

    at: float
    part: Part
    message: Message | None = None


def said(at: float, words: str, rest: str, speaker: str) -> Said:
    files = tuple(map(given_name, ATTACHMENT.findall(rest)))
    relayed = ATTACHMENT.sub("", rest).strip()
    if not words and relayed.startswith("/"):  # a command of the CLI's own
        words, relayed = relayed, ""
    return Said(at, words, relayed, files, speaker)


def timeline(
    entries: Sequence[JournalEntry],
    placed: Iterable[Placed],
    name_of: Callable[[str], str],
    after: Sequence[Placed],
) -> list[Part]:
    """`after` is what the next page begins with."""
    results = {one.call_id: one for one in entries if one.kind is EntryKind.TOOL_RESULT}
    steps = [one for one in entries if one.kind not in (*_PROMPTS, EntryKind.TOOL_RESULT)]
    items: list[JournalEntry | Placed] = [*_prompts(entries, name_of), *steps, *placed]
    items.sort(key=lambda item: item.at)
    runs = [list(run) for _, run in groupby(items, key=type)]
    parts: list[Part] = []
    for run, following in zip(runs, [*runs[1:], after], strict=False):
        parts += (one.part for one in run if isinstance(one, Placed))
        work = [one for one in run if isinstance(one, JournalEntry)]
        messages = [one.message for one in following if isinstance(one, Placed) and one.message]
        parts += _work(parts[-1].id if parts else "", work, results, messages)
    return parts


def _prompts(entries: Sequence[JournalEntry], name_of: Callable[[str], str]) -> Iterator[Placed]:
    prompts: list[tuple[JournalEntry, str]] = []  # each with the rest of its text
    for entry in (one for one in entries if one.kind in _PROMPTS):
        last = prompts[-1][0] if prompts else entry
        is_rest = (last.kind, entry.kind) == (EntryKind.RELAYED, EntryKind.USER)
        if is_rest and last.id + 1 == entry.id and entry.at - last.at < SAME_PROMPT_SECONDS:
            prompts[-1] = entry, last.text
        else:
            prompts.append((entry, "" if entry.kind is EntryKind.USER else entry.text))
    for entry, rest in prompts:
        words = entry.text if entry.kind is EntryKind.USER else ""
        prompt = said(entry.at, words, rest, name_of(entry.person) if entry.person else "")
        yield Placed(entry.at, Part(f"said:{entry.id}", "said", prompt))


def _work(
    after: str,
    work: list[JournalEntry],
    results: dict[str | None, JournalEntry],
    following: list[Message],
) -> Iterator[Part]:
    """Named `after` the part before it, since a long turn's first calls drop off the page."""
    end = max(
        (n for n, one in enumerate(work, 1) if one.kind is not EntryKind.ASSISTANT), default=0
    )
    if steps := tuple(_step(entry, results.get(entry.call_id)) for entry in work[:end]):
        calls = [step for step in steps if step.entry.kind is EntryKind.TOOL_CALL]
        failed = sum(call.ok is False for call in calls)
        gist = ", ".join([*dict.fromkeys(call.subject for call in calls)][-GIST_CALLS:])
        yield Part(f"steps:{after}", "steps", Steps(steps, len(calls), failed, gist))
    for remark in work[end:]:
        if not any(_carries(message, remark.text) for message in following):
            yield Part(f"remark:{remark.id}", "remark", remark.text)


def _carries(message: Message, remark: str) -> bool:
    """What an agent said last is its answer, or is passed on in another message."""
    return message.markdown or remark.strip()[:RECOGNISED_CHARS] in message.text + message.details


def _step(entry: JournalEntry, result: JournalEntry | None) -> Step:
    if entry.kind is not EntryKind.TOOL_CALL:
        return Step(entry)
    output, ok = (shorten(result.text, CALL_CHARS), result.ok) if result else ("", None)
    name = tool_title(entry.subject) if entry.category is Category.OTHER else entry.subject
    subject = clip(name or entry.tool, SUBJECT_CHARS)
    return Step(entry, subject, shorten(entry.detail, CALL_CHARS), output, ok)
