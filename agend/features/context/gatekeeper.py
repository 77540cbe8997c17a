"""`context.mode: gatekeeper`: every turn starts a new conversation, from a short briefing."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from io import BytesIO
from pathlib import Path

import structlog

from agend.features.context.resume import Resuming
from agend.features.context.summaries import Summaries
from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.conversation import Reason
from agend.fleet.events import TurnFinished
from agend.fleet.jobs import Jobs
from agend.fleet.retention import Retention
from agend.fleet.sessions import SessionManager
from agend.fleet.work import Job, Origin
from memory.db import Database
from memory.files import write_atomically
from memory.journal import Journal
from memory.summaries import Section, read_inside
from reflection.gatekeeper.choice import RankedSentence
from reflection.gatekeeper.digest import DigestLimits, digest, render, render_pending
from reflection.gatekeeper.history import HistoryError, HistoryTurn, read_history, write_history
from reflection.summariser import MESSAGES, as_turns

log = structlog.get_logger()

HISTORY = Path("history.txt")
SUMMARY = Path("current-summary.md")
PENDING = Path("pending-tasks.md")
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


class StartOver(Job, kind="gatekeeper", cancellable=False): ...


@dataclass(eq=False, repr=False)
class GatekeeperMode:
    db: Database
    journal: Journal
    redact: Callable[[str], str]
    sessions: SessionManager
    summaries: Summaries
    resuming: Resuming

    def install(self, bus: Bus, jobs: Jobs, briefing: Briefing, retention: Retention) -> None:
        bus.subscribe(TurnFinished, _after_turn)
        jobs.add(StartOver, self._start_over)
        briefing.add("gatekeeper", self._brief)
        retention.keep_unread(lambda agent: [BOOKMARK] if _is_on(agent) else [])

    def set_aside(self, agent: Agent) -> None:
        folder = self.summaries.file(agent).folder
        self.journal.set_bookmark(agent.name, BOOKMARK, self.journal.last_id(agent.name))
        _retire_history(folder)
        for name in (SUMMARY, PENDING):
            (folder / name).unlink(missing_ok=True)

    async def _start_over(self, agent: Agent, *_: object) -> None:
        journal, file = self.journal, self.summaries.file(agent)
        after, through = journal.bookmark(agent.name, BOOKMARK), journal.last_id(agent.name)
        news = as_turns(journal.read(agent.name, after, through, kinds=MESSAGES))
        earlier = file.read()
        opening = _carried(earlier.get(Section.DECISIONS, ""), earlier.get(Section.PENDING, ""))
        with self.summaries.saving():
            await asyncio.to_thread(update_files, file.folder, opening, news, self.redact)
        await self.db.persist(lambda: journal.set_bookmark(agent.name, BOOKMARK, through))
        # Background work would die with the CLI. Its end starts a turn, which brings us back here.
        if not (agent.has_background_work or agent.attached):
            await self.sessions.new_conversation(agent, Reason.GATEKEEPER)

    def _brief(self, agent: Agent, told: BriefingState) -> Brief | None:
        if not _is_on(agent) or (told.state is not None and not told.lost):
            return None
        if agent.conversation.reason is not Reason.GATEKEEPER:
            return None  # it has the full summary instead
        summary = self.redact(read_inside(self.summaries.file(agent).folder, SUMMARY))
        without_turns = _BRIEFING.format(summary.partition("\n## Last turns\n")[0].strip())
        last_messages = self.resuming.last_messages(agent, RAW_MESSAGES)
        return Brief(f"{without_turns}\n\n{last_messages}", "told")


def _is_on(agent: Agent) -> bool:
    return agent.configured.context.mode == "gatekeeper"


def _after_turn(finished: TurnFinished) -> None:
    if _is_on(finished.agent) and finished.turn.origin is not Origin.UPKEEP:
        finished.agent.submit(StartOver().as_work(), first=True)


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


def _worth_keeping(sentences: Sequence[RankedSentence]) -> list[RankedSentence]:
    """The usual few, and further decisions: the agent has nothing else to remember them by."""
    best = sorted(sentences, reverse=True)[: DigestLimits().sentences]
    return [item for item in sentences if item in best or item.is_binding]
