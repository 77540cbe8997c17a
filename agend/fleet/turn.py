"""One turn of one agent: what features see of it, and what the core tracks while it lasts."""

import asyncio
import time
from dataclasses import dataclass, field
from uuid import uuid4

from adapters.events import Failure
from agend.fleet.answer import Remark
from agend.fleet.work import Origin, Work
from agend.stored import Key

PROGRESS_KEY = "progress:"  # with a turn's id, the key of its progress message
HELD_ANSWER = Key[str]("held_answer", "")  # of a turn that was sent back, in case of a crash


@dataclass(frozen=True, eq=False, slots=True)
class Turn:
    work: Work
    started: float = field(default_factory=time.monotonic)
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    _unique: str = field(default_factory=lambda: uuid4().hex)

    @property
    def id(self) -> str:
        """The same after a restart, for work that came from the inbox."""
        return str(self.work.id or self._unique)

    @property
    def origin(self) -> Origin:
        return self.work.origin

    @property
    def counted(self) -> bool:
        """Work that AgEnD itself asked for brings no review nearer."""
        return self.origin not in (Origin.SKILL_UPDATE, Origin.UPKEEP)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started


@dataclass(eq=False, slots=True)
class RunningTurn:
    """Only the core reads or changes this. Features get its facts in `TurnFinished`."""

    turn: Turn
    starting: asyncio.Task[None] | None = None
    sent: bool = False  # the CLI has the prompt
    prompted_at: float = field(default_factory=time.time)
    heard: bool = False  # the model has said or done something
    remarks: list[Remark] = field(default_factory=list)  # said, and not yet part of an answer
    posted: set[str] = field(default_factory=set)  # remarks that were shown ahead of a question
    raw_answer: str = ""
    sent_back: list[str] = field(default_factory=list)  # the answers that it had tried to end with
    steered: bool = False
    compacted: bool = False
    cancelled: bool = False  # the person asked to stop it
    withdrawn: bool = False  # its message is being sent again, with more
    restarted: bool = False  # its CLI was stopped to tighten its permissions
    halted: Failure | None = None  # why its CLI was stopped for good
    ends_due: int = 1  # more when the CLI began a turn of its own just as this one was sent
