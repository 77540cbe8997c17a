"""One turn of one agent, while it lasts."""

import asyncio
import time
from dataclasses import dataclass, field
from uuid import uuid4

from agend.fleet.answer import Remark
from agend.fleet.buttons import Action
from agend.fleet.inbox import Origin, Work


@dataclass(eq=False, slots=True)
class Turn:
    work: Work
    id: str = ""  # the same after a restart, for work that came from the inbox
    started: float = field(default_factory=time.monotonic)
    sent: bool = False  # the CLI has the prompt
    heard: bool = False  # the model has said or done something
    remarks: list[Remark] = field(default_factory=list)  # said, and not yet part of an answer
    compacted: bool = False
    cancelled: bool = False  # the person asked to stop it
    ends_due: int = 1  # more when the CLI began a turn of its own just as this one was sent
    raw_answer: str = ""  # unredacted, so only for an agent that waits for it
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    # Features set these to shape the message that ends the turn.
    quiet: bool = False  # post no answer and no failure; set when it begins, no progress either
    awaited: bool = False  # by a person who did not begin it, so its answer buzzes
    preface: str = ""
    offers: list[Action] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.id = self.id or str(self.work.id or uuid4().hex)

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
