"""The CLIs in use, each loaded once for each account, and shared."""

import asyncio
from collections.abc import Callable, Mapping

from adapters.events import Cause
from adapters.session import Backend, BackendError, Launch
from agend.config import Instance
from agend.fleet.accounts import Account
from agend.home import Home

LoadBackend = Callable[[str, Launch], Backend]


class Backends:
    def __init__(self, home: Home, env: Mapping[str, str], load: LoadBackend) -> None:
        self.home = home
        self.env = dict(env)  # the whole environment of every CLI on its usual login
        self._load = load
        self._loaded: dict[tuple[Account, tuple[str, ...]], Backend] = {}
        self._logged_in: set[Backend] = set()

    async def get(self, settings: Instance, name: str | None = None) -> Backend:
        """The agent's backend, or another one as that agent would run it."""
        account = Account.of(settings, name)
        launch = self.launch(settings, account.backend)
        account.prepare(self.home)
        if (key := (account, launch.command)) not in self._loaded:
            # In a thread, because importing an adapter would stall every other agent.
            loaded = await asyncio.to_thread(self._load, account.backend, launch)
            self._loaded.setdefault(key, loaded)
        return self._loaded[key]

    async def logged_in(self, settings: Instance) -> Backend:
        """For work that reaches a model. Raises `BackendError` if its profile has no login.

        Left to itself, a CLI may send the work all the same, or to a provider that needs none.
        """
        backend, account = await self.get(settings), Account.of(settings)
        if account.profile and backend not in self._logged_in:
            failure = (await backend.probe()).failure
            if failure and failure.cause is Cause.NOT_LOGGED_IN:
                raise BackendError(account.with_remedy(failure))
            if not failure:
                self._logged_in.add(backend)
        return backend

    def launch(self, settings: Instance, name: str) -> Launch:
        command = settings.options_for(name).command
        return Account.of(settings, name).launch(self.home, self.env, command)

    async def close(self) -> None:
        closing = (backend.close() for backend in self._loaded.values())
        await asyncio.gather(*closing, return_exceptions=True)


def options_of(settings: Instance) -> Mapping[str, str]:
    return settings.options_for(settings.backend).options
