"""The folders that an agent's CLI needs. A sandbox can only be told about ones that exist."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import structlog

from adapters.events import Cause, Failure
from adapters.session import BackendError, SessionSpec
from agend.fleet.agent import Agent
from agend.home import Home
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.stored import Key
from memory.db import Database

log = structlog.get_logger()

_LAST_USED = Key[str]("directory", "")


@dataclass(eq=False, repr=False)
class Directories:
    home: Home
    db: Database
    chat: Chat
    text: Translator

    def require(self, agent: Agent) -> None:
        """One that the agent has worked in is never made anew: it was moved, or is not mounted."""
        directory = agent.configured.working_directory
        if directory.exists() or directory == self.home.workspace(agent.name):
            return
        if _has_worked_in(agent, directory):
            raise BackendError(Failure(Cause.NO_DIRECTORY))

    async def prepare(self, agent: Agent, spec: SessionSpec) -> None:
        home, directory = self.home, spec.directory
        is_new = not directory.exists()
        stores = (home.skills, home.wiki, home.uploads / agent.name)
        for folder in (directory, *stores, *spec.access.writable):
            folder.mkdir(parents=True, exist_ok=True)
        is_default = directory == home.workspace(agent.name)
        if is_new and is_default:
            try:
                git = await asyncio.create_subprocess_exec("git", "init", "-q", cwd=directory)
                await git.wait()
            except FileNotFoundError:
                log.warning("git is not installed; the workspace is a plain folder")
        if is_new and (not is_default or _has_worked_in(agent, directory)):  # mistyped, or moved
            notice = Message(agent.address, self.text("turn.directory_made", directory=directory))
            await self.db.persist(partial(self.chat.post, notice))
        await self.db.persist(partial(agent.store.set, _LAST_USED, str(directory)))


def _has_worked_in(agent: Agent, directory: Path) -> bool:
    return str(directory) in (agent.store.get(_LAST_USED), agent.conversation.directory)
