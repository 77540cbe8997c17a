"""One pass over a conversation, and the Markdown that comes of it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import islice

from memory.journal import shorten
from reflection.gatekeeper.choice import BestSentences, RankedSentence
from reflection.gatekeeper.cues import Cue, Wording
from reflection.gatekeeper.history import HistoryTurn
from reflection.gatekeeper.pending import MAX_OPEN, OpenTasks
from reflection.gatekeeper.sentences import split_sentences

MAX_SENTENCE_CHARS = 400
MAX_TURN_CHARS = 600
_BATCH = 500  # sentences
_NO_CUES: frozenset[Cue] = frozenset()

_Said = tuple[str, str, HistoryTurn, int]  # a sentence, its heading, its turn and the turn's number


@dataclass(frozen=True, slots=True)
class DigestLimits:
    sentences: int = 6
    pending: int = 8
    turns: int = 4


@dataclass(frozen=True, slots=True)
class Digest:
    turns_read: int
    sentences: Sequence[RankedSentence]
    pending: Sequence[str]  # within the limit
    all_pending: Sequence[str]
    forgotten: int  # open tasks beyond `MAX_OPEN`
    last_turns: Sequence[HistoryTurn]


def digest(
    turns: Iterable[HistoryTurn], limits: DigestLimits, redact: Callable[[str], str]
) -> Digest:
    best, tasks = BestSentences(limits.sentences), OpenTasks()
    last: deque[HistoryTurn] = deque(maxlen=limits.turns)
    count = 0

    def sentences() -> Iterator[_Said]:
        nonlocal count
        for turn in turns:
            count += 1
            if len(turn.text) > MAX_SENTENCE_CHARS:  # it may be cut; the rest is redacted if chosen
                turn = HistoryTurn(turn.role, redact(turn.text))
            last.append(turn)
            for sentence, heading in split_sentences(turn.text):
                yield shorten(sentence, MAX_SENTENCE_CHARS), heading, turn, count

    said = sentences()
    while batch := list(islice(said, _BATCH)):
        _read(batch, best, tasks)
    clean = cache(redact)
    return Digest(
        turns_read=count,
        sentences=[
            replace(item, text=_safe(item.text, item.source.text, clean)) for item in best.best()
        ],
        pending=[_safe(task.text, task.source, clean) for task in tasks.best(limits.pending)],
        all_pending=[_safe(task.text, task.source, clean) for task in tasks.best(MAX_OPEN)],
        forgotten=tasks.forgotten,
        last_turns=[HistoryTurn(redact(turn.role), redact(turn.text)) for turn in last],
    )


def _read(batch: Sequence[_Said], best: BestSentences, tasks: OpenTasks) -> None:
    """Stage by stage, which suits the processor's caches and takes a sixth less time."""
    wordings = [Wording(sentence) for sentence, _, _, _ in batch]
    statements = []
    for (sentence, heading, turn, number), wording in zip(batch, wordings, strict=True):
        inherited = Wording(heading[-MAX_SENTENCE_CHARS:]).cues if heading else _NO_CUES
        cues = wording.cues | inherited if inherited else wording.cues
        tasks.move_to(number, turn.text)
        is_task = tasks.read(sentence, wording, inherited)
        is_heading = sentence[-1] == ":" and len(wording.terms) < 3
        if not is_heading and (not is_task or Cue.DECISION in cues):
            statements.append((sentence, wording, cues, turn))
    for statement in statements:
        best.read(*statement)


def _safe(sentence: str, message: str, redact: Callable[[str], str]) -> str:
    """Redacts by the whole message, since a secret may span sentences."""
    clean = redact(message)
    if clean == message or sentence in clean:
        return sentence
    terms = Wording(sentence).terms
    sentences = (text for text, _ in split_sentences(clean))
    nearest = max(sentences, key=lambda text: len(Wording(text).terms & terms), default=clean)
    return shorten(nearest, MAX_SENTENCE_CHARS)


def render(found: Digest, now: datetime) -> str:
    unlisted = len(found.all_pending) + found.forgotten - len(found.pending)
    sections = {
        "Compact summary": _bullets([sentence.text for sentence in found.sentences]),
        "Pendencies and next steps": _bullets(found.pending, unlisted),
        "Last turns": _bullets(
            [
                f"{turn.role}: {shorten(' '.join(turn.text.split()), MAX_TURN_CHARS)}"
                for turn in found.last_turns
            ]
        ),
    }
    body = "".join(f"\n## {heading}\n{text}\n" for heading, text in sections.items())
    return f"# Context summary — {now:%Y-%m-%d %H:%M:%S}\n{body}"


def render_pending(found: Digest) -> str:
    boxes = [f"[ ] {task}" for task in found.all_pending]
    return f"# Pending tasks\n\n{_bullets(boxes, found.forgotten)}\n"


def _bullets(items: Sequence[str], unlisted: int = 0) -> str:
    blocks = ["\n".join(f"- {item}" for item in items), f"({unlisted} more)" if unlisted else ""]
    return "\n\n".join(filter(None, blocks)) or "(none)"
