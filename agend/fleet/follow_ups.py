"""After a bare command such as /steer, the person's next message is its text."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from agend.fleet.commands import Call
from agend.messaging.address import Address
from memory.db import Database

WAIT_SECONDS = 120
ONLY_LOOK = ("status", "help")

Handler = Callable[[Call], None]


@dataclass(eq=False, repr=False)
class FollowUps:
    """Not every client opens the reply box when it is asked to."""

    db: Database
    _expected: dict[tuple[Address, str], tuple[float, Handler]] = field(default_factory=dict)

    def expect(self, call: Call, handle: Handler) -> None:
        expected = {_speaker(call): (time.monotonic() + WAIT_SECONDS, handle)}
        self.db.after_commit(partial(self._expected.update, expected))

    def take(self, call: Call, command: str | None) -> Handler | None:
        """A reply or another command ends the wait too, but goes its own way."""
        if command in ONLY_LOOK:
            return None
        until, handle = self._expected.get(_speaker(call), (0, None))
        self.db.after_commit(partial(self._expected.pop, _speaker(call), None))
        is_plain = not (command or call.incoming.replies_to)
        return handle if is_plain and time.monotonic() < until else None


def _speaker(call: Call) -> tuple[Address, str]:
    return call.address, call.person.id
