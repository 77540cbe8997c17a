"""Starting a CLI because the person asked, with no turn to take."""

from dataclasses import dataclass
from functools import partial

from adapters.session import BackendError
from agend.fleet.agent import REMOVED, Agent
from agend.fleet.failures import explain
from agend.fleet.sessions import SessionManager
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from memory.db import Database


@dataclass(eq=False, repr=False)
class Waking:
    db: Database
    chat: Chat
    text: Translator
    sessions: SessionManager

    async def wake_and_report(self, agent: Agent, success: str, asked_at: Address) -> None:
        if REMOVED in agent.holds:  # nothing would stop it again
            return
        try:
            await self.sessions.wake(agent)
            report = success
        except BackendError as error:
            report = "⚠️ " + "\n".join(explain(agent, error.failure, self.text))
        await self.db.persist(partial(self.report, agent, report, asked_at))

    def report(self, agent: Agent, words: str, asked_at: Address) -> None:
        """Outside the agent's own thread, it says whom it is about."""
        if asked_at.thread == agent.address.thread:
            self.chat.post(Message(agent.address, words, Priority.REPLY))
        else:
            named = f"{agent.name} · {words}"
            self.chat.post(Message(asked_at, named, Priority.REPLY, mentions=(agent.name,)))
