"""The agents, by name. One that was removed from fleet.yaml stays until its turn has ended."""

from collections.abc import Iterator, Mapping

from agend.errors import UserError
from agend.fleet.agent import Agent, State
from agend.locales import Translator
from agend.messaging.address import AgentThread, Thread
from agend.wording import some_of

NAMES_SHOWN = 20


class Agents(Mapping[str, Agent]):
    def __init__(self, text: Translator) -> None:
        self._text = text
        self._by_name: dict[str, Agent] = {}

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
        return next((agent for agent in self.values() if agent.address.thread is thread), None)

    def by_urgency(self) -> list[Agent]:
        return sorted(self.values(), key=lambda agent: list(State).index(agent.state))


def _spellings(agent: Agent) -> list[str]:
    return [name.casefold() for name in (agent.name, agent.configured.display_name) if name]
