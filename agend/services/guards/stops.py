"""The latest calls that each guard acted on."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from agend.stored import Key, Model, Store
from memory.journal import shorten

MOST_STOPS = 20  # of each guard
MOST_GUARDS = 200
CALL_CHARS = 300

Outcome = Literal["stopped", "refused", "allowed", "sent_back"]

_GUARDS = Key[list[str]]("guards.with_stops", [])  # the latest to act comes first


class Stop(Model):
    at: float
    agent: str
    outcome: Outcome
    call: str = ""  # redacted. Empty when a turn was sent back


@dataclass(eq=False, repr=False)
class Stops:
    """A guard is given by its `ActiveGuard.key`."""

    store: Store

    def of(self, guard: str) -> list[Stop]:
        """Newest first."""
        return self.store.get(_key(guard))

    def add(self, guard: str, stop: Stop) -> None:
        stop = stop.model_copy(update={"call": shorten(stop.call, CALL_CHARS)})
        self.store.set(_key(guard), [stop, *self.of(guard)][:MOST_STOPS])
        guards = list(dict.fromkeys([guard, *self.store.get(_GUARDS)]))
        self.store.set(_GUARDS, guards[:MOST_GUARDS])
        for idle in guards[MOST_GUARDS:]:
            self.store.delete(_key(idle))


@lru_cache(MOST_GUARDS)  # a key's first use builds its validator
def _key(guard: str) -> Key[list[Stop]]:
    return Key[list[Stop]](f"guards.stops:{guard}", [])
