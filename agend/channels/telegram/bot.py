"""One bot, however many chats it serves: its connection, its poller and its menu."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import structlog

from adapters.tasks import Tasks
from agend.channels.telegram.api import Api, ApiError, ApiProblem, BotIdentity
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.inbound.poller import Poller
from agend.channels.telegram.outbound.allowance import BotAllowance
from agend.channels.telegram.outbound.pacing import backoff
from agend.channels.telegram.outbound.styled import clip_plain
from agend.channels.telegram.shared import Shared
from agend.messaging.channel import Receiver

log = structlog.get_logger()

MAX_DESCRIPTION_UNITS = 256  # of a command in the menu
LONGEST_MENU_RETRY_SECONDS = 300


class Bot:
    def __init__(self, shared: Shared, token: str, root: str, variables: Mapping[str, str]) -> None:
        self.api = Api(token, root, shared.redactor, variables)
        self.variables = variables  # of .env
        self.allowance = BotAllowance()
        self.health = ChannelHealth(shared.text)
        self.identity: BotIdentity | None = None
        self.is_rejected = False
        self._db = shared.db
        self._reconfigured = asyncio.Event()

    def reconfigure(self) -> None:
        self._reconfigured.set()

    async def run(
        self,
        receiver: Receiver,
        take: Callable[[dict[str, Any], BotIdentity], None],
        on_news: Callable[[bool], None],
    ) -> None:
        """Returns when the token is rejected. `on_news` is told whether polling works."""

        def identified(identity: BotIdentity) -> None:
            self.identity = poller.bot = identity
            on_news(False)

        tasks, poller = Tasks(), Poller(self._db, self.api, self.health, take, identified, on_news)
        tasks.spawn(self._keep_up(receiver, identified))
        try:
            await poller.run()
            self.is_rejected = True
        finally:
            await tasks.close()

    async def _keep_up(self, receiver: Receiver, identified: Callable[[BotIdentity], None]) -> None:
        """A new locale rewords the menu. Nothing announces that Threaded Mode was switched."""
        menu = None
        while True:
            if receiver.menu() != menu:
                menu = receiver.menu()
                await self._register_menu(receiver)
            await self._reconfigured.wait()
            self._reconfigured.clear()
            with suppress(ApiError):
                if self.identity and (identity := await self.api.identify()) != self.identity:
                    identified(identity)

    async def _register_menu(self, receiver: Receiver) -> None:
        for failures in count(1):
            menu = [
                (name, clip_plain(about, MAX_DESCRIPTION_UNITS)) for name, about in receiver.menu()
            ]
            try:
                await self.api.set_menu(menu)
                return
            except ApiError as failure:
                if failure.problem is ApiProblem.REFUSED:
                    log.warning("command menu refused", reason=failure.reason)
                    return
                await asyncio.sleep(failure.number or backoff(failures, LONGEST_MENU_RETRY_SECONDS))
