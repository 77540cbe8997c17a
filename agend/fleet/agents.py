"""The agents, by name. One that was removed from fleet.yaml stays until its turn has ended."""

from collections.abc import Iterator, Mapping

from agend.errors import UserError
from agend.fleet.agent import Agent, State
from agend.locales import Translator
from agend.messaging.address import AgentThread, Thread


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
            known = ", ".join(self) or "—"
            raise UserError(self._text("fleet.unknown_agent", name=name, known=known))
        return self[name]

    def at(self, thread: Thread) -> Agent | None:
        if isinstance(thread, AgentThread):
            return self.get(thread.agent)
        return next((agent for agent in self.values() if agent.address.thread is thread), None)

    def by_urgency(self) -> list[Agent]:
        return sorted(self.values(), key=lambda agent: list(State).index(agent.state))
