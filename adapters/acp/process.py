"""An agent's process and the JSON-RPC connection to it."""

import asyncio
import contextlib
import json
import os
import signal
import uuid
from asyncio.subprocess import SubprocessStreamProtocol
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import psutil

from adapters.acp.errors import AgentError
from adapters.acp.shapes import object_at
from adapters.session import Json
from adapters.transport import processes

if TYPE_CHECKING:
    from acp.connection import Connection

MARK = "AGEND_ACP_PROCESS"
EXIT_SECONDS = 1.0  # for an agent to leave by itself once its input is closed
READ_BUFFER_BYTES = 1 << 20
STDERR_LINES = 20
STDERR_LINE_BYTES = 16_000


class _Pipes(SubprocessStreamProtocol):
    """Drains stderr, and notices an exit even while a command still holds the pipes open."""

    def __init__(self, on_stderr: Callable[[str], None]) -> None:
        super().__init__(READ_BUFFER_BYTES, asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self._on_stderr = on_stderr
        self._partial = b""

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if fd != 2 or isinstance(data, str):
            super().pipe_data_received(fd, data)
            return
        *lines, partial = (self._partial + data).split(b"\n")
        self._partial = partial[: STDERR_LINE_BYTES + 1]
        for line in lines:
            # Dropped and not cut, because the redactor would not know half a secret.
            if line.strip() and len(line) <= STDERR_LINE_BYTES:
                self._on_stderr(line.decode(errors="replace"))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 2:
            self.pipe_data_received(fd, b"\n")
        super().pipe_connection_lost(fd, exc)

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class AgentProcess:
    """Requests raise `AgentError` when refused, and `ConnectionError` once the agent is gone."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.on_notification: Callable[[str, Json], None] = lambda method, params: None
        self.on_permission: Callable[[Json], Awaitable[Json]] | None = None
        self.on_stderr: Callable[[str], None] = lambda line: None
        self._mark = uuid.uuid4().hex
        self.family = processes.Family(MARK, self._mark)
        self._stderr: deque[str] = deque(maxlen=STDERR_LINES)
        self._pipes = _Pipes(self._keep_stderr)
        self._connection: Connection | None = None
        self.exited = self._pipes.exited

    @classmethod
    async def start(cls, command: Sequence[str], directory: Path, env: Mapping[str, str]) -> Self:
        self = cls(env)
        self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self._pipes,
            *command,
            cwd=directory,
            env={**env, MARK: self._mark, "PWD": str(directory)},
            start_new_session=True,
        )
        self.family.adopt(self._transport.get_pid())
        return self

    async def connect(self) -> Json:
        """Shake hands, and return what the agent says of itself."""
        # The library takes most of a second to load: let that overlap with the agent's start.
        await asyncio.to_thread(import_module, "acp")
        from acp.connection import Connection

        assert self._pipes.stdin
        # The untyped layer, because the typed one drops fields that Kiro adds.
        self._connection = Connection(self._handle, self._pipes.stdin, self._pipes.stdout)
        # Offered no file system and no terminal, the agent runs its own tools.
        return await self.request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})

    async def request(self, method: str, params: Json) -> Json:
        from acp import RequestError

        assert self._connection
        try:
            return object_at(await self._connection.send_request(method, params))
        except RequestError as error:
            data = error.data if isinstance(error.data, str) else json.dumps(error.data)
            words = f"{error} {data}" if error.data else str(error)
            raise AgentError(error.code, words.removeprefix("Internal error: ")) from error

    async def notify(self, method: str, params: Json) -> None:
        assert self._connection
        with contextlib.suppress(ConnectionError):
            await self._connection.send_notification(method, params)

    def last_words(self) -> str:
        status = self._transport.get_returncode()
        return "\n".join(self._stderr) or f"the agent ended with status {status}"

    def listening_port(self) -> int | None:
        """A port on which the agent itself listens, behind whatever launched it."""
        for process in self.family.members():
            with contextlib.suppress(psutil.Error):
                for socket in process.net_connections("tcp4"):
                    if socket.status == psutil.CONN_LISTEN and socket.laddr:
                        return socket.laddr.port
        return None

    async def end_commands(self, spared: Collection[int]) -> None:
        """End whatever the agent has started, except the given process ids."""
        family = await self.family.record()
        await processes.end([process for process in family if process.pid not in spared])

    async def stop(self, patience: float = EXIT_SECONDS) -> None:
        """Close the agent's input first, since only a clean exit releases Kiro's lock."""
        family: list[psutil.Process] = []
        try:
            family = await self.family.record()
            if self._pipes.stdin:
                self._pipes.stdin.close()
            await self._wait(patience)
            if patience:
                await processes.end(family)
        finally:
            self._kill([*family, *self.family.members()])
        await self._wait(EXIT_SECONDS)
        if self._connection:
            with contextlib.suppress(ConnectionError, TimeoutError):
                async with asyncio.timeout(EXIT_SECONDS):
                    await self._connection.close()
        self._transport.close()

    def _kill(self, family: list[psutil.Process]) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._transport.get_pid(), signal.SIGKILL)
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()

    async def _wait(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.exited.wait()

    def _keep_stderr(self, line: str) -> None:
        self._stderr.append(line)
        self.on_stderr(line)

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        from acp import RequestError

        if is_notification:
            self.on_notification(method, object_at(params))
            return None
        if method == "session/request_permission" and self.on_permission:
            return await self.on_permission(object_at(params))
        raise RequestError.method_not_found(method)
