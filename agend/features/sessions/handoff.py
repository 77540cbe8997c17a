"""`agend handoff`: a project's latest terminal session goes to its agent."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.session import BackendError, Json
from agend.config import Instance
from agend.config.live import LiveConfig
from agend.config.models import BackendOptions
from agend.control.protocol import Connection
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.features.sessions.finding import Finder, Found
from agend.features.sessions.switching import SwitchConversation
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.git import repository_root
from agend.messaging.chat import Chat
from memory.db import Database


@dataclass(eq=False, repr=False)
class Handoffs:
    db: Database
    chat: Chat
    config: LiveConfig
    agents: Agents
    finder: Finder

    def install(self, server: ControlServer) -> None:
        server.streams["handoff"] = self._hand_off

    async def _hand_off(self, params: Json, connection: Connection) -> None:
        """The reply has no `agent` if the directory has none."""
        directory, found = await self._latest(
            Path(params["directory"]).resolve(), params.get("agent")
        )
        reply: Json = {"directory": str(directory), "backend": found.backend}
        if agent := self._agent_for(directory, found, params.get("agent")):
            if agent.attached:
                raise UserError(f"{agent.name} is attached in a terminal. Close that first.")
            link = self.chat.link_to(agent.address)
            reply |= {"agent": agent.name, "title": found.past.title, "link": link}
            reply["busy"] = agent.turn is not None
            await self.db.persist(partial(agent.submit, SwitchConversation(found=found).as_work()))
        elif (root := repository_root(directory)) and (above := self._working_in(root)):
            reply["above"] = above[0].name
        connection.send(reply)

    async def _latest(self, start: Path, name: str | None) -> tuple[Path, Found]:
        """In this directory, or else at the top of its repository."""
        searched: dict[Account, None] = {}
        for directory in dict.fromkeys([start, repository_root(start) or start]):
            found: list[Found] = []
            for settings in self._settings_for(directory, name):
                searched |= dict.fromkeys(Account.of(settings, one) for one in settings.backends)
                try:
                    found += await self.finder.everywhere(settings)
                except BackendError as error:
                    detail = error.failure.detail
                    raise UserError(f"The sessions cannot be listed: {detail}") from None
            if by_hand := [one for one in found if not one.past.by_agend]:
                return directory, max(by_hand, key=lambda one: one.past.updated)
        clis = ", ".join(account.title for account in searched)
        problem = f"No terminal session was found in {start} ({clis})."
        if any(account.profile for account in searched):
            problem += " An agent with a credential profile takes only that profile's sessions."
        raise UserError(f"{problem} Run this where you ran the CLI.")

    def _settings_for(self, directory: Path, name: str | None) -> list[Instance]:
        """Of those who could take it, as they say where each CLI's program and login are."""
        here = self._working_in(directory)
        if takers := [one for one in here if not name or one is self.agents.find(name)]:
            written = [one.settings.backend_options for one in takers]
        else:  # a new agent, with the profiles of `defaults`. Any other knows the programs
            other = next(iter(here or self.agents.values()), None)
            programs = other.configured.backend_options if other else {}
            commands = {key: BackendOptions(command=one.command) for key, one in programs.items()}
            written = [commands | self.config.current.backend_options]
        distinct = [one for index, one in enumerate(written) if one not in written[:index]]
        return [Instance(name="", working_directory=directory, backend_options=o) for o in distinct]

    def _agent_for(self, directory: Path, found: Found, name: str | None) -> Agent | None:
        here = self._working_in(directory)
        if name:
            agent = self.agents.find(name)
            if agent and agent not in here:
                there = agent.settings.working_directory
                raise UserError(
                    f"{agent.name} works in {there}, and the session is in {directory}."
                )
            return agent
        account = Account(found.backend, found.profile)
        here = [agent for agent in here if Account.of(agent.settings, found.backend) == account]
        best = [agent for agent in here if agent.settings.backend == found.backend] or here
        if len(best) > 1:
            names = ", ".join(agent.name for agent in best)
            raise UserError(f"Several agents work here: {names}. Choose one with --agent.")
        return next(iter(best), None)

    def _working_in(self, directory: Path) -> list[Agent]:
        agents = self.agents.values()
        return [one for one in agents if one.settings.working_directory.resolve() == directory]
