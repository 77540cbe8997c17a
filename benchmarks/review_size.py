"""Measures how long reviews are: `python -m benchmarks.review_size FOLDER`.

FOLDER holds transcripts (*.jsonl) at any depth. Each goes through the real journal, cadence and
prompts, with no rules, skills or model. A size is the instructions and the text of one request.
"""

import asyncio
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import click
import structlog

from adapters import events
from adapters.redaction.redactor import redact_event
from adapters.session import Query, QueryReply
from adapters.tail import Tailer
from agend.fleet.bus import Bus
from agend.fleet.conversation import Conversation
from agend.fleet.recorder import Recorder, storable
from memory.db import Database
from memory.journal import EntryKind, Journal
from memory.knowledge import Knowledge
from memory.proposals import Proposals
from memory.scopes import AgentScopes
from reflection.cadence import Counts, ReviewKind, count, due
from reflection.review.reviewer import Reviewer, ReviewTarget

INTERVALS = Counts(10, 10)
HEAD_BYTES = 256 * 1024

Sizes = dict[ReviewKind, list[int]]


def sessions(folder: Path) -> list[Path]:
    """A session that was saved several times counts once, at its longest."""
    longest = {}
    for path in sorted(folder.rglob("*.jsonl"), key=lambda path: (path.stat().st_size, path)):
        with path.open("rb") as file:
            named = re.search(rb'"sessionId": ?"([^"]+)"', file.read(HEAD_BYTES))
        longest[named[1] if named else path] = path
    return sorted(longest.values())


def events_of(path: Path) -> Iterator[events.Event]:
    tailer = Tailer(path)
    for batch in iter(tailer.read, []):
        yield from batch
    yield from tailer.read_unterminated()
    yield from tailer.finish()


async def replay(path: Path, db: Database, sizes: Sizes) -> None:
    agent = SimpleNamespace(name=str(path), conversation=Conversation())
    journal = Journal(db, str)
    recorder = Recorder(journal, Bus(db))
    reviewer = Reviewer(Knowledge(db, str, Proposals(db)), journal)
    target = ReviewTarget(AgentScopes(agent.name, "project"), db.path.with_name("wiki"))

    async def measure(kind: ReviewKind, query: Query) -> QueryReply:
        sizes[kind].append(len(query.instructions) + len(query.text))
        return QueryReply('{"verdict": "no_action"}')

    for event in events_of(path):
        match event:
            case events.UserMessage(text):
                journal.append(agent.name, EntryKind.USER, storable(text))
            case events.TurnEnded():
                for kind in due(count(journal, agent.name), INTERVALS):
                    await reviewer.review(target, kind, partial(measure, kind))
            case _:
                recorder.store(agent, None, redact_event(event, storable))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("error"))
    sizes: Sizes = defaultdict(list)
    paths = sessions(folder)
    with tempfile.TemporaryDirectory() as scratch, closing(Database(Path(scratch, "db"))) as db:
        for path in paths:
            asyncio.run(replay(path, db, sizes))
    if not sizes:
        raise click.ClickException(f"No transcript under {folder} is long enough for a review.")
    click.echo(f"{len(paths)} sessions. In characters:")
    for kind, found in sorted(sizes.items()):
        click.echo(
            f"{kind}: {len(found):,} reviews, median {statistics.median(found):,.0f}, "
            f"longest {max(found):,}, in all {sum(found):,}"
        )


if __name__ == "__main__":
    main()
