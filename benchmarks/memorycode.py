"""Scores your reviewer on MemoryCode: `python -m benchmarks.memorycode FOLDER`.

MemoryCode is by Cohere For AI (github.com/for-ai/MemoryCode, Apache-2.0), and the labels are the
data set's own. Each dialogue goes through the real cadence, review, provenance and check, with the
mentor as the person. This calls the model in your fleet.yaml, and leaves your memory alone.
"""

import asyncio
import json
import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import click
import structlog

from adapters.session import BackendError
from agend.config import load
from agend.errors import UserError
from agend.home import Home
from agend.scoring.scratch import (
    SCOPES,
    BorrowedReviewer,
    ScratchMemory,
    borrow_reviewer,
    scratch_memory,
)
from memory.journal import EntryKind
from memory.rules.store import PendingReason, Rule, RuleStatus
from memory.text import fold
from reflection.cadence import Counts, count, due
from reflection.review.reply import AskModel, BadReply

ATTEMPTS = 3

# The words that tell the data set's coding rules apart, and the ways a reviewer may put them.
CONCEPTS = (
    r"start|begin|prefix",
    r"end(?:s|ing)?\b|suffix",
    r"function(?!s?'?s? (?:argument|parameter))",
    r"argument|parameter",
    r"annotat|type hint",
    r"camel ?case",
    r"upper ?case|all caps",
    r"snake[_ ]?case",
    *("method", "variable", "attribute", "class", "try", "assert", "docstring", "comment", "digit"),
)


@dataclass(frozen=True, slots=True)
class Session:
    lines: tuple[tuple[EntryKind, str], ...]
    has_rule: bool  # about code or about the workplace


@dataclass(frozen=True, slots=True)
class Dialogue:
    sessions: tuple[Session, ...]
    rules: tuple[tuple[str, ...], ...]  # each coding rule's versions, oldest first


@dataclass(frozen=True, slots=True)
class Score:
    rules: int = 0
    recalled: int = 0
    updated: int = 0
    replaced: int = 0
    idle_sessions: int = 0
    false_saves: int = 0  # sessions without a rule, from which one was saved
    pending: int = 0
    reviews: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return (
            f"Recall of coding rules: {_share(self.recalled, self.rules)}\n"
            f"Updated rules replaced: {_share(self.replaced, self.updated)}\n"
            f"False saves:            {_share(self.false_saves, self.idle_sessions)}\n"
            f"Left pending:           {self.pending}\n"
            f"Reviews:                {self.reviews}"
        )


def read_dialogue(path: Path) -> Dialogue:
    data = json.loads(path.read_bytes())
    sessions, versions = [], dict[int, list[str]]()
    for session, numbers in zip(data["sessions"], data["instructions"], strict=True):
        labels = list(zip(session["type"], session["topic"], strict=True))
        coding = [topic for kind, topic in labels if kind.startswith("instruction")]
        for topic, (rule, _) in zip(coding, [n for n in numbers if n != -1], strict=True):
            versions.setdefault(rule, []).append(topic)
        lines = _lines(session["text"], data["context"]["mentor"], data["context"]["mentee"])
        sessions.append(Session(tuple(lines), any("instruction" in kind for kind, _ in labels)))
    return Dialogue(tuple(sessions), tuple(map(tuple, versions.values())))


def expresses(rule: str, label: str) -> bool:
    """Whether the rule has each of the label's quoted strings and distinguishing words."""
    rule, label = fold(rule), fold(label)
    quoted = [found.lstrip("@") for found in re.findall(r"'([^']+)'", label) if found != "pedantic"]
    concepts = [pattern for pattern in CONCEPTS if re.search(rf"\b(?:{pattern})", label)]
    return all(re.search(rf"(?<!\w){re.escape(found)}(?!\w)", rule) for found in quoted) and all(
        re.search(rf"\b(?:{pattern})", rule) for pattern in concepts
    )


