"""Codex, through a `codex app-server` that agents and queries share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from zoneinfo import ZoneInfo

from adapters.codex import catalog, settings
from adapters.codex.errors import LOGIN, is_lost_thread
from adapters.codex.history import CodexHistory
from adapters.codex.pool import Lease, ServerPool, find_program
from adapters.codex.query import QueryThread
from adapters.codex.server import AppServer
from adapters.codex.session import CodexSession
from adapters.codex.thread import Thread
from adapters.events import Cause, Failure
from adapters.sandbox import TRIAL_COMMAND, SandboxCheck, SandboxProblem
from adapters.session import (
    START_SECONDS,
    BackendError,
    Catalog,
    Launch,
    Permissions,
    Probe,
    Query,
    QueryReply,
    Session,
    SessionSpec,
)
from adapters.skills import own_folders
from adapters.tasks import Tasks
from adapters.transport.peer import Disconnected, RpcError

# Threads that start together all finish late; in a queue, the median one is ready far sooner.
STARTS_AT_ONCE = 2
START_SLOT_SECONDS = 3.0  # a start that hangs gives up its place in the queue
PROBE_SECONDS = 50.0
SANDBOX_TRIAL_MS = 20_000
CLEAN_UP_SHARE = 0.1  # of the start time-out, kept for ending what a failed start began


class CodexBackend:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._pool = ServerPool(launch)
        self._sessions: dict[CodexSession, Lease] = {}
        self._starts = asyncio.Semaphore(STARTS_AT_ONCE)
        self._tasks = Tasks()
        self._sandbox = SandboxCheck()
        # It is lent none: it has no skill tool, and an extra root would reach every thread.
        shared = own_folders(".agents", launch.env)
        self.skill_folders = shared | own_folders(".codex", launch.env, "CODEX_HOME")
        self.history = CodexHistory(launch.env, self._leased_briefly, self._is_loaded)

    def sandbox_problem(self, level: Permissions) -> SandboxProblem | None:
        return None if level is Permissions.FULL else self._sandbox.problem

    async def probe(self) -> Probe:
        version = ""
        try:
            with _as_backend_error():
                async with asyncio.timeout(PROBE_SECONDS), self._leased() as lease:
                    version = lease.server.version
                    login = await lease.server.call("account/read")
                    await self._has_sandbox(lease.server)
        except BackendError as error:
            return Probe(version, error.failure)
        if login.get("requiresOpenaiAuth") and not login.get("account"):
            return Probe(version, Failure(Cause.NOT_LOGGED_IN, "Codex is not logged in", LOGIN))
        key = settings.required_key(lease.config)
        if key and not self._launch.env.get(key):
            return Probe(version, Failure(Cause.NOT_LOGGED_IN, f"{key} is not set"))
        return Probe(version)

    async def open(self, spec: SessionSpec) -> Session:
        if not spec.directory.is_dir():
            raise BackendError(Failure(Cause.OTHER, f"{spec.directory} is not a directory"))
        deadline = asyncio.get_running_loop().time() + spec.start_timeout * (1 - CLEAN_UP_SHARE)
        with _as_backend_error():
            async with asyncio.timeout_at(deadline):
                lease = await self._pool.acquire(spec.streams_text)
        try:
            spec = await self._fit_to_machine(spec, lease.server, deadline)
        except BaseException:
            await self._pool.release(lease)
            raise
        thread = Thread(lease, spec)
        try:
            await self._load(thread, spec, deadline)
        except BaseException:
            discarding = self._tasks.spawn(self._discard(thread, lease))
            await asyncio.wait([discarding], timeout=spec.start_timeout * CLEAN_UP_SHARE / 2)
            raise
        has_sandbox = partial(self._has_sandbox, lease.server)
        session = CodexSession(thread, spec, self._zone(), self._release, has_sandbox)
        self._sessions[session] = lease
        return session

    async def catalog(self, spec: SessionSpec) -> Catalog:
        async with self._leased_briefly() as lease:
            return await catalog.fetch(lease.server, spec.model or lease.config.get("model"))

    async def ask(self, query: Query) -> QueryReply:
        with _as_backend_error():
            async with contextlib.AsyncExitStack() as stack:
                async with asyncio.timeout(START_SECONDS):
                    lease = await stack.enter_async_context(self._leased())
                    params = settings.query_thread(query, lease.config)
                    started = await lease.server.call("thread/start", **params)
                thread = QueryThread(lease.server, started["thread"]["id"], self._zone())
                stack.push_async_callback(thread.close)
                return await thread.ask(query)

    def attach_command(self, spec: SessionSpec) -> list[str]:
        return [*find_program(self._launch), *settings.attach_arguments(spec)]

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in list(self._sessions)))
        await self._tasks.close()
        await self._pool.close()

    async def _has_sandbox(self, server: AppServer) -> bool:
        return await self._sandbox.works(lambda: _try_sandbox(server))

    async def _fit_to_machine(
        self, spec: SessionSpec, server: AppServer, deadline: float
    ) -> SessionSpec:
        with _as_backend_error():
            async with asyncio.timeout_at(deadline):
                if spec.access.level is Permissions.FULL or await self._has_sandbox(server):
                    return spec
        return replace(spec, access=replace(spec.access, sandboxed=False))

    async def _load(self, thread: Thread, spec: SessionSpec, deadline: float) -> None:
        with _as_backend_error():
            async with asyncio.timeout_at(deadline):
                await self._starts.acquire()
        loop = asyncio.get_running_loop()
        slot = contextlib.ExitStack()
        slot.callback(self._starts.release)
        slot.callback(loop.call_later(START_SLOT_SECONDS, slot.close).cancel)
        with slot, _as_backend_error(resuming=bool(spec.resume)):
            async with asyncio.timeout_at(deadline):
                await thread.load()

    async def _discard(self, thread: Thread, lease: Lease) -> None:
        try:
            await thread.unload()
        finally:
            await self._pool.release(lease)

    async def _release(self, session: CodexSession) -> None:
        if lease := self._sessions.pop(session, None):
            await self._pool.release(lease)

    @contextlib.asynccontextmanager
    async def _leased(self) -> AsyncIterator[Lease]:
        lease = await self._pool.acquire()
        try:
            yield lease
        finally:
            await self._pool.release(lease)

    @contextlib.asynccontextmanager
    async def _leased_briefly(self) -> AsyncIterator[Lease]:
        with _as_backend_error():
            async with asyncio.timeout(START_SECONDS), self._leased() as lease:
                yield lease

    def _is_loaded(self, thread_id: str) -> bool:
        return any(session.id == thread_id for session in self._sessions)

    def _zone(self) -> tzinfo | None:
        try:
            return ZoneInfo(self._launch.env["TZ"])
        except (KeyError, ValueError, OSError):
            return None


async def _try_sandbox(server: AppServer) -> SandboxProblem | None:
    try:
        done = await server.call(
            "command/exec",
            command=TRIAL_COMMAND,
            sandboxPolicy={"type": "readOnly"},
            timeoutMs=SANDBOX_TRIAL_MS,
        )
    except Disconnected:
        raise
    except RpcError as error:
        return SandboxProblem(str(error))
    return SandboxProblem(done["stderr"].strip()) if done["exitCode"] else None


@contextlib.contextmanager
def _as_backend_error(resuming: bool = False) -> Iterator[None]:
    try:
        yield
    except Disconnected as error:
        raise BackendError(Failure(Cause.CRASHED, str(error))) from error
    except RpcError as error:
        cause = Cause.RESUME_FAILED if resuming and is_lost_thread(str(error)) else Cause.OTHER
        raise BackendError(Failure(cause, str(error))) from error
    except TimeoutError as error:
        raise BackendError(Failure(Cause.TIMED_OUT, "Codex did not answer in time")) from error
    except OSError as error:
        raise BackendError(Failure(Cause.OTHER, str(error))) from error
