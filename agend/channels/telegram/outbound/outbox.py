"""The group's only writer: gathers what could be written, asks `pacing` what goes, and retries."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import structlog

from adapters.tasks import Tasks
from agend.channels.telegram.api import Failure, Problem
from agend.channels.telegram.health import Trouble
from agend.channels.telegram.outbound.delivery import Deliveries
from agend.channels.telegram.outbound.pacing import Background, Job, Write, backoff, choose
from agend.channels.telegram.outbound.progress import Progress
from agend.channels.telegram.outbound.writer import Writer
from agend.channels.telegram.topics.creation import TopicCreator
from agend.channels.telegram.topics.directory import NO_CHAT
from agend.config import GENERAL_TOPIC

log = structlog.get_logger()

SLOW_WRITE_SECONDS = 2.0  # after this, other places go ahead without it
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
        deliveries: Deliveries,
        progress: Progress,
        creator: TopicCreator,
        trouble: Trouble,
    ) -> None:
        self._ledger, self._topics, self._clock = writer.ledger, writer.topics, writer.clock
        self._deliveries = deliveries
        self._progress = progress
        self._creator = creator
        self._trouble = trouble
        self._waits: dict[str, _Wait] = {}
        self._outage = _Wait(self._clock())
        self._in_flight: dict[str, asyncio.Task[None]] = {}  # at most one for each place
        self._changed = asyncio.Event()

    @property
    def writing(self) -> bool:
        return bool(self._in_flight)

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        tasks = Tasks()
        try:
            while True:
                self._changed.clear()
                step = self.next()
                if isinstance(step, Job):
                    self._in_flight[step.place] = task = tasks.spawn(self.perform(step))
                    await asyncio.wait([task], timeout=SLOW_WRITE_SECONDS)
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if step == math.inf else step - self._clock()):
                        await self._changed.wait()
        finally:
            try:
                await self.settle()  # a write cut off now would be repeated after the restart
            finally:
                await tasks.close()

    async def settle(self) -> None:
        """Give the writes under way a moment to end."""
        if self._in_flight:
            await asyncio.wait(self._in_flight.values(), timeout=SLOW_WRITE_SECONDS)

    def next(self) -> Job[Write] | float:
        """The job to do now, or the time at which to ask again."""
        if self._topics.chat == NO_CHAT or len(self._in_flight) >= MAX_SLOW_WRITES:
            return math.inf
        now = self._clock()
        jobs = list(self._candidates())
        names = (job.work.name for job in jobs)
        self._waits = {name: self._waits.get(name) or _Wait(now) for name in names}
        ready = (self._with_history(job) for job in jobs if job.place not in self._in_flight)
        allowance = self._ledger.allowance(self._topics.settings.messages_per_minute)
        return choose(ready, allowance, self._progress.busy, now)

    async def perform(self, job: Job[Write]) -> None:
        wait = self._waits[job.work.name]
        if job.rank >= Background.CHORE:
            self._ledger.take_background_turn()
        try:
            try:
                await job.work.run()
            except Failure as failure:
                self._react(failure, wait)
            else:
                self._waits.pop(job.work.name, None)
                self._outage = _Wait(self._clock())
                self._trouble.clear("writing")
        except Exception:  # whatever is wrong with one job, the others go on
            log.exception("write failed", place=job.place)
            self._put_off(wait, LONGEST_RETRY_SECONDS)
        finally:
            self._in_flight.pop(job.place, None)
            self.wake()

    def _candidates(self) -> Iterator[Job[Write]]:
        for job in (*self._deliveries.jobs(), *self._progress.jobs()):
            if self._creator.awaited(job.place):  # the topic is now as urgent as its message
                yield self._creator.job(job.place, job.rank, job.position)
            else:
                topic = self._topics.topic_of(job.place) or GENERAL_TOPIC
                yield replace(job, not_before=self._topics.closed_until(topic))
        yield from self._creator.jobs()

    def _with_history(self, job: Job[Write]) -> Job[Write]:
        wait = self._waits[job.work.name]
        # Each job gets one try during an outage, which may be only another message's failure.
        outage = self._outage.until if wait.saw_outage else -math.inf
        return replace(
            job,
            position=wait.since if job.rank >= Background.CHORE else job.position,
            not_before=max(job.not_before, wait.until, outage),
            may_be_passed=job.may_be_passed or wait.failures >= FAILURES_BEFORE_PASSED,
        )

    def _react(self, failure: Failure, wait: _Wait) -> None:
        log.info("write not accepted", problem=failure.problem.name, reason=failure.reason)
        match failure.problem:
            case Problem.FLOOD:
                self._ledger.pause(failure.number)
            case Problem.MIGRATED if failure.number != self._topics.chat:
                self._topics.move(failure.number)
            case Problem.TOPIC_CLOSED:
                pass  # the writer has put the topic on hold
            case Problem.TOPIC_GONE:
                self._put_off(wait, LONGEST_RETRY_SECONDS)
            case Problem.UNREACHABLE:
                self._note_outage(wait, "cannot_send", failure, LONGEST_OUTAGE_RETRY_SECONDS)
            case Problem.SHUT_OUT | Problem.TOKEN:
                self._note_outage(wait, "shut_out", failure, LONGEST_RETRY_SECONDS)
            case _:  # Telegram's trouble or this message's: there is no telling which
                self._put_off(wait, LONGEST_RETRY_SECONDS)
                self._note_outage(wait, "cannot_send", failure, LONGEST_OUTAGE_RETRY_SECONDS)

    def _note_outage(self, wait: _Wait, kind: str, failure: Failure, longest: float) -> None:
        wait.saw_outage = True
        self._put_off(self._outage, longest)
        if self._outage.failures >= FAILURES_BEFORE_REPORTED:
            self._trouble.report("writing", kind, reason=failure.reason)

    def _put_off(self, wait: _Wait, longest: float) -> None:
        wait.failures += 1
        wait.until = self._clock() + backoff(wait.failures, longest)
