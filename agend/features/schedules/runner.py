"""Queues what is due, and sleeps until the next."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import structlog

from adapters.redaction.redactor import Redactor
from adapters.tasks import wait_for
from agend.background import Background
from agend.config.live import LiveConfig
from agend.errors import UserError
from agend.features.schedules.clock_steps import corrected
from agend.features.schedules.turns import addition_to, runs_of, unanswered, work_for
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import TurnFinished
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.outcome import Outcomes
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.services.schedules.errors import ScheduleError
from agend.services.schedules.store import Schedule, ScheduleStore
from agend.services.schedules.timing import next_run, zone_named

log = structlog.get_logger()

MAX_SLEEP_SECONDS = 60  # timers stand still while a laptop sleeps; the wall clock does not


@dataclass(eq=False, repr=False)
class ScheduleRunner:
    schedules: ScheduleStore
    chat: Chat
    redact: Redactor
    config: LiveConfig
    agents: Agents
    clock: Callable[[], float]  # Unix time
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    def install(self, background: Background, bus: Bus, outcomes: Outcomes) -> None:
        background.add_loop(self._run)
        outcomes.add("schedule", addition_to)
        bus.subscribe(TurnFinished, self._say_no_news)

    def notify(self) -> None:
        self._changed.set()

    def tick(self) -> float:
        """Queue all that is due. Returns the seconds to sleep."""
        now = self.clock()
        for stored in self.schedules.enabled():
            try:
                schedule = corrected(stored, now)
                with self.schedules.db.transaction():
                    if schedule.due <= now:
                        self._fire(schedule, now)
                    elif schedule != stored:
                        self.schedules.save(schedule)
            except (UserError, ScheduleError) as error:  # it stays due, for the next tick
                log.warning("a schedule must wait", schedule=stored.id, reason=str(error))
        waits = [one.due - now for one in self.schedules.enabled() if one.due > now]
        return min([*waits, MAX_SLEEP_SECONDS])

    def run_now(self, schedule: Schedule) -> Schedule:
        """One that repeats keeps its next time. One that runs once has then had its run."""
        agent, now = self.agents[schedule.target], self.clock()
        if runs_of(schedule, agent.inbox, Stage.QUEUED, Stage.RUNNING):
            raise ScheduleError("under_way", id=schedule.id)
        self.withdraw(schedule)
        agent.submit(work_for(replace(schedule, due=now, hops=0), asked=True))
        schedule = replace(schedule, last_run=now)
        if schedule.cron:
            return self.schedules.save(schedule)
        self.schedules.delete(schedule)
        return schedule

    def withdraw(self, schedule: Schedule) -> bool:
        """Take back a run that has not begun, even a removed agent's. Whether there was one."""
        inbox = Inbox(self.schedules.db, schedule.target, self.redact)
        waiting = runs_of(schedule, inbox, Stage.QUEUED, Stage.HELD)
        for work in waiting:
            inbox.remove(work)
        return bool(waiting)

    def _say_no_news(self, finished: TurnFinished) -> None:
        if run := unanswered(finished):
            notice = self.config.text("schedules.no_news", title=run.title)
            self.chat.post(Message(finished.agent.address, notice))

    async def _run(self) -> None:
        while True:
            self._changed.clear()
            pause = await self.schedules.db.persist(self.tick)
            await wait_for(self._changed, pause)

    def _why_not(self, schedule: Schedule) -> str:
        """A locale key. Who may talk where can have changed since an agent wrote it."""
        if schedule.target not in self.config.current.instances:
            return "schedules.orphaned"
        here = self.agents.channel_of(schedule.author or schedule.target)
        there = self.agents.channel_of(schedule.target)
        return "" if there in self.agents.people.open_to(here) else "schedules.out_of_reach"

    def _fire(self, schedule: Schedule, now: float) -> None:
        name = schedule.target
        if problem := self._why_not(schedule):
            self.withdraw(schedule)
            self.schedules.save(replace(schedule, enabled=False))
            notice = self.config.text(problem, title=schedule.title, name=name)
            self.chat.post(Message(self.agents.general_of(name), notice))
            return
        agent = self.agents[name]
        if schedule.cron and runs_of(schedule, agent.inbox, Stage.QUEUED, Stage.RUNNING):
            log.info("schedule skipped: its last run is not over", schedule=schedule.id)
        else:
            self.withdraw(schedule)  # one held since a cancel would otherwise wait for ever
            agent.submit(work_for(schedule))
            schedule = replace(schedule, last_run=now)
        if schedule.cron:  # counted from now, so that any number of missed runs are one
            due = next_run(schedule.cron, zone_named(schedule.timezone), now)
            self.schedules.save(replace(schedule, due=due, former_due=0))
        else:
            self.schedules.delete(schedule)
