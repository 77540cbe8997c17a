"""One agent: its settings, its queue, and the loop that takes its work in order."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING

import structlog

from agend.errors import UserError
from agend.fleet.bus import TurnInterrupted, WorkQueued
from agend.fleet.channel import GENERAL, Message
from agend.fleet.conversation import Conversation, Conversations
from agend.fleet.driver import Driver
from agend.fleet.inbox import MAX_QUEUE_DEPTH, Inbox, Origin, Stage, Work
from agend.fleet.link import Link
from agend.fleet.outside import OutsideWork
from agend.fleet.store import RETRY_SECONDS, Store, is_storage_trouble, persist
from agend.fleet.turn import Turn

if TYPE_CHECKING:
    from agend.config import Instance
    from agend.fleet.fleet import Fleet

log = structlog.get_logger()


class State(StrEnum):
    """In the order that they need the person."""

    WAITING = "waiting"  # for an approval or an answer
    FAILED = "failed"
    PAUSED = "paused"
    WORKING = "working"
    ATTACHED = "attached"
    IDLE = "idle"
    SLEEPING = "sleeping"


@dataclass(frozen=True, slots=True)
class Hold:
    """Why an agent takes no turns for now. Its queue keeps."""

    state: State
    explanation: str = ""  # for a person who writes to it meanwhile


class Agent:
    def __init__(self, fleet: Fleet, configured: Instance) -> None:
        self.fleet = fleet
        self.name = configured.name
        self.configured = configured  # as in fleet.yaml; most code wants `settings`
        self.store = Store(fleet.db, self.name)
        self.conversations = Conversations(self.store)
        self.inbox = Inbox(fleet.db, self.name, fleet.redact)
        self.driver = Driver(self)
        self.link = Link(self, self.driver.hear)
        self.outside = OutsideWork(self)
        self.holds: dict[str, Hold] = {}
        self.waiting_for: set[str] = set()  # keys of messages that the person must act on
        self._floor = asyncio.Lock()
        self._stirred = asyncio.Event()

    @property
    def settings(self) -> Instance:
        """fleet.yaml, with what was changed from chat. A later edit of that key wins again."""
        changes = {
            key: value
            for key, (value, replaced) in self.store.get("overrides", {}).items()
            if getattr(self.configured, key) == replaced
        }
        return self.configured.model_copy(update=changes) if changes else self.configured

    def override(self, **values: str | None) -> None:
        """Change `backend`, `model` or `effort` from the next turn on, durably."""
        changes = {key: (value, getattr(self.configured, key)) for key, value in values.items()}
        self.store.set("overrides", self.store.get("overrides", {}) | changes)

    @property
    def place(self) -> str:
        return GENERAL if self.configured.general_topic else self.name

    @property
    def conversation(self) -> Conversation:
        return self.conversations.current

    @property
    def turn(self) -> Turn | None:
        return self.driver.turn

    @property
    def busy(self) -> bool:
        """In a turn, a job, or anything else that runs between turns."""
        return self.turn is not None or self._floor.locked()

    @property
    def state(self) -> State:
        if self.waiting_for:
            return State.WAITING
        if self.turn:
            return State.WORKING
        for hold in self.holds.values():
            return hold.state
        if self.outside.turn or self.link.has_background_work:
            return State.WORKING
        return State.IDLE if self.link.session else State.SLEEPING

    def submit(self, work: Work, *, first: bool = False, stage: Stage = Stage.QUEUED) -> Work:
        """Queue work durably, in the caller's transaction."""
        if work.origin is not Origin.UPKEEP and self.inbox.count() >= MAX_QUEUE_DEPTH:
            full = self.fleet.text("fleet.queue_full", agent=self.name, limit=MAX_QUEUE_DEPTH)
            raise UserError(full)
        self.stir()
        self.fleet.bus.publish(WorkQueued(self, work.origin))
        return self.inbox.add(work, stage, first=first)

    def resubmit(self, work: Work, *, first: bool = True) -> None:
        """Queue work that `Originals` put aside. It is whole again, or the person is told."""
        work, whole = self.fleet.originals.restore(work)
        self.submit(work, first=first)
        if not whole:
            self.fleet.chat.post(Message(self.place, self.fleet.text("turn.secret_not_kept")))

    def stir(self) -> None:
        """Have the loop look at the queue again."""
        self._stirred.set()

    def hold(self, reason: str, hold: Hold) -> None:
        self.holds[reason] = hold

    def release(self, reason: str) -> None:
        self.holds.pop(reason, None)
        self.stir()

    @asynccontextmanager
    async def between_turns(self) -> AsyncIterator[None]:
        """Waits for the present turn, and keeps the next one waiting. A job is already inside."""
        async with self._floor:
            await self._turn_over()
            yield

    async def new_conversation(self, reason: str) -> None:
        """The next turn starts with no history. Call it from a job or between turns."""
        await self.link.sleep()
        await self.outside.finish()
        await persist(self.fleet.db, partial(self.conversations.restart, reason))

    async def compact(self) -> bool:
        """Have the CLI compact its history; whether it did. From a job or between turns."""
        if self.conversation.session_id is None:
            return False
        await self._turn_over()
        turn = await persist(self.fleet.db, partial(self.driver.begin, Work(Origin.UPKEEP)))
        await self.driver.drive(turn)
        return turn.compacted

    async def recover(self) -> list[TurnInterrupted]:
        """Close the turn that the last run left open."""
        cut_off = self.inbox.at(Stage.RUNNING)
        found = [TurnInterrupted(self, Turn(work, sent=True, heard=True)) for work in cut_off]
        for interrupted in found:
            await self.outside.recover(interrupted.turn)
        return found

    async def run(self) -> None:
        while True:
            self._stirred.clear()
            if self._next() is None:
                await self._stirred.wait()
                continue
            async with self.between_turns():
                await self.outside.catch_up()
                await self.outside.finish()
                if taken := await persist(self.fleet.db, self._take):
                    await (self.driver.drive(taken) if isinstance(taken, Turn) else self._do(taken))

    def _next(self) -> Work | None:
        """A hold stops turns. Jobs pass it, since one may be what lifts it."""
        queued = self.inbox.at(Stage.QUEUED, limit=-1 if self.holds else 1)
        return next((work for work in queued if work.job or not self.holds), None)

    def _take(self) -> Turn | Work | None:
        work = None if self.turn else self._next()
        return self.driver.begin(work) if work and not work.job else work

    async def _do(self, work: Work) -> None:
        try:
            await self.fleet.tables.jobs[work.job](self, work)
            problem = None
        except UserError as error:
            problem = str(error)
        except Exception as error:
            if is_storage_trouble(error):  # it stays in the queue, as after a crash
                await asyncio.sleep(RETRY_SECONDS)
                return
            log.exception("job failed", agent=self.name, job=work.job)
            problem = self.fleet.text("fleet.internal_error")

        def close() -> None:
            self.inbox.remove(work)
            if problem:
                self.fleet.chat.post(Message(self.place, problem))

        await persist(self.fleet.db, close)

    async def _turn_over(self) -> None:
        while self.turn:
            await self.turn.finished.wait()
