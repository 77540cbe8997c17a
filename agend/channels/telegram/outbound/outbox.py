"""A chat's only writer: gathers what could be written, asks `pacing` what goes, and retries."""

import asyncio
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import structlog

from adapters.tasks import Tasks, wait_for
from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.destination import Destination, UnassignedTopic
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.outbound.drafts import LiveDrafts
from agend.channels.telegram.outbound.pacing import (
    PRIVATE_BURST,
    BackgroundRank,
    PendingWrite,
    backoff,
    choose,
)
from agend.channels.telegram.outbound.progress import LiveProgress
from agend.channels.telegram.outbound.queue import MessageQueue
from agend.channels.telegram.outbound.topic_creation import TopicCreator
from agend.channels.telegram.outbound.writer import Writer
from agend.config import GENERAL_TOPIC
from agend.messaging.messages import Amendment, Outgoing

log = structlog.get_logger()

SLOW_WRITE_SECONDS = 2.0  # after this, other destinations go ahead without it
MAX_SLOW_WRITES = 4
LONGEST_RETRY_SECONDS = 60
LONGEST_OUTAGE_RETRY_SECONDS = 15
FAILURES_BEFORE_PASSED = 5
FAILURES_BEFORE_REPORTED = 3


@dataclass(slots=True)
class _Wait:
    since: float
    failures: int = 0
    until: float = -math.inf
    saw_outage: bool = False


class Outbox:
    def __init__(
        self,
        writer: Writer,
        queue: MessageQueue,
        progress: LiveProgress,
        drafts: LiveDrafts,
        creator: TopicCreator,
        health: ChannelHealth,
        is_open: Callable[[], bool],
    ) -> None:
        self._allowance, self._topics, self._clock = writer.allowance, writer.topics, writer.clock
        self._queue = queue
        self._progress = progress
        self._drafts = drafts
        self._creator = creator
        self._health = health
        self._is_open = is_open  # otherwise everything waits
        self._waits: dict[str, _Wait] = {}
        self._outage = _Wait(self._clock())
        self._in_flight: dict[Destination, asyncio.Task[None]] = {}  # at most one for each
        self._changed = asyncio.Event()

    @property
    def writing(self) -> bool:
        return bool(self._in_flight)

    def accept(self, outgoing: Outgoing) -> None:
        """Stored in the caller's transaction, which ends before `run` can wake."""
        if isinstance(outgoing, Amendment):
            self._queue.amend(outgoing.key, outgoing.footer)
        else:
            self._queue.post(outgoing)
        self.wake()

    def hint(self, topic: int, wording: str) -> None:
        self._queue.hint(topic, wording)
        self.wake()

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        tasks = Tasks()
        try:
            while True:
                self._changed.clear()
                step = self.next()
                if isinstance(step, PendingWrite):
                    self._in_flight[step.destination] = task = tasks.spawn(self.perform(step))
                    await asyncio.wait([task], timeout=SLOW_WRITE_SECONDS)
                    continue
                await wait_for(self._changed, None if step == math.inf else step - self._clock())
        finally:
            try:
                await self.settle()  # a write cut off now would be repeated after the restart
            finally:
                await tasks.close()

    async def settle(self) -> None:
        """Give the writes under way a moment to end."""
        if self._in_flight:
            await asyncio.wait(self._in_flight.values(), timeout=SLOW_WRITE_SECONDS)

    def next(self) -> PendingWrite | float:
        """The write to do now, or the time at which to ask again."""
        if not self._is_open() or len(self._in_flight) >= MAX_SLOW_WRITES:
            return math.inf
        now = self._clock()
        writes = list(self._candidates())
        names = (write.name for write in writes)
        self._waits = {name: self._waits.get(name) or _Wait(now) for name in names}
        ready = (
            self._with_history(write)
            for write in writes
            if write.destination not in self._in_flight
        )
        burst = PRIVATE_BURST if self._topics.is_private else 0
        allowance = self._allowance.current(self._topics.settings.messages_per_minute, burst)
        return choose(ready, allowance, self._progress.busy, now)

    async def perform(self, write: PendingWrite) -> None:
        wait = self._waits[write.name]
        if BackgroundRank.CHORE <= write.rank < BackgroundRank.DRAFT:
            self._allowance.take_background_turn()
        try:
            try:
                await write.run()
            except ApiError as failure:
                self._react(failure, wait)
            else:
                self._waits.pop(write.name, None)
                if write.rank != BackgroundRank.DRAFT:  # which keeps its failures to itself
                    self._outage = _Wait(self._clock())
                    self._health.clear("writing")
        except Exception:  # whatever is wrong with one write, the others go on
            log.exception("write failed", to=write.destination.value)
            self._put_off(wait, LONGEST_RETRY_SECONDS)
        finally:
            self._in_flight.pop(write.destination, None)
            self.wake()

    def _candidates(self) -> Iterator[PendingWrite]:
        # Every topic comes before any greeting.
        stored = self._queue.writes(greetings=not self._creator.missing())
        for write in (*stored, *self._progress.writes()):
            to = write.destination
            if not isinstance(to, UnassignedTopic) and self._creator.awaited(to):
                # The topic is now as urgent as its message.
                yield self._creator.write(to, write.rank, write.position)
            else:
                topic = self._topics.topic_of(to) or GENERAL_TOPIC
                yield replace(write, not_before=self._topics.closed_until(topic))
        yield from self._creator.writes()
        yield from self._drafts.writes()

    def _with_history(self, write: PendingWrite) -> PendingWrite:
        wait = self._waits[write.name]
        # Each write gets one try during an outage, which may be only another message's failure.
        outage = self._outage.until if wait.saw_outage else -math.inf
        return replace(
            write,
            position=wait.since if write.rank >= BackgroundRank.CHORE else write.position,
            not_before=max(write.not_before, wait.until, outage),
            may_be_passed=write.may_be_passed or wait.failures >= FAILURES_BEFORE_PASSED,
        )

    def _react(self, failure: ApiError, wait: _Wait) -> None:
        log.info("write not accepted", problem=failure.problem.name, reason=failure.reason)
        match failure.problem:
            case ApiProblem.FLOOD:
                self._allowance.pause(failure.number)
            case ApiProblem.MIGRATED if failure.number != self._topics.chat:
                self._topics.move(failure.number)
            case ApiProblem.TOPIC_CLOSED:
                pass  # the writer has put the topic on hold
            case ApiProblem.TOPIC_GONE:
                self._put_off(wait, LONGEST_RETRY_SECONDS)
            case ApiProblem.UNREACHABLE:
                self._note_outage(wait, "cannot_send", failure, LONGEST_OUTAGE_RETRY_SECONDS)
            case ApiProblem.SHUT_OUT | ApiProblem.TOKEN:
                kind = "blocked" if self._topics.is_private else "shut_out"
                self._note_outage(wait, kind, failure, LONGEST_RETRY_SECONDS)
            case _:  # Telegram's trouble or this message's: there is no telling which
                self._put_off(wait, LONGEST_RETRY_SECONDS)
                self._note_outage(wait, "cannot_send", failure, LONGEST_OUTAGE_RETRY_SECONDS)

    def _note_outage(self, wait: _Wait, kind: str, failure: ApiError, longest: float) -> None:
        wait.saw_outage = True
        self._put_off(self._outage, longest)
        if self._outage.failures >= FAILURES_BEFORE_REPORTED:
            self._health.report("writing", kind, reason=failure.reason)

    def _put_off(self, wait: _Wait, longest: float) -> None:
        wait.failures += 1
        wait.until = self._clock() + backoff(wait.failures, longest)
