"""Which colleagues are shown an agent's present work, each in a private chat of their own.

They are those who asked for it, and those who have written to the agent since.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from agend.messaging.address import Thread
from agend.stored import Key, Store

_FOLLOWERS = Key[dict[str, frozenset[str]]]("telegram.followers", {})  # users, by thread


@dataclass(eq=False, repr=False)
class Followers:
    store: Store

    def of(self, thread: Thread) -> frozenset[str]:
        return self.store.get(_FOLLOWERS).get(thread.value, frozenset())

    def add(self, thread: Thread, user: str) -> None:
        self._set(thread, self.of(thread) | {user})

    def begin(self, thread: Thread, asked_on: Iterable[str]) -> None:
        """New work has begun. Each of `asked_on` is an `Address.channel`."""
        self._set(thread, frozenset(channel.partition("/")[2] for channel in asked_on) - {""})

    def _set(self, thread: Thread, users: frozenset[str]) -> None:
        if users != self.of(thread):
            every = self.store.get(_FOLLOWERS) | {thread.value: users}
            self.store.set(_FOLLOWERS, {key: some for key, some in every.items() if some})
