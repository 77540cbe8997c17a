"""A directory's recent conversations, in every CLI that has any."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

import structlog

from adapters.history import PastConversation
from adapters.session import BackendError
from agend.config import Instance
from agend.fleet.accounts import Account
from agend.fleet.agents import Agents
from agend.fleet.histories import Histories
from agend.wording import clip

log = structlog.get_logger()

MOST_FOUND = 40  # in each CLI
TITLE_CHARS = 60


@dataclass(frozen=True, slots=True)
class Found:
    backend: str
    past: PastConversation  # its title is redacted, and short
    profile: str = ""


@dataclass(eq=False, repr=False)
class Finder:
    redact: Callable[[str], str]
    agents: Agents
    histories: Histories

    async def everywhere(self, settings: Instance) -> list[Found]:
        """The newest first. Raises `BackendError` only if that leaves nothing to show."""
        searches = (self.within(settings, backend) for backend in settings.backends)
        found: list[Found] = []
        failures = []
        for result in await asyncio.gather(*searches, return_exceptions=True):
            if isinstance(result, BackendError):
                log.warning("conversations not listed", detail=result.failure.detail)
                failures.append(result)
            elif isinstance(result, BaseException):
                raise result
            else:
                found += (one for one in result if one.past.title)
        if failures and not found:
            raise failures[0]
        # One program may be two backends. The agent's own comes last, and so wins.
        found.sort(key=lambda one: one.backend == settings.backend)
        distinct = {one.past.id: one for one in found}
        return sorted(distinct.values(), key=lambda one: -one.past.updated)

    async def within(self, settings: Instance, backend: str) -> list[Found]:
        """Without the near copies that an undo has left behind."""
        history = await self.histories.of(settings, backend)
        listed = await history.recent(settings.working_directory, MOST_FOUND)
        own = {
            conversation.session_id: conversation
            for agent in self.agents.values()
            for conversation in (*agent.earlier_conversations.values(), agent.conversation)
            if not conversation.shared
        }
        profile = Account.of(settings, backend).profile
        return [
            Found(backend, self._shown(past, by_agend=past.by_agend or past.id in own), profile)
            for past in listed
            if not (past.id in own and own[past.id].superseded)
        ]

    def _shown(self, past: PastConversation, *, by_agend: bool) -> PastConversation:
        return replace(past, title=clip(self.redact(past.title), TITLE_CHARS), by_agend=by_agend)
