"""Starts each review when it is due, beside the agent's turns and never in their way."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.session import BackendError, Query, QueryReply
from adapters.tasks import wait_for
from agend.background import Background
from agend.errors import UserError
from agend.features.reflection.sources import wiki_of
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged, Observed, Steered, TurnBegan, TurnFinished
from agend.fleet.retention import Retention
from agend.health import Health, Issue
from agend.home import Home
from agend.locales import Translator
from agend.services.background_model import MAX_BACKGROUND_CALLS, BackgroundModel
from agend.services.endpoint import ContextTooSmall
from agend.services.knowledge.scopes import scopes_in_turn
from agend.stored import Key
from memory.db import Database, is_storage_trouble
from memory.journal import Journal
from reflection.cadence import CadenceFile, Counts, ReviewKind, count, due, retry_delay
from reflection.review.fitting import shorter_forms
from reflection.review.reply import BadReply
from reflection.review.reviewer import Reviewer, ReviewTarget

log = structlog.get_logger()

FAILURES_WORTH_REPORTING = 3
# One long sleep would overrun, because timers stand still while a laptop sleeps.
IDLE_CHECK_SECONDS = 30
# Counts, so that a request made during a review is not taken as met by it.
REQUESTS = {kind: Key[int](f"{kind}_review_requests", 0) for kind in ReviewKind}


@dataclass(eq=False, repr=False)
class ReviewScheduler:
    home: Home
    db: Database
    text: Translator
    agents: Agents
    journal: Journal
    background: Background
    model: BackgroundModel
    reviewer: Reviewer
    cadence: CadenceFile
    # Each review that is under way or backing off, and the event that ends its wait.
    _working: dict[tuple[str, ReviewKind], asyncio.Event] = field(default_factory=dict)
    _reconfigured: asyncio.Event = field(default_factory=asyncio.Event)
    # Taken before a window opens, so that a review that queued sees the rules as they are now.
    _slots: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(MAX_BACKGROUND_CALLS)
    )

    def install(self, bus: Bus, retention: Retention, health: Health) -> None:
        bus.subscribe(AgentsChanged, self._survey)
        bus.subscribe(TurnBegan, self._count)
        bus.subscribe(Steered, self._count)
        bus.subscribe(Observed, self._count)
        bus.subscribe(TurnFinished, self._count)
        self.background.add_loop(self.cadence.run)
        self.background.add_loop(self._watch_idle)
        retention.keep_unread(_bookmarks)
        health.add_check(self._issues)

    def request(self, agents: Iterable[Agent], text: Translator) -> None:
        """Review them, whatever the counters say. The request outlives a restart."""
        if not (enabled := [agent for agent in agents if agent.configured.reflection.enabled]):
            raise UserError(text("reflection.off"))
        for agent in enabled:
            for kind, key in REQUESTS.items():
                agent.store.set(key, agent.store.get(key) + 1)
                if wake := self._working.get((agent.name, kind)):
                    wake.set()
            self._consider(agent)

    def _survey(self, _: AgentsChanged) -> None:
        self.cadence.track(self.agents)
        self._reconfigured.set()
        for agent in self.agents.values():
            self._consider(agent)

    def _count(self, event: TurnBegan | Steered | Observed | TurnFinished) -> None:
        self.cadence.touch(event.agent.name)
        # A background sub-agent's tool calls have no turn whose end would prompt a look.
        if isinstance(event, TurnFinished) or event.turn is None:
            self._consider(event.agent)

    async def _watch_idle(self) -> None:
        while True:
            self._reconfigured.clear()
            pause: float = IDLE_CHECK_SECONDS
            for agent in self.agents.values():
                if minutes := agent.configured.reflection.review_after_idle:
                    pause = min(pause, max(minutes * 60 / 4, 0.05))
                    self._consider(agent)
            await wait_for(self._reconfigured, pause)

    def _has_gone_idle(self, agent: Agent) -> bool:
        """Told by the journal, so that a restart neither delays the review nor repeats it."""
        minutes = agent.configured.reflection.review_after_idle
        if not minutes or agent.turn or agent.outside_turn or agent.has_background_work:
            return False
        last = self.journal.read(agent.name, newest=1)
        return bool(last) and time.time() - last[0].at >= minutes * 60

    def _consider(self, agent: Agent) -> None:
        for kind in self._wanted(agent):
            self.background.spawn(partial(self._work, agent, kind))

    def _wanted(self, agent: Agent) -> list[ReviewKind]:
        settings = agent.configured.reflection
        if not settings.enabled or self.agents.get(agent.name) is not agent:
            return []
        intervals = Counts(settings.memory_interval, settings.skill_tool_interval)
        if self._has_gone_idle(agent):
            intervals = Counts(1, 1)
        ripe = due(count(self.journal, agent.name), intervals)
        return [kind for kind, key in REQUESTS.items() if kind in ripe or agent.store.get(key)]

    async def _work(self, agent: Agent, kind: ReviewKind) -> None:
        if (agent.name, kind) in self._working:
            return
        wake = self._working[agent.name, kind] = asyncio.Event()
        try:
            while kind in self._wanted(agent):
                wake.clear()
                if not await self._attempt(agent, kind):
                    last = self.reviewer.last(agent.name, kind)
                    await wait_for(wake, retry_delay(last.failures if last else 1))
                elif agent.turn and not wake.is_set():
                    break  # the end of that turn brings us back
        finally:
            del self._working[agent.name, kind]

    async def _attempt(self, agent: Agent, kind: ReviewKind) -> bool:
        try:
            async with self._slots:
                requests = agent.store.get(REQUESTS[kind])
                wiki = wiki_of(self.home, agent).directory
                scopes = scopes_in_turn(agent, self.agents.people)
                target = ReviewTarget(scopes, wiki, agent.configured.description or "")
                found = await self.reviewer.review(target, kind, partial(self._ask, agent))
        except Exception as error:
            problem = describe(error)
            is_bug = not (isinstance(error, BackendError | BadReply) or is_storage_trouble(error))
            log.warning(
                "review failed", agent=agent.name, kind=kind, error=problem, exc_info=is_bug
            )
            await self.db.persist(partial(self.reviewer.record_failure, agent.name, kind, problem))
            return False
        log.info("review ended", agent=agent.name, kind=kind, kept=len(found))
        self.cadence.touch(agent.name)
        if requests and agent.store.get(REQUESTS[kind]) == requests:
            await self.db.persist(partial(agent.store.delete, REQUESTS[kind]))
        return True

    async def _ask(self, agent: Agent, query: Query) -> QueryReply:
        forms = shorter_forms(query)
        while True:
            try:
                return await self.model.ask(agent, query, "review")
            except ContextTooSmall:
                if not (shorter := next(forms, None)):
                    raise
                log.warning("review shortened to fit the model's context", agent=agent.name)
                query = shorter

    def _issues(self) -> Iterator[Issue]:
        for name, kind in self._working:
            last = self.reviewer.last(name, kind)
            if last and last.failures >= FAILURES_WORTH_REPORTING:
                reason = self.text("reflection.failing", agent=name, error=last.error)
                yield Issue(reason, self.text("reflection.failing_remedy"))


def describe(error: Exception) -> str:
    if isinstance(error, BackendError) and error.failure.fix:
        return f"{error} ({error.failure.fix})"
    return str(error) or repr(error)


def _bookmarks(agent: Agent) -> list[str]:
    return [kind.reader for kind in ReviewKind] if agent.configured.reflection.enabled else []
