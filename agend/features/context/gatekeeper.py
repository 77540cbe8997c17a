"""`context.mode: gatekeeper`: every turn starts a new conversation, from a short briefing."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from io import BytesIO
from pathlib import Path

import structlog

from agend.features.context.resume import Reason, last_messages
from agend.features.context.summaries import file_of
from agend.fleet.agent import Agent
from agend.fleet.bus import TurnFinished
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin, Work
from agend.fleet.store import persist
from agend.fleet.tables import Brief, Told
from memory.files import write_atomically
from memory.summaries import Section, read_inside
from reflection.gatekeeper.choice import Candidate
from reflection.gatekeeper.digest import DigestLimits, digest, render, render_pending
from reflection.gatekeeper.history import HistoryError, HistoryTurn, read_history, write_history
from reflection.summariser import MESSAGES, as_turns

log = structlog.get_logger()

HISTORY, SUMMARY, PENDING = (
    Path("history.txt"),
    Path("current-summary.md"),
    Path("pending-tasks.md"),
)
OLD_HISTORY = Path("history.old.txt")
BOOKMARK = "gatekeeper"
RAW_MESSAGES = 2  # the last exchange; the new message makes three
MAX_DECISIONS = 30
MAX_HISTORY_CHARS = 400_000  # it is read again after every turn

_BRIEFING = """\
<work_summary>
Each of your turns starts afresh from this summary, which AgEnD extracts from the conversation.
It is background, not a new request. In your answer, briefly mention what is still pending.

{}
</work_summary>"""


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(TurnFinished, _after_turn)
    fleet.tables.jobs["gatekeeper"] = _start_over
    fleet.tables.briefers["gatekeeper"] = _brief
    fleet.tables.journal_readers.append(lambda agent: [BOOKMARK] if _is_on(agent) else [])


def set_aside(agent: Agent) -> None:
    folder, journal = agent.fleet.home.agent(agent.name), agent.fleet.journal
    journal.set_bookmark(agent.name, BOOKMARK, journal.last_id(agent.name))
    _retire_history(folder)
    for name in (SUMMARY, PENDING):
        (folder / name).unlink(missing_ok=True)


def _is_on(agent: Agent) -> bool:
    return agent.settings.context.mode == "gatekeeper"


def _after_turn(finished: TurnFinished) -> None:
    if _is_on(finished.agent) and finished.turn.origin is not Origin.UPKEEP:
        finished.agent.submit(Work(Origin.UPKEEP, job="gatekeeper"), first=True)


async def _start_over(agent: Agent, _: Work) -> None:
    fleet, journal = agent.fleet, agent.fleet.journal
    through = journal.last_id(agent.name)
    span = (journal.bookmark(agent.name, BOOKMARK), through)
    news = as_turns(journal.read(agent.name, *span, kinds=MESSAGES))
    earlier = file_of(agent).read()
    opening = _carried(earlier.get(Section.DECISIONS, ""), earlier.get(Section.PENDING, ""))
    await asyncio.to_thread(update_files, fleet.home.agent(agent.name), opening, news, fleet.redact)
    await persist(fleet.db, lambda: journal.set_bookmark(agent.name, BOOKMARK, through))
    # Background work would die with the CLI. Its end starts a turn, which brings us back here.
    if not (agent.link.has_background_work or agent.outside.attached):
        await agent.new_conversation(Reason.GATEKEEPER)


def update_files(
    folder: Path, opening: list[HistoryTurn], news: list[HistoryTurn], redact: Callable[[str], str]
) -> None:
    """`opening` stands in for a history that does not exist yet."""
    turns = [*(_read(folder) or opening), *news]
    found = digest(turns, replace(DigestLimits(), sentences=MAX_DECISIONS), redact)
    found = replace(found, sentences=_worth_keeping(found.sentences))
    history = write_history(turns)
    if len(history) > MAX_HISTORY_CHARS:
        write_atomically(folder / OLD_HISTORY, history)
        decisions = "\n".join(f"- {item.text}" for item in found.sentences if item.is_binding)
        kept = _carried(decisions, "\n".join(f"- {task}" for task in found.all_pending))
        history = write_history([*kept, *found.last_turns])
    write_atomically(folder / HISTORY, history)
    write_atomically(folder / SUMMARY, render(found, datetime.now()))
    write_atomically(folder / PENDING, render_pending(found))


def _read(folder: Path) -> list[HistoryTurn]:
    try:
        return list(read_history(BytesIO((folder / HISTORY).read_bytes())))
    except FileNotFoundError:
        return []
    except HistoryError as error:
        log.warning("history set aside", path=str(folder / HISTORY), why=str(error))
        _retire_history(folder)
        return []


def _retire_history(folder: Path) -> None:
    if (folder / HISTORY).exists():
        (folder / HISTORY).replace(folder / OLD_HISTORY)


def _carried(decisions: str, pending: str) -> list[HistoryTurn]:
    """What a new history begins with."""
    lists = {"Decisions": decisions, "Next steps": pending}
    return [
        HistoryTurn("SYSTEM", f"{heading}:\n{items}") for heading, items in lists.items() if items
    ]


def _worth_keeping(sentences: Sequence[Candidate]) -> list[Candidate]:
    """The usual few, and further decisions: the agent has nothing else to remember them by."""
    best = sorted(sentences, reverse=True)[: DigestLimits().sentences]
    return [item for item in sentences if item in best or item.is_binding]


def _brief(agent: Agent, told: Told) -> Brief | None:
    if not _is_on(agent) or (told.state is not None and not told.lost):
        return None
    if agent.conversation.reason != Reason.GATEKEEPER:
        return None  # it has the full summary instead
    summary = read_inside(agent.fleet.home.agent(agent.name), SUMMARY)
    without_turns = agent.fleet.redact(summary).partition("\n## Last turns\n")[0].strip()
    return Brief(
        f"{_BRIEFING.format(without_turns)}\n\n{last_messages(agent, RAW_MESSAGES)}", "told"
    )
