"""The model that reviews and summarises, beside the agents' turns."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from adapters.events import Cause, Failure, Spent
from adapters.redaction.redactor import Redactor
from adapters.session import BackendError, Query, QueryReply
from agend.config.live import LiveConfig
from agend.fleet.agent import Agent
from agend.fleet.backends import Backends, options_of
from agend.fleet.bus import Bus
from memory.db import Database

MAX_BACKGROUND_CALLS = 2
TIMEOUT_SECONDS = 300
URGENT_TIMEOUT_SECONDS = 120


@dataclass(frozen=True, slots=True)
class BackgroundSpent:
    """On the bus."""

    agent: Agent
    backend: str
    purpose: str  # "review" or "summary"
    spent: Spent


@dataclass(eq=False, repr=False)
class BackgroundModel:
    db: Database
    bus: Bus
    redact: Redactor
    config: LiveConfig
    backends: Backends
    # By whether a call is urgent, so that one never waits behind long reviews.
    _slots: dict[bool, asyncio.Semaphore] = field(
        default_factory=lambda: defaultdict(partial(asyncio.Semaphore, MAX_BACKGROUND_CALLS))
    )

    async def ask(
        self,
        agent: Agent,
        query: Query,
        purpose: str,
        backend: str | None = None,
        *,
        urgent: bool = False,
    ) -> QueryReply:
        """Put a question about `agent` to its reviewer's model. Raises `BackendError`.

        With no reviewer configured, that is its own model, on `backend` if one is given.
        """
        reviewers = self.config.current.reviewers
        settings = reviewers.get(agent.configured.reflection.reviewer, agent.settings_on(backend))
        query = replace(
            query,
            text=self.redact(query.text),
            model=settings.model,
            effort=settings.effort,
            options=options_of(settings),
        )
        seconds = URGENT_TIMEOUT_SECONDS if urgent else TIMEOUT_SECONDS
        try:
            async with self._slots[urgent], asyncio.timeout(seconds):
                reply = await (await self.backends.get(settings)).ask(query)
        except TimeoutError:
            raise BackendError(Failure(Cause.UNREACHABLE, "the model did not reply")) from None
        spent = BackgroundSpent(agent, settings.backend, purpose, reply.spent)
        await self.db.persist(partial(self.bus.publish, spent))
        return reply
