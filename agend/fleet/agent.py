"""One agent's state: its settings, its queue, and what it is doing. It reaches no other."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from adapters.grants import Grants
from adapters.session import Access, Backend, Session, SessionSpec
from agend.config import Instance
from agend.errors import UserError
from agend.fleet.conversation import CONVERSATION, EARLIER, EARLIER_KEPT, Conversation
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.overrides import Overrides, Setting
from agend.fleet.turn import RunningTurn, Turn
from agend.fleet.work import Handover, Origin, Work
from agend.locales import Translator
from agend.messaging.address import Address, thread_of
from agend.stored import Store
from memory.db import Database

MAX_QUEUE_DEPTH = 200
MAX_AHEAD = 50  # further room for what goes first, so that a full queue can still be steered
REMOVED = "removed"  # the hold on an agent that has left fleet.yaml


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
    lift: Callable[[], None] | None = None  # called when a person gives it work


@dataclass(eq=False, slots=True)
class RunningCli:
    session: Session
    backend: Backend
    backend_name: str
    spec: SessionSpec  # what it was started with, which may be older than the agent's settings
    access: Access  # the spec's, or stricter
    closing: bool = False
    outdated: bool = False  # a terminal has added to the conversation, which it read at its start
    profile: str = ""


class Agent:
    def __init__(
        self, configured: Instance, db: Database, redact: Callable[[str], str], text: Translator
    ) -> None:
        self.name = configured.name
        self.configured = configured  # as in fleet.yaml; most code wants `settings`
        self.store = Store(db, self.name)
        self.inbox = Inbox(db, self.name, redact)
        self.grants = Grants()
        self.holds: dict[str, Hold] = {}
        self.changed = asyncio.Event()  # its queue or its holds
        self.planning = False  # its latest turn, and what that left running, may only read

        # Only the core sets these.
        self.cli: RunningCli | None = None
        self.running: RunningTurn | None = None
        self.job: Work | None = None
        self.outside_turn: Turn | None = None  # one seen only in the transcript
        self.waiting_for: dict[str, str] = {}  # what each open card asks, in a line, by its key
        self.gate_problem = ""  # why its CLI was last stopped, until one starts with its gate
        self.last_heard = time.monotonic()

        self._text = text
        self._overrides = Overrides(self.store, configured)
        self._turn_lock = asyncio.Lock()

    @property
    def address(self) -> Address:
        return Address(thread_of(self.configured))

    @property
    def settings(self) -> Instance:
        return self._overrides.applied(self.configured)

    @property
    def next_settings(self) -> Instance:
        """As they will be once every handover in the queue has run."""
        moves = [work for work in self.inbox.at(Stage.QUEUED) if work.job == Handover.kind]
        return self.settings_on(Handover.of(moves[-1]).backend if moves else None)

    def settings_on(self, backend: str | None) -> Instance:
        """As they would be after a move there."""
        return self._overrides.applied(self.configured, backend)

    def override(self, backend: str, setting: Setting, value: str | None) -> None:
        """From the next turn on that backend, durably."""
        self._overrides.set(self.configured, backend, setting, value)

    def override_backend(self, backend: str) -> None:
        self._overrides.set_backend(self.configured, backend)

    def override_profile(self, backend: str, profile: str) -> None:
        self._overrides.set_profile(self.configured, backend, profile)

    def forget_replaced_overrides(self) -> None:
        self._overrides.forget_replaced(self.configured)

    @property
    def conversation(self) -> Conversation:
        return self.store.get(CONVERSATION)

    @conversation.setter
    def conversation(self, conversation: Conversation) -> None:
        present = self.conversation
        if conversation != present:
            self.store.set(CONVERSATION, conversation)
        if present.session_id not in (None, conversation.session_id):
            earlier = (*self.store.get(EARLIER), present)
            others = [one for one in earlier if one.session_id != conversation.session_id]
            self.store.set(EARLIER, tuple(others[-EARLIER_KEPT:]))

    @property
    def earlier_conversations(self) -> dict[str | None, Conversation]:
        """The latest that it has left, by their ids."""
        return {one.session_id: one for one in self.store.get(EARLIER)}

    @property
    def directory_in_use(self) -> Path:
        """A new working directory waits for the end of the turn."""
        return self.cli.spec.directory if self.cli else self.configured.working_directory

    @property
    def turn(self) -> Turn | None:
        return self.running.turn if self.running else None

    @property
    def is_steered(self) -> bool:
        """Its turn has taken words besides those that began it, perhaps another person's."""
        if self.running and self.running.steered:
            return True
        # The model may act on them before its CLI reports that they were delivered.
        return any(self.inbox.count(stage) for stage in (Stage.STEERING, Stage.ANSWERING))

    @property
    def asks(self) -> str:
        """What it has waited for the longest, if anything."""
        return next(iter(self.waiting_for.values()), "")

    @property
    def has_background_work(self) -> bool:
        return self.cli is not None and self.cli.session.has_background_work

    @property
    def attached(self) -> bool:
        """The conversation is open in a terminal."""
        return any(hold.state is State.ATTACHED for hold in self.holds.values())

    @property
    def busy(self) -> bool:
        """In a turn, a job, or anything else that runs between turns."""
        return self.running is not None or self._turn_lock.locked()

    @property
    def state(self) -> State:
        if self.waiting_for:
            return State.WAITING
        if self.running or self.job:
            return State.WORKING
        for hold in self.holds.values():
            return hold.state
        if self.outside_turn or self.has_background_work:
            return State.WORKING
        return State.IDLE if self.cli else State.SLEEPING

    def submit(
        self, work: Work, *, first: bool = False, stage: Stage = Stage.QUEUED, owed: bool = False
    ) -> Work:
        """Queue it in the caller's transaction. A full queue still takes what is `owed`."""
        limit = MAX_QUEUE_DEPTH + (MAX_AHEAD if first else 0)
        if not (owed or work.job) and self.inbox.count() >= limit:
            raise UserError(self._text("fleet.queue_full", agent=self.name, limit=limit))
        if work.origin is Origin.PERSON:
            for lift in [hold.lift for hold in self.holds.values() if hold.lift]:
                lift()
        self.changed.set()
        return self.inbox.add(work, stage, first=first)

    def requeue(self, works: list[Work]) -> None:
        self.inbox.move(works, Stage.QUEUED)
        self.changed.set()

    def next_work(self) -> Work | None:
        """A hold stops turns. Jobs pass it, since one may be what lifts it."""
        queued = self.inbox.at(Stage.QUEUED, limit=-1 if self.holds else 1)
        return next((work for work in queued if work.job or not self.holds), None)

    def reasons_to_wait(self) -> str:
        """What keeps even a person's work waiting."""
        lasting = (hold.explanation for hold in self.holds.values() if not hold.lift)
        return "\n".join(filter(None, lasting))

    def hold(self, reason: str, hold: Hold) -> None:
        self.holds[reason] = hold

    def release(self, reason: str) -> None:
        self.holds.pop(reason, None)
        self.changed.set()

    @asynccontextmanager
    async def between_turns(self) -> AsyncIterator[None]:
        """Waits for the present turn, and keeps the next one waiting. A job is already inside."""
        async with self._turn_lock:
            await self.turn_over()
            yield

    async def turn_over(self) -> None:
        while self.turn:
            await self.turn.finished.wait()
