"""Poll, store, acknowledge. Asking for the next batch is what acknowledges the last one."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from agend.channels.telegram.api import Api, ApiError, ApiProblem, BotIdentity
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.outbound.pacing import backoff
from memory.db import Database

POLL_SECONDS = 25
HEAD_START_SECONDS = 0.005  # a prompt reaches its CLI before the next poll takes the event loop
LONGEST_RETRY_SECONDS = 15
FAILURES_BEFORE_REPORTED = 3  # a cut connection, or a 409 just after a restart, is ordinary


@dataclass(slots=True)
class Poller:
    db: Database
    api: Api
    health: ChannelHealth
    take: Callable[[dict[str, Any], BotIdentity], None]  # an update, within a transaction
    on_identity: Callable[[BotIdentity], None]
    on_poll: Callable[[bool], None]  # told whether each poll worked
    bot: BotIdentity | None = None
    _failures: int = 0
    _conflicts: int = 0

    async def run(self) -> None:
        """Returns only when the token is rejected."""
        offset, seconds = None, 0
        while True:
            try:
                offset, seconds = await self._poll(offset, seconds), POLL_SECONDS
            except ApiError as failure:
                if failure.problem is ApiProblem.TOKEN:
                    return
                # Ids may restart lower during an outage, and an old offset would discard them.
                # A poll that returns at once tells soonest that the trouble is over.
                offset, seconds = None, 0
                await self._recover(failure)

    async def _poll(self, offset: int | None, seconds: int) -> int | None:
        if (bot := self.bot) is None:
            bot = self.bot = await self.api.identify()
            self.on_identity(bot)
        batch = await self.api.poll(offset, seconds)
        for update in batch:
            await self.db.persist(partial(self.take, update, self.bot or bot))
        self._failures = 0
        self.health.clear("polling")
        if seconds:  # a rival poller lets the instant ones through
            self._conflicts = 0
            self.health.clear("conflict")
        self.on_poll(True)
        if batch:
            await asyncio.sleep(HEAD_START_SECONDS)
        return int(batch[-1]["update_id"]) + 1 if batch else None

    async def _recover(self, failure: ApiError) -> None:
        self.on_poll(False)
        if failure.problem is ApiProblem.SECOND_POLLER:
            failures = self._conflicts = self._conflicts + 1
            source, kind = "conflict", "second_poller"
        else:
            failures = self._failures = self._failures + 1
            source, kind = "polling", "cannot_poll"
        if failures >= FAILURES_BEFORE_REPORTED:
            self.health.report(source, kind, reason=failure.reason)
        if failure.problem is ApiProblem.WEBHOOK:
            with suppress(ApiError):  # the next poll will say so again
                await self.api.delete_webhook()
        wait = failure.number if failure.problem is ApiProblem.FLOOD else 0
        await asyncio.sleep(max(wait, backoff(failures, LONGEST_RETRY_SECONDS)))
