"""Which colleagues are shown an agent's work, each in a private chat of their own.

They are those whose turn it is or who wait for one, and those who have written to it since.
"""

from dataclasses import dataclass

from agend.fleet.events import TurnBegan
from agend.fleet.inbox import Stage
from agend.fleet.work import Origin
from agend.messaging.address import Thread
from agend.messaging.people import People
from agend.services.hops import hops_of
from agend.stored import Key, Store

_FOLLOWERS = Key[dict[str, frozenset[str]]]("telegram.followers", {})  # users, by thread


@dataclass(eq=False, repr=False)
class Followers:
    store: Store
    people: People

    def of(self, thread: Thread) -> frozenset[str]:
        return self.store.get(_FOLLOWERS).get(thread.value, frozenset())

    def add(self, thread: Thread, user: str) -> None:
        self._set(thread, self.of(thread) | {user})

    def begin_turn(self, began: TurnBegan) -> None:
        agent, channel_id = began.agent, began.agent.configured.channel_id
        owner = self.people.find(channel_id, self.people.first_owner(channel_id))
        if owner and owner.in_private and began.turn.origin not in (Origin.BACKEND, Origin.UPKEEP):
            works = [began.turn.work, *agent.inbox.at(Stage.QUEUED)]
            askers = frozenset(hops_of(work).person for work in works)
            self._set(agent.address.thread, askers - {"", owner.id})

    def _set(self, thread: Thread, users: frozenset[str]) -> None:
        if users != self.of(thread):
            every = self.store.get(_FOLLOWERS) | {thread.value: users}
            self.store.set(_FOLLOWERS, {key: some for key, some in every.items() if some})
