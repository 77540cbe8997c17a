"""Starts each review when it is due, beside the agent's turns and never in their way."""

import asyncio
import contextlib
from collections.abc import Iterator
from functools import cache, partial

import structlog

from adapters.session import BackendError
from agend.features.memory.shared import knowledge_of, scopes_of
from agend.features.reflection.notices import announce
from agend.fleet.agent import Agent
from agend.fleet.backends import MAX_BACKGROUND_CALLS
from agend.fleet.bus import FleetStarted, Observed, Reconfigured, Steered, TurnBegan, TurnFinished
from agend.fleet.fleet import Fleet
from agend.fleet.store import is_storage_trouble, persist
from agend.fleet.tables import Issue
from memory.wiki import Wiki
from reflection.cadence import CadenceFile, Counts, ReviewKind, count, due, retry_delay
from reflection.review.reply import BadReply
from reflection.review.reviewer import Reviewer, ReviewTarget

log = structlog.get_logger()

FAILURES_WORTH_REPORTING = 3


class Reviews:
    def __init__(self, fleet: Fleet) -> None:
        self.reviewer = Reviewer(knowledge_of(fleet), fleet.journal)
        self._fleet = fleet
        self._cadence = CadenceFile(fleet.home.cadence, fleet.journal)
        # Each review that is under way or backing off, and the event that ends its wait.
        self._working: dict[tuple[str, ReviewKind], asyncio.Event] = {}
        # Taken before a window opens, so that a review that queued sees the rules as they are now.
        self._slots = asyncio.Semaphore(MAX_BACKGROUND_CALLS)

    def install(self) -> None:
        bus, tables = self._fleet.bus, self._fleet.tables
        for start in (FleetStarted, Reconfigured):
            bus.subscribe(start, self._survey)
        bus.subscribe(TurnBegan, self._count)
        bus.subscribe(Steered, self._count)
        bus.subscribe(Observed, self._count)
        bus.subscribe(TurnFinished, self._count)
        bus.subscribe(Observed, self._consider_between_turns)
        bus.subscribe(TurnFinished, lambda finished: self._consider(finished.agent))
        tables.services.append(self._cadence.run)
        tables.journal_readers.append(_readers)
        tables.checks.append(self._issues)

    def request(self, agent: Agent) -> None:
        """Review now, whatever the counters say. The request outlives a restart."""
        for kind in ReviewKind:
            agent.store.set(_request_key(kind), agent.store.get(_request_key(kind), 0) + 1)
            if wake := self._working.get((agent.name, kind)):
                wake.set()
        self._consider(agent)

    def _survey(self, _: object) -> None:
        self._cadence.track(self._fleet.agents)
        for agent in self._fleet.agents.values():
            self._consider(agent)

    def _count(self, happening: TurnBegan | Steered | Observed | TurnFinished) -> None:
        self._cadence.touch(happening.agent.name)

    def _consider_between_turns(self, seen: Observed) -> None:
        """A background sub-agent's tool calls have no turn whose end would prompt a look."""
        if seen.turn is None:
            self._consider(seen.agent)

    def _consider(self, agent: Agent) -> None:
        for kind in self._wanted(agent):
            self._fleet.spawn(partial(self._work, agent, kind))

    def _wanted(self, agent: Agent) -> list[ReviewKind]:
        settings = agent.configured.reflection
        if not settings.enabled or self._fleet.agents.get(agent.name) is not agent:
            return []
        intervals = Counts(settings.memory_interval, settings.skill_tool_interval)
        ripe = due(count(self._fleet.journal, agent.name), intervals)
        return [kind for kind in ReviewKind if kind in ripe or agent.store.get(_request_key(kind))]

    async def _work(self, agent: Agent, kind: ReviewKind) -> None:
        if (agent.name, kind) in self._working:
            return
        wake = self._working[agent.name, kind] = asyncio.Event()
        try:
            while kind in self._wanted(agent):
                wake.clear()
                if not await self._attempt(agent, kind):
                    last = self.reviewer.last(agent.name, kind)
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(retry_delay(last.failures if last else 1)):
                            await wake.wait()
                elif agent.turn and not wake.is_set():
                    break  # the end of that turn brings us back
        finally:
            del self._working[agent.name, kind]

    async def _attempt(self, agent: Agent, kind: ReviewKind) -> bool:
        fleet = self._fleet
        try:
            async with self._slots:
                requests = agent.store.get(_request_key(kind))
                approval = agent.configured.reflection.memory_write_approval
                subject = ReviewTarget(scopes_of(agent), wiki_of(agent).directory, approval)
                ask = partial(fleet.backends.ask, agent, purpose="review")
                findings = await self.reviewer.review(subject, kind, ask, partial(announce, agent))
        except Exception as error:
            unexpected = not (
                isinstance(error, BackendError | BadReply) or is_storage_trouble(error)
            )
            problem = describe(error)
            log.warning(
                "review failed", agent=agent.name, kind=kind, error=problem, exc_info=unexpected
            )
            await persist(fleet.db, lambda: self.reviewer.record_failure(agent.name, kind, problem))
            return False
        log.info("review ended", agent=agent.name, kind=kind, kept=len(findings))
        self._cadence.touch(agent.name)
        if requests and agent.store.get(_request_key(kind)) == requests:
            await persist(fleet.db, lambda: agent.store.set(_request_key(kind), None))
        return True

    def _issues(self) -> Iterator[Issue]:
        text = self._fleet.text
        for name, kind in self._working:
            last = self.reviewer.last(name, kind)
            if last and last.failures >= FAILURES_WORTH_REPORTING:
                reason = text("reflection.failing", agent=name, error=last.error)
                yield Issue(reason, text("reflection.failing_remedy"))


@cache
def reviews_of(fleet: Fleet) -> Reviews:
    return Reviews(fleet)


def wiki_of(agent: Agent) -> Wiki:
    settings = agent.configured
    own = agent.fleet.home.wiki
    return Wiki(settings.working_directory / settings.wiki_path if settings.wiki_path else own)


def describe(error: Exception) -> str:
    if isinstance(error, BackendError) and error.failure.fix:
        return f"{error} ({error.failure.fix})"
    return str(error) or repr(error)


def _readers(agent: Agent) -> list[str]:
    return [kind.reader for kind in ReviewKind] if agent.configured.reflection.enabled else []


def _request_key(kind: ReviewKind) -> str:
    return f"{kind}_review_requests"
