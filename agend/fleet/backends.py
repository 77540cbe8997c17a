"""The CLIs in use, each loaded once and shared."""

import asyncio
from collections.abc import Callable, Mapping

from adapters.session import Backend, Launch
from agend.config import Instance

LoadBackend = Callable[[str, Launch], Backend]


class Backends:
    def __init__(self, env: Mapping[str, str], load: LoadBackend) -> None:
        self.env = dict(env)  # the whole environment of every CLI
        self._load = load
        self._loaded: dict[tuple[str, tuple[str, ...]], Backend] = {}

    async def get(self, settings: Instance, name: str | None = None) -> Backend:
        """The agent's backend, or another one as that agent would run it."""
        name = name or settings.backend
        launch = self.launch(settings, name)
        if (key := (name, launch.command)) not in self._loaded:
            # In a thread, because importing an SDK would stall every other agent.
            self._loaded.setdefault(key, await asyncio.to_thread(self._load, name, launch))
        return self._loaded[key]

    def launch(self, settings: Instance, name: str) -> Launch:
        configured = settings.backend_options.get(name)
        return Launch(self.env, configured.command if configured else ())

    async def close(self) -> None:
        closing = (backend.close() for backend in self._loaded.values())
        await asyncio.gather(*closing, return_exceptions=True)


def options_of(settings: Instance) -> Mapping[str, str]:
    configured = settings.backend_options.get(settings.backend)
    return configured.options if configured else {}
