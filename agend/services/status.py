"""What features add to the description of an agent."""

from collections.abc import Callable

from agend.fleet.agent import Agent
from agend.fleet.commands import Context
from agend.locales import Translator


class StatusLines:
    def __init__(self, text: Translator) -> None:
        self._text = text
        self._lines: dict[str, Callable[[Agent], str]] = {}
        self._fleet_lines: dict[str, Callable[[Context], str]] = {}
        self._activities: dict[str, Callable[[Agent], str]] = {}

    def add(self, name: str, describe: Callable[[Agent], str]) -> None:
        """A line for an agent's /status. It may be empty."""
        self._lines[name] = describe

    def add_for_fleet(self, name: str, describe: Callable[[Context], str]) -> None:
        """The same, about all the agents that a person sees."""
        self._fleet_lines[name] = describe

    def add_activity(self, name: str, describe: Callable[[Agent], str]) -> None:
        self._activities[name] = describe

    def lines(self, agent: Agent) -> list[str]:
        return [self._lines[name](agent) for name in sorted(self._lines)]

    def fleet_lines(self, context: Context) -> list[str]:
        return [self._fleet_lines[name](context) for name in sorted(self._fleet_lines)]

    def activity(self, agent: Agent) -> str:
        """One line: the progress of its turn if there is one, else its state."""
        lines = (self._activities[name](agent) for name in sorted(self._activities))
        return next(filter(None, lines), self._text(f"fleet.{agent.state}"))
