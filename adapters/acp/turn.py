"""The state of one turn, and how it ends."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import psutil

from adapters.acp.shapes import number_at
from adapters.acp.updates import Updates
from adapters.events import Cause, Event, Failure, Outcome, Spent, TurnEnded
from adapters.session import Json


@dataclass(slots=True)
class AcpTurn:
    updates: Updates
    older_processes: frozenset[int] = field(default_factory=lambda: frozenset(psutil.pids()))
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    cancelled: bool = False
    failure: Failure | None = None  # learnt beside the protocol; outranks the agent's reply
    ending_commands: asyncio.Task[None] | None = None

    async def wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        """For an update that is on its way. It gives up without a word."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self.changed.clear()
                    await self.changed.wait()

    def last_events(self, reply: Json, failure: Failure | None) -> Iterator[Event]:
        yield from self.updates.end_turn()
        read = _tokens(reply, "inputTokens", "cachedReadTokens", "cachedWriteTokens")
        written = _tokens(reply, "outputTokens", "thoughtTokens")
        if read or written:
            yield Spent(read, written)
        yield self._ending(reply.get("stopReason", "end_turn"), self.failure or failure)

    def _ending(self, reason: object, failure: Failure | None) -> TurnEnded:
        if not self.failure and (self.cancelled or reason == "cancelled"):
            return TurnEnded(Outcome.CANCELLED)
        if not failure and not self.updates.answer and reason != "end_turn":
            failure = Failure(Cause.OTHER, f"the model stopped without an answer: {reason}")
        if failure:
            return TurnEnded(Outcome.FAILED, failure=failure)
        return TurnEnded(Outcome.COMPLETED, self.updates.answer)


def _tokens(reply: Json, *keys: str) -> int:
    return int(sum(number_at(reply, "usage", key) or 0 for key in keys))
