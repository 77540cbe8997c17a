"""Conversations that a CLI has stored, as ones that an agent can take up."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from adapters.history import History, PastConversation
from adapters.tail import Position, end_of
from agend.config import Instance
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.backends import Backends
from agend.fleet.conversation import Conversation, Reason


@dataclass(eq=False, repr=False)
class Histories:
    """Whatever waits raises `BackendError`."""

    backends: Backends
    agents: Agents

    async def of(self, settings: Instance, backend: str) -> History:
        return (await self.backends.get(settings, backend)).history

    async def holding(self, agent: Agent, conversation: Conversation) -> History:
        """The one that has stored it, even if the agent has since been given another profile."""
        settings = agent.settings.with_profile(conversation.backend, conversation.profile)
        return await self.of(settings, conversation.backend)

    def other_agent_in(self, agent: Agent, session_id: str | None) -> str:
        """The name of another agent whose present conversation it is, if any."""
        beside = (one for one in self.agents.values() if one is not agent)
        return next((one.name for one in beside if one.conversation.session_id == session_id), "")

    async def is_taken(self, agent: Agent, conversation: Conversation) -> bool:
        """Whether writing to it would make two writers. A doubt counts if a terminal has had it."""
        if agent.cli is None and self.other_agent_in(agent, conversation.session_id):
            return True
        history = await self.holding(agent, conversation)
        is_open = await history.is_open_elsewhere(*_place(conversation))
        return conversation.shared if is_open is None else is_open

    async def fork(
        self, agent: Agent, conversation: Conversation, before: float = math.inf
    ) -> Conversation:
        """A copy of the agent's own, without the turns from that time on."""
        history = await self.holding(agent, conversation)
        copy = await history.fork(*_place(conversation), before)
        return _at_end(replace(conversation, shared=False), copy)


def taken_up(agent: Agent, backend: str, past: PastConversation) -> Conversation:
    """Its history counts toward no review. One that the agent has had knows what it was told."""
    directory, present = str(agent.settings.working_directory), agent.conversation
    profile = Account.of(agent.settings, backend).profile
    if known := (agent.earlier_conversations | {present.session_id: present}).get(past.id):
        return _at_end(replace(known, directory=directory, profile=profile, superseded=False), past)
    found = Conversation(None, Reason.CONTINUED, backend, directory, shared=not past.by_agend)
    return _at_end(replace(found, profile=profile, prompted_at=past.updated), past)


def _at_end(conversation: Conversation, past: PastConversation) -> Conversation:
    path = past.transcript
    end = end_of(path) if path else Position()
    located = replace(conversation, session_id=past.id, transcript=str(path) if path else None)
    return replace(located, offset=end.offset, identity=end.identity)


def _place(conversation: Conversation) -> tuple[Path, str]:
    assert conversation.session_id
    return Path(conversation.directory), conversation.session_id
