"""Keeps each agent's summary up to date, off the path of its turns."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

import structlog

from adapters.session import Query
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted
from agend.fleet.fleet import Fleet
from agend.fleet.store import persist
from agend.locales import LOCALES, Translator
from memory.summaries import BOOKMARK, Headings, Section, SummaryFile, read_inside
from reflection.summariser import SummaryInput, extract, gather, summarise

log = structlog.get_logger()

TASK_BOARD = Path("docs", "task-board.md")
SETTLE_SECONDS = 30  # how long a trigger waits for its turn to end, and for others to join it
PATIENCE_SECONDS = 30  # how long a person waits for the model before code writes the summary

_DUE = "context.due"  # the journal entry that the summary must reach
_BOARDS = "context.boards"  # a digest of the boards that the summary has seen


@dataclass(frozen=True, slots=True)
class Summarised:
    """On the bus: the summary covers all that any trigger has asked for."""

    agent: Agent


class Summaries:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._writing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        fleet.bus.subscribe(FleetStarted, self._pick_up)
        fleet.tables.journal_readers.append(
            lambda agent: [BOOKMARK] if _summarises_regularly(agent) else []
        )

    def request(self, agent: Agent, trigger: str, settle: float = SETTLE_SECONDS) -> None:
        """Write one soon, silently. A request survives a restart."""
        log.info("summary due", agent=agent.name, trigger=trigger)
        agent.store.set(_DUE, self._fleet.journal.last_id(agent.name))
        self._fleet.spawn(partial(self._write_when_settled, agent, settle))

    def covered(self, agent: Agent) -> int:
        """The last entry that a summary has, or soon will have."""
        return max(file_of(agent).through, int(agent.store.get(_DUE, 0)))

    async def update(self, agent: Agent, patience: float = PATIENCE_SECONDS) -> None:
        """Bring it up to date now, for someone who is waiting. With no patience, no model."""
        if not agent.settings.context.enabled:
            return
        try:
            async with asyncio.timeout(patience), self._writing[agent.name]:
                await self._write(agent, with_model=patience > 0)
        except TimeoutError:
            log.warning("summary extracted: the model was too slow", agent=agent.name)
            await self._write(agent, with_model=False)

    def _pick_up(self, _: FleetStarted) -> None:
        for agent in self._fleet.agents.values():
            if agent.settings.context.enabled and agent.store.get(_DUE) is not None:
                self.request(agent, "restart")

    async def _write_when_settled(self, agent: Agent, settle: float) -> None:
        if turn := agent.turn or agent.outside.turn:
            with suppress(TimeoutError):
                async with asyncio.timeout(settle):
                    await turn.finished.wait()
        async with self._writing[agent.name]:
            if (due := agent.store.get(_DUE)) is None:
                return  # it coincided with another trigger
            if due > file_of(agent).through:
                await self._write(agent, with_model=True)
            await persist(self._fleet.db, partial(self._close, agent, due))

    def _close(self, agent: Agent, due: int) -> None:
        if agent.store.get(_DUE, 0) <= max(due, file_of(agent).through):
            agent.store.set(_DUE, None)
            self._fleet.bus.publish(Summarised(agent))

    async def _write(self, agent: Agent, *, with_model: bool) -> None:
        file = file_of(agent)
        through = max(self._fleet.journal.last_id(agent.name), file.through)
        material = material_for(agent, through)
        boards = sha256("".join(material.boards).encode()).hexdigest()
        if not (material.has_news or (material.boards and boards != agent.store.get(_BOARDS))):
            return
        if with_model:
            summary = await summarise(material, file.headings, partial(self._ask, agent))
        else:
            summary = extract(material)

        def save() -> None:
            # A model's reply that has lost every decision is refused; extraction keeps them.
            now = datetime.now()
            if file.save(summary, through, now) or file.save(extract(material), through, now):
                agent.store.set(_BOARDS, boards)
                log.info("summary written", agent=agent.name)

        await persist(self._fleet.db, save)

    async def _ask(self, agent: Agent, instructions: str, text: str) -> str:
        return (await self._fleet.backends.ask(agent, Query(instructions, text), "summary")).text


def file_of(agent: Agent) -> SummaryFile:
    fleet, settings = agent.fleet, agent.settings
    return SummaryFile(
        agent.name,
        fleet.home.agent(agent.name),
        settings.working_directory,
        _headings(fleet.text),
        fleet.journal,
        fleet.redact,
        settings.context.summary_path,
    )


def material_for(agent: Agent, through: int) -> SummaryInput:
    fleet, file = agent.fleet, file_of(agent)
    boards = [read_inside(file.project, TASK_BOARD), *(read(agent) for read in fleet.tables.boards)]
    span = (file.through, through)
    return gather(fleet.journal, agent.name, span, file.read(), list(map(fleet.redact, boards)))


def _summarises_regularly(agent: Agent) -> bool:
    """Otherwise the bookmark might never move, and the journal could never be pruned."""
    return agent.settings.context.enabled and agent.settings.context.every_messages > 0


@cache
def _headings(text: Translator) -> Headings:
    aliases = {Translator(locale)(f"context.{key}"): key for locale in LOCALES for key in Section}
    return Headings(
        text("context.title"), {key: text(f"context.{key}") for key in Section}, aliases
    )
