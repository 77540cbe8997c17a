"""Keeps each agent's summary up to date, off the path of its turns."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

import structlog

from adapters.session import Query
from adapters.tasks import wait_for
from agend.background import Background
from agend.config import Instance
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import FleetStarted
from agend.fleet.retention import Retention
from agend.home import Home
from agend.locales import LOCALES, Translator
from agend.services.background_model import BackgroundModel
from agend.stored import Key
from memory.db import Database
from memory.journal import Journal
from memory.summaries import BOOKMARK, Headings, Section, SummaryFile, read_inside
from reflection.summariser import SummaryInput, extract, gather, summarise

log = structlog.get_logger()

TASK_BOARD = Path("docs", "task-board.md")
SETTLE_SECONDS = 30  # how long a trigger waits for its turn to end, and for others to join it
PATIENCE_SECONDS = 30  # how long a person waits for the model before code writes the summary

_DUE = Key[int | None]("context.due", None)  # the journal entry that the summary must reach
_BOARDS = Key[str]("context.boards", "")  # a digest of the boards that the summary has seen


@dataclass(frozen=True, slots=True)
class Summarised:
    """On the bus: the summary covers all that any trigger has asked for."""

    agent: Agent


@dataclass(eq=False, repr=False)
class Summaries:
    home: Home
    db: Database
    bus: Bus
    journal: Journal
    text: Translator
    redact: Callable[[str], str]
    background: Background
    model: BackgroundModel
    task_board: Callable[[Agent], str]  # already redacted
    _writing: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    def install(self, agents: Agents, retention: Retention) -> None:
        self.bus.subscribe(FleetStarted, lambda _: self._pick_up(agents))
        retention.keep_unread(_bookmarks)

    def file(self, agent: Agent) -> SummaryFile:
        name, settings, headings = agent.name, agent.configured, _headings(self.text.locale)
        folder, project = self.home.agent(name), settings.working_directory
        copy = settings.context.summary_path
        return SummaryFile(name, folder, project, headings, self.journal, self.redact, copy)

    def material(self, agent: Agent, through: int) -> SummaryInput:
        file = self.file(agent)
        boards = [self.redact(read_inside(file.project, TASK_BOARD)), self.task_board(agent)]
        return gather(self.journal, agent.name, (file.through, through), file.read(), boards)

    def request(self, agent: Agent, trigger: str, settle: float = SETTLE_SECONDS) -> None:
        """Write one soon, silently. A request survives a restart."""
        log.info("summary due", agent=agent.name, trigger=trigger)
        agent.store.set(_DUE, self.journal.last_id(agent.name))
        self.background.spawn(partial(self._write_when_settled, agent, settle))

    def covered(self, agent: Agent) -> int:
        """The last entry that a summary has, or soon will have."""
        return max(self.file(agent).through, agent.store.get(_DUE) or 0)

    async def update(
        self, agent: Agent, patience: float = PATIENCE_SECONDS, moving_to: Instance | None = None
    ) -> None:
        """Bring it up to date now, for someone who is waiting. With no patience, no model.

        Raises `UserError` if it cannot be saved.
        """
        if not agent.configured.context.enabled:
            return
        try:
            async with asyncio.timeout(patience), self._writing[agent.name]:
                await self._write(agent, with_model=patience > 0, moving_to=moving_to)
        except TimeoutError:
            log.warning("summary extracted: the model was too slow", agent=agent.name)
            await self._write(agent, with_model=False)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """A full disk is no bug, so it is raised as a `UserError` that names the cause."""
        try:
            yield
        except OSError as error:
            raise UserError(self.text("context.not_saved", why=error.strerror or error)) from None

    def _pick_up(self, agents: Agents) -> None:
        for agent in agents.values():
            if agent.configured.context.enabled and agent.store.get(_DUE) is not None:
                self.request(agent, "restart")

    async def _write_when_settled(self, agent: Agent, settle: float) -> None:
        if turn := agent.turn or agent.outside_turn:
            await wait_for(turn.finished, settle)
        async with self._writing[agent.name]:
            if (due := agent.store.get(_DUE)) is None:
                return  # it coincided with another trigger
            if due > self.file(agent).through:
                try:
                    await self._write(agent, with_model=True)
                except UserError as error:  # it stays due, for the next trigger or start
                    log.warning("summary not saved", agent=agent.name, why=str(error))
                    return
            await self.db.persist(partial(self._close, agent, due))

    def _close(self, agent: Agent, due: int) -> None:
        if self.covered(agent) <= max(due, self.file(agent).through):
            agent.store.delete(_DUE)
            self.bus.publish(Summarised(agent))

    async def _write(
        self, agent: Agent, *, with_model: bool, moving_to: Instance | None = None
    ) -> None:
        file = self.file(agent)
        through = max(self.journal.last_id(agent.name), file.through)
        material = self.material(agent, through)
        boards = sha256("".join(material.boards).encode()).hexdigest()
        if not (material.has_news or (material.boards and boards != agent.store.get(_BOARDS))):
            return

        async def ask(instructions: str, text: str) -> str:
            query = Query(instructions, text)
            return (await self.model.ask(agent, query, "summary", moving_to)).text

        summary = await summarise(material, file.headings, ask) if with_model else extract(material)

        def save() -> None:
            # A model's reply that has lost every decision is refused; extraction keeps them.
            now = datetime.now(self.text.zone)
            if file.save(summary, through, now) or file.save(extract(material), through, now):
                agent.store.set(_BOARDS, boards)
                log.info("summary written", agent=agent.name)

        with self.saving():
            await self.db.persist(save)


def _bookmarks(agent: Agent) -> list[str]:
    """Without regular summaries it might never move, and the journal could never be pruned."""
    settings = agent.configured.context
    return [BOOKMARK] if settings.enabled and settings.every_messages > 0 else []


@cache
def _headings(locale: str) -> Headings:
    text = Translator(locale)
    aliases = {Translator(other)(f"context.{key}"): key for other in LOCALES for key in Section}
    names = {key: text(f"context.{key}") for key in Section}
    return Headings(text("context.title"), names, aliases)
