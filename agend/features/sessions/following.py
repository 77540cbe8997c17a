"""Which conversation an attached terminal was left in. The person may have switched there."""

import asyncio
import time
from dataclasses import dataclass

import psutil
import structlog

from adapters.history import History
from adapters.session import BackendError
from adapters.transport.processes import descendants, is_alive
from agend.features.sessions.finding import Finder, Found
from agend.features.sessions.switching import Switching
from agend.fleet.agent import Agent
from agend.fleet.histories import Histories, taken_up
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from memory.db import Database

log = structlog.get_logger()

CHECK_SECONDS = 0.2


@dataclass(eq=False, repr=False)
class Following:
    db: Database
    chat: Chat
    text: Translator
    histories: Histories
    finder: Finder
    switching: Switching

    async def watch(self, agent: Agent, terminal: psutil.Process) -> Found | None:
        """Returns when the terminal has closed, with its last conversation if that is another."""
        backend, began = agent.conversation.backend, terminal.create_time()
        history = await self.histories.of(agent.settings, backend)
        opened = await _last_opened(history, terminal)
        try:
            found = await self.finder.within(agent.settings, backend)
        except BackendError as error:
            log.warning("cannot tell what was left open", detail=error.failure.detail)
            return None
        if opened:
            likely = [one for one in found if one.past.id in opened]
        else:  # this CLI does not say, so it is the one that was last written to
            likely = [one for one in found if one.past.updated > began and one.past.title]
        likely = [one for one in likely if not self.histories.other_agent_in(agent, one.past.id)]
        likely.sort(key=lambda one: max(one.past.updated, opened.get(one.past.id, 0)))
        is_another = likely and likely[-1].past.id != agent.conversation.session_id
        return likely[-1] if is_another else None

    async def follow(self, agent: Agent, found: Found) -> None:
        title = found.past.title
        said = self.text("sessions.followed" if title else "sessions.followed_new", title=title)

        def move() -> None:
            self.switching.move(agent, taken_up(agent, found.backend, found.past), title)
            self.chat.post(Message(agent.address, said))

        await self.db.persist(move)


async def _last_opened(history: History, terminal: psutil.Process) -> dict[str, float]:
    """What it had open when it last opened one, and since when. Codex keeps several open.

    Closing says nothing, because it closes them one by one as it leaves.
    """
    opened: dict[str, float] = {}
    before: set[str] = set()
    while is_alive(terminal):
        ids = await asyncio.to_thread(_open_in, history, terminal)
        if ids - before:
            opened = {one: opened[one] if one in before else time.time() for one in ids}
        before = ids
        await asyncio.sleep(CHECK_SECONDS)
    return opened


def _open_in(history: History, terminal: psutil.Process) -> set[str]:
    """The program may be a script that starts the real one, whose own children are not it."""
    held = map(history.open_in, (terminal, *descendants(terminal.pid)))
    return next(filter(None, held), set())
