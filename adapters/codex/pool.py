"""Shares one server among all threads, and runs it only while somebody holds a lease."""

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
        self._server: AppServer | None = None
        self._leases: set[Lease] = set()
        self._lock = asyncio.Lock()
        self._tasks = Tasks()

    async def acquire(self) -> Lease:
        """A lease on a server that has just been seen to answer."""
        try:
            return await self._acquire_once()
        except Disconnected:  # it was dying, or frozen
            return await self._acquire_once()

    async def release(self, lease: Lease) -> None:
        self._leases.discard(lease)
        await asyncio.shield(self._tasks.spawn(self._stop_if_unused()))

    async def close(self) -> None:
        self._leases.clear()
        await self._stop_if_unused()
        await self._tasks.close()

    async def _acquire_once(self) -> Lease:
        async with self._lock:
            if self._server is None or not self._server.alive:
                await self._stop()
                self._server = await self._start()
            lease = Lease(self._server)
            self._leases.add(lease)
        try:
            lease.config = (await lease.server.call("config/read"))["config"]
        except BaseException:
            await self.release(lease)
            raise
        return lease

    async def _start(self) -> AppServer:
        program, env = find_program(self._launch), self._launch.env
        try:
            server = await AppServer.start(program, env)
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
        if self._is_used():  # without waiting for the lock
            return
        async with self._lock:
            if not self._is_used():
                await self._stop()

    def _is_used(self) -> bool:
        return any(lease.server is self._server for lease in self._leases)

    async def _stop(self) -> None:
        if self._server:
            await self._server.stop()
            self._server = None