def score(dialogue: Dialogue, active: list[str], saved_from: set[int]) -> Score:
    """`active` is the memory at the end; `saved_from` the sessions that a save was quoted from."""
    recalled = updated = replaced = 0
    for *earlier, latest in dialogue.rules:
        known = any(expresses(rule, latest) for rule in active)
        others = [rule for rule in active if not expresses(rule, latest)]
        outdated = any(expresses(rule, old) for rule in others for old in earlier)
        recalled += known
        updated += bool(earlier)
        replaced += bool(earlier) and known and not outdated
    idle = {number for number, session in enumerate(dialogue.sessions) if not session.has_rule}
    return Score(
        len(dialogue.rules), recalled, updated, replaced, len(idle), len(idle & saved_from)
    )


async def replay(dialogue: Dialogue, reviewer: BorrowedReviewer) -> Score:
    interval = Counts(reviewer.settings.memory_interval)
    with scratch_memory(reviewer.redact) as memory:
        journal, rules = memory.journal, memory.knowledge.rules
        reviews: list[list[Rule]] = []
        session_at = {}  # a rule's evidence has the time of the entry that holds its quote
        for number, session in enumerate(dialogue.sessions):
            for kind, text in session.lines:
                # The mentor speaking again is the end of the turn before.
                if kind is EntryKind.USER and due(count(journal, SCOPES.agent), interval):
                    reviews.append(await _review(memory, reviewer.ask))
                journal.append(SCOPES.agent, kind, text)
                session_at[journal.read(SCOPES.agent, newest=1)[0].at] = number
        # The turns left over, as `/reflection run` would.
        reviews.append(await _review(memory, reviewer.ask))
        saved_from = {session_at[rule.evidence.at] for saved in reviews for rule in saved}
        result = score(dialogue, [rule.text for rule in rules.active()], saved_from)
        return result + Score(pending=len(rules.pending()), reviews=len(reviews))


async def _review(memory: ScratchMemory, ask: AskModel, left: int = ATTEMPTS) -> list[Rule]:
    try:
        await memory.review(ask)
    except (BackendError, BadReply) as error:
        if left == 1:
            raise UserError(f"A review failed {ATTEMPTS} times: {error}") from error
        return await _review(memory, ask, left - 1)
    results = await memory.learner.check(SCOPES, ask)
    if any(result.rule.hold is PendingReason.UNCHECKED for result in results):
        raise UserError("A check failed, so the score would be wrong. Run `agend doctor`.")
    return [result.rule for result in results if result.rule.status is RuleStatus.ACTIVE]


def _lines(text: str, mentor: str, mentee: str) -> Iterator[tuple[EntryKind, str]]:
    speaker = rf"^\W*({re.escape(mentor)}|{re.escape(mentee)})\W*?:"
    _, *parts = re.split(speaker, text, flags=re.MULTILINE)
    for name, words in zip(parts[::2], parts[1::2], strict=True):
        yield EntryKind.USER if name == mentor else EntryKind.ASSISTANT, words.strip()


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f" ({part / whole:.0%})" if whole else "")


def _read_folder(folder: Path, limit: int | None) -> list[Dialogue]:
    dialogues = []
    for path in sorted(folder.glob("dialogue_*.json"), key=lambda p: (len(p.name), p.name))[:limit]:
        try:
            dialogues.append(read_dialogue(path))
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is not a MemoryCode dialogue: {error!r}") from None
    if not dialogues:
        raise UserError(f"{folder} has no dialogue_*.json. Name MemoryCode's data folder.")
    return dialogues


async def _run(dialogues: list[Dialogue], config_path: Path | None, name: str | None) -> Score:
    home, total = Home.from_environment(), Score()
    config = load(config_path or home.config, home)
    async with borrow_reviewer(home, config, name) as reviewer:
        for number, dialogue in enumerate(dialogues, 1):
            total += await replay(dialogue, reviewer)
            click.echo(f"{number}/{len(dialogues)} dialogues", err=True)
    return total


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--config", type=click.Path(path_type=Path), help="Default: the home's fleet.yaml.")
@click.option("--agent", help="Whose reviewer to use. Default: the first agent's.")
@click.option("--limit", type=click.IntRange(1), help="Only the first so many dialogues.")
def main(folder: Path, config: Path | None, agent: str | None, limit: int | None) -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("error"))
    try:
        click.echo(asyncio.run(_run(_read_folder(folder, limit), config, agent)))
    except UserError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
