"""The agents, by name. One that was removed from fleet.yaml stays until its turn has ended."""

from collections.abc import Iterator, Mapping, Set

from agend.config import FIRST_CHANNEL
from agend.errors import UserError
from agend.fleet.agent import Agent, State
from agend.locales import Translator
from agend.messaging.address import Address, AgentThread, Thread, general_of
from agend.messaging.people import People, Person
from agend.stored import Key, Store
from agend.wording import some_of
from memory.db import Database

NAMES_SHOWN = 20

_CHANNEL = Key[str]("channel_id", FIRST_CHANNEL)  # for what an agent leaves when it is removed


class Agents(Mapping[str, Agent]):
    """The whole fleet, or with `within` the part of it that is in some chats at that moment."""

    def __init__(self, db: Database, text: Translator, people: People) -> None:
        self.people = people
        self._db = db
        self._text = text
        self._by_name: dict[str, Agent] = {}
        self.whole = self
        self._channels: Set[str] = frozenset()

    def __getitem__(self, name: str) -> Agent:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def add(self, agent: Agent) -> None:
        self._by_name[agent.name] = agent

    def remove(self, agent: Agent) -> None:
        del self._by_name[agent.name]

    def note_channels(self) -> None:
        for agent in self.values():
            if agent.store.get(_CHANNEL) != agent.configured.channel_id:
                agent.store.set(_CHANNEL, agent.configured.channel_id)

    def channel_of(self, name: str) -> str:
        """Of an agent that has been removed too."""
        agent = self.whole.get(name)
        return agent.configured.channel_id if agent else Store(self._db, name).get(_CHANNEL)

    def channel_at(self, thread: Thread) -> str:
        if isinstance(thread, AgentThread):
            return self.channel_of(thread.agent)
        return thread.channel_id

    def general_of(self, name: str) -> Address:
        return general_of(self.channel_of(name))

    def within(self, channel_ids: Set[str]) -> "Agents":
        part = Agents(self._db, self._text, self.people)
        part.whole, part._channels = self.whole, channel_ids
        part._by_name = {n: a for n, a in self.whole.items() if part.covers(n)}
        return part

    def seen_by(self, person: Person) -> "Agents":
        return self.whole if person.sees_all else self.within({person.channel_id})

    def reached_by(self, agent: Agent) -> "Agents":
        """Those that it can use without lending them to anybody."""
        return self.within(self.people.open_to(agent.configured.channel_id))

    @property
    def is_whole(self) -> bool:
        return self is self.whole

    def covers(self, name: str) -> bool:
        """Whether an agent of that name, present or removed, belongs to this part."""
        return self.is_whole or self.channel_of(name) in self._channels

    def named(self, name: str) -> Agent:
        if name not in self:
            known = some_of(list(self), NAMES_SHOWN) or "—"
            raise UserError(self._text("fleet.unknown_agent", name=name, known=known))
        return self[name]

    def typed(self, name: str) -> Agent:
        return self.find(name) or self.named(name)

    def find(self, typed: str) -> Agent | None:
        """By its name or its topic's. A phone adds capitals, so case only breaks a tie."""
        if typed in self:
            return self[typed]
        alike = [
            agent
            for agent in self.values()
            if typed.removeprefix("@").casefold() in _spellings(agent)
        ]
        return alike[0] if len(alike) == 1 else None

    def at(self, thread: Thread) -> Agent | None:
        if isinstance(thread, AgentThread):
            return self.get(thread.agent)
        return next((agent for agent in self.values() if agent.address.thread == thread), None)

    def by_urgency(self) -> list[Agent]:
        return sorted(self.values(), key=lambda agent: list(State).index(agent.state))


def _spellings(agent: Agent) -> list[str]:
    return [name.casefold() for name in (agent.name, agent.configured.display_name) if name]
