"""The model that reviews and summarises, beside the agents' turns."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from adapters.events import Cause, Failure, Spent
from adapters.redaction.redactor import Redactor
from adapters.session import BackendError, Query, QueryReply
from agend.config import ConfigError, Endpoint, Instance
from agend.config.live import LiveConfig
from agend.fleet.accounts import Account, reviewing
from agend.fleet.agent import Agent
from agend.fleet.backends import Backends, options_of
from agend.fleet.bus import Bus
from agend.services.secrets import Secrets
from memory.db import Database

if TYPE_CHECKING:
    from agend.services.endpoint.client import EndpointClient
    from agend.services.endpoint.response import Completion

MAX_BACKGROUND_CALLS = 2
TIMEOUT_SECONDS = 300
URGENT_TIMEOUT_SECONDS = 120


@dataclass(frozen=True, slots=True)
class BackgroundSpent:
    """On the bus."""

    agent: Agent
    backend: str  # or an endpoint's address
    purpose: str  # "review" or "summary"
    spent: Spent


@dataclass(eq=False, repr=False)
class BackgroundModel:
    db: Database
    bus: Bus
    redact: Redactor
    config: LiveConfig
    backends: Backends
    secrets: Secrets
    _clients: dict[Endpoint, "EndpointClient"] = field(default_factory=dict)
    # By whether a call is urgent, so that one never waits behind long reviews.
    _slots: dict[bool, asyncio.Semaphore] = field(
        default_factory=lambda: defaultdict(partial(asyncio.Semaphore, MAX_BACKGROUND_CALLS))
    )

    async def ask(
        self,
        agent: Agent,
        query: Query,
        purpose: str,
        moving_to: Instance | None = None,
        *,
        urgent: bool = False,
    ) -> QueryReply:
        """Put a question about `agent` to its reviewer's model. Raises `BackendError`.

        With no reviewer configured, that is its own model, or the one that it is `moving_to`.
        """
        config, name = self.config.current, agent.configured.reflection.reviewer
        query = replace(query, text=self.redact(query.text))
        if endpoint := config.endpoints.get(name):
            async with self._slots[urgent]:
                completion = await self._complete(endpoint, query)
            await self._count(BackgroundSpent(agent, endpoint.address, purpose, completion.spent))
            if completion.problem:
                raise completion.problem
            return QueryReply(completion.text, completion.spent)
        settings = moving_to or agent.settings
        if reviewer := config.reviewers.get(name):
            settings = reviewing(reviewer, settings)
        async with self._slots[urgent]:
            reply = await self._ask_cli(settings, query, urgent)
        await self._count(BackgroundSpent(agent, settings.backend, purpose, reply.spent))
        return reply

    async def _ask_cli(self, settings: Instance, query: Query, urgent: bool) -> QueryReply:
        options = options_of(settings)
        query = replace(query, model=settings.model, effort=settings.effort, options=options)
        try:
            async with asyncio.timeout(URGENT_TIMEOUT_SECONDS if urgent else TIMEOUT_SECONDS):
                return await (await self.backends.logged_in(settings)).ask(query)
        except TimeoutError:
            raise BackendError(Failure(Cause.UNREACHABLE, "the model did not reply")) from None
        except BackendError as error:
            raise BackendError(Account.of(settings).with_remedy(error.failure)) from error

    async def _complete(self, endpoint: Endpoint, query: Query) -> "Completion":
        if endpoint not in self._clients:
            # In a thread, because importing httpx would stall every agent.
            client = await asyncio.to_thread(_client_for, endpoint, self.redact)
            self._clients.setdefault(endpoint, client)
        try:
            key = self.secrets.get(endpoint.api_key_env) if endpoint.api_key_env else ""
            variables = self.secrets.variables()
        except ConfigError as error:
            raise BackendError(Failure(Cause.OTHER, str(error))) from None
        return await self._clients[endpoint].complete(query, key, variables)

    async def _count(self, spent: BackgroundSpent) -> None:
        await self.db.persist(partial(self.bus.publish, spent))


def _client_for(endpoint: Endpoint, redact: Redactor) -> "EndpointClient":
    from agend.services.endpoint.client import EndpointClient

    return EndpointClient(endpoint, redact)
