"""Shares one server among all threads, and runs it only while somebody holds a lease.

Notifications are chosen once, for a whole server, so the threads that stream text share another.
"""

import asyncio
from dataclasses import dataclass, field

from adapters.codex.errors import INSTALL, outdated
from adapters.codex.server import AppServer
from adapters.events import Cause, Failure
from adapters.failures import version_in
from adapters.session import BackendError, Json, Launch
from adapters.tasks import Tasks
from adapters.transport import programs
from adapters.transport.peer import Disconnected, RpcError


def find_program(launch: Launch) -> list[str]:
    return programs.find(launch, "codex", INSTALL, _bundled_program)


def _bundled_program() -> str | None:
    try:
        from codex_cli_bin import bundled_codex_path  # type: ignore[import-untyped]

        return str(bundled_codex_path())
    except (ImportError, FileNotFoundError):
        return None


@dataclass(eq=False, slots=True)
class Lease:
    server: AppServer
    config: Json = field(default_factory=dict)  # the person's own, as it was when this was taken


class ServerPool:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._servers: dict[bool, AppServer] = {}  # by whether it streams text
        self._leases: set[Lease] = set()
        self._lock = asyncio.Lock()
        self._tasks = Tasks()

    async def acquire(self, streams_text: bool | None = None) -> Lease:
        """A lease on a server that has just been seen to answer. With None, either kind will do."""
        try:
            return await self._acquire_once(streams_text)
        except Disconnected:  # it was dying, or frozen
            return await self._acquire_once(streams_text)

    async def release(self, lease: Lease) -> None:
        self._leases.discard(lease)
        await asyncio.shield(self._tasks.spawn(self._stop_if_unused()))

    async def close(self) -> None:
        self._leases.clear()
        await self._stop_if_unused()
        await self._tasks.close()

    async def _acquire_once(self, streams_text: bool | None) -> Lease:
        async with self._lock:
            running = {kind for kind, server in self._servers.items() if server.alive}
            if streams_text is None:
                streams_text = running == {True}
            if streams_text not in running:
                await self._stop(streams_text)
                self._servers[streams_text] = await self._start(streams_text)
            lease = Lease(self._servers[streams_text])
            self._leases.add(lease)
        try:
            lease.config = (await lease.server.call("config/read"))["config"]
        except BaseException:
            await self.release(lease)
            raise
        return lease

    async def _start(self, streams_text: bool) -> AppServer:
        program, env = find_program(self._launch), self._launch.env
        try:
            server = await AppServer.start(program, env, streams_text=streams_text)
        except RpcError as error:  # an old Codex has no server, or refuses its settings
            printed = await programs.run([*program, "--version"], env)
            if failure := outdated(version_in(printed.stdout)):
                raise BackendError(failure) from error
            raise
        except OSError as error:
            raise BackendError(Failure(Cause.NOT_INSTALLED, str(error), INSTALL)) from error
        if failure := outdated(server.version):
            await server.stop()
            raise BackendError(failure)
        return server

    async def _stop_if_unused(self) -> None:
        if self._leases and not self._unused():  # without waiting for the lock
            return
        async with self._lock:
            for streams_text in self._unused():
                await self._stop(streams_text)

    def _unused(self) -> list[bool]:
        used = {lease.server for lease in self._leases}
        return [kind for kind, server in self._servers.items() if server not in used]

    async def _stop(self, streams_text: bool) -> None:
        if server := self._servers.get(streams_text):
            await server.stop()
            del self._servers[streams_text]
