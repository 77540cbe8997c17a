"""In a chat without topics, which agent each person is talking to."""

from dataclasses import dataclass

from agend.config import Instance
from agend.config.live import LiveConfig
from agend.messaging.people import Person
from agend.stored import Key, Store

_CHOSEN = Key[dict[str, str]]("addressees", {})  # by `_seat`


@dataclass(eq=False, repr=False)
class Addressees:
    store: Store
    config: LiveConfig

    def choices(self, person: Person) -> list[Instance]:
        """The dispatcher first."""
        agents = self.config.current.instances.values()
        own = (agent for agent in agents if agent.channel_id == person.channel_id)
        return sorted(own, key=lambda agent: not agent.general_topic)

    def chosen(self, person: Person) -> Instance | None:
        name = self.store.get(_CHOSEN).get(_seat(person))
        return next((agent for agent in self.choices(person) if agent.name == name), None)

    def of(self, person: Person) -> Instance | None:
        """Until they choose, the first."""
        return self.chosen(person) or next(iter(self.choices(person)), None)

    def choose(self, person: Person, agent: str) -> None:
        self.store.set(_CHOSEN, self.store.get(_CHOSEN) | {_seat(person): agent})


def _seat(person: Person) -> str:
    return f"{person.channel_id}/{person.id}"
