"""`agend handoff`: a project's latest terminal session goes to its agent."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.registry import BACKENDS
from adapters.session import BackendError, Json
from agend.config import Instance
from agend.control.protocol import Connection
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.features.sessions.finding import Finder, Found
from agend.features.sessions.switching import SwitchConversation
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.git import repository_root
from agend.messaging.chat import Chat
from memory.db import Database


@dataclass(eq=False, repr=False)
class Handoffs:
    db: Database
    chat: Chat
    agents: Agents
    finder: Finder

    def install(self, server: ControlServer) -> None:
        server.streams["handoff"] = self._hand_off

    async def _hand_off(self, params: Json, connection: Connection) -> None:
        """The reply has no `agent` if the directory has none."""
        directory, found = await self._latest(Path(params["directory"]).resolve())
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

    async def _latest(self, start: Path) -> tuple[Path, Found]:
        """In this directory, or else at the top of its repository."""
        for directory in dict.fromkeys([start, repository_root(start) or start]):
            try:
                found = await self.finder.everywhere(self._settings_for(directory))
            except BackendError as error:
                raise UserError(f"The sessions cannot be listed: {error.failure.detail}") from None
            if latest := next((one for one in found if not one.past.by_agend), None):
                return directory, latest
        clis = ", ".join(entry.title for entry in BACKENDS.values())
        raise UserError(
            f"No terminal session was found in {start} ({clis}). Run this where you ran the CLI."
        )

    def _settings_for(self, directory: Path) -> Instance:
        """An agent's, if there is any, as they may say where each CLI's program is."""
        agents = self._working_in(directory) or list(self.agents.values())
        options = agents[0].configured.backend_options if agents else {}
        return Instance(name="", working_directory=directory, backend_options=options)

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
        best = [agent for agent in here if agent.settings.backend == found.backend] or here
        if len(best) > 1:
            names = ", ".join(agent.name for agent in best)
            raise UserError(f"Several agents work here: {names}. Choose one with --agent.")
        return next(iter(best), None)

    def _working_in(self, directory: Path) -> list[Agent]:
        agents = self.agents.values()
        return [one for one in agents if one.settings.working_directory.resolve() == directory]
