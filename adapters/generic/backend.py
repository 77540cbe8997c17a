"""The program that `backend_options.NAME.command` names, run exactly as written."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from adapters.acp.backend import AcpBackend
from adapters.acp.process import EXIT_SECONDS, AgentProcess
from adapters.acp.session import AcpSession
from adapters.acp.shapes import text_at
from adapters.events import Cause, Failure
from adapters.generic.history import GenericHistory
from adapters.generic.records import SessionRecords
from adapters.generic.session import GenericSession
from adapters.session import BackendError, Json, Launch, Probe, SessionSpec
from adapters.transport.peer import RpcError

BRIEF_SECONDS = 45  # for a start that only asks something


class GenericBackend(AcpBackend):
    program = install = login = ""
    may_list = True  # False spares a start, for a program that is known not to list its sessions

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._records = SessionRecords(launch)
        self.history = GenericHistory(self._records, self._connected, may_list=self.may_list)

    async def probe(self) -> Probe:
        """ACP tells of a missing login only when a session is opened."""
        with tempfile.TemporaryDirectory(prefix="agend-probe-") as empty:
            spec = SessionSpec(Path(empty), start_timeout=BRIEF_SECONDS)
            try:
                session = await self._open(spec, self._environment(spec, tools=False))
            except BackendError as error:
                return Probe(failure=error.failure)
            await session.close()
        assert isinstance(session, GenericSession)
        return Probe(text_at(session.greeting, "agentInfo", "version"))

    async def open(self, spec: SessionSpec) -> AcpSession:
        session = await super().open(spec)
        assert isinstance(session, GenericSession)
        session.records = self._records  # not those of queries, which nobody would continue
        return session

    def attach_command(self, spec: SessionSpec) -> list[str]:
        detail = "ACP does not say how a program opens a conversation in a terminal"
        raise BackendError(Failure(Cause.OTHER, detail))

    def _session_type(self, greeting: Json) -> type[AcpSession]:
        return GenericSession

    def _environment(self, spec: SessionSpec, *, tools: bool) -> Mapping[str, str]:
        return self._env

    def _command_lines(self, spec: SessionSpec) -> list[tuple[str, ...]]:
        return [self._command]

    @asynccontextmanager
    async def _connected(self, directory: Path) -> AsyncIterator[tuple[AgentProcess, Json]]:
        """A process with no session, and its greeting."""
        spec = SessionSpec(directory)
        deadline = asyncio.get_running_loop().time() + BRIEF_SECONDS
        env = self._environment(spec, tools=False)
        process, greeting = await self._connect(spec, env, deadline)
        try:
            async with asyncio.timeout(BRIEF_SECONDS):
                yield process, greeting
        except (RpcError, TimeoutError) as error:
            detail = str(error) or "the agent did not answer in time"
            raise BackendError(Failure(Cause.OTHER, detail)) from error
        finally:
            await process.stop(EXIT_SECONDS)
