"""A CLI's process: starting it, exchanging JSON lines with it, and ending all that it started."""

import asyncio
import contextlib
import json
import os
import signal
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import structlog

from adapters.colour import without_colour
from adapters.session import Json
from adapters.tasks import Tasks, wait_for
from adapters.transport.processes import Family

log = structlog.get_logger()

STDIN, STDOUT, STDERR = range(3)
MAX_MESSAGE_BYTES = 256 * 2**20  # one can hold a whole diff or image
MAX_STDERR_LINE_BYTES = 16_000
DRAIN_SECONDS = 0.2  # a command may hold the pipes open after the CLI has gone
KILL_SECONDS = 5.0  # a process that is stuck in the kernel outlasts even SIGKILL


class Child(asyncio.SubprocessProtocol, ABC):
    """Writing never blocks or raises, so a frozen or dead CLI holds nobody up."""

    name: str  # for people and logs
    stderr_lines = 20  # how many are kept
    writes_ascii = True
    _transport: asyncio.SubprocessTransport

    def __init__(self, variable: str, mark: str) -> None:
        """The CLI and all that it starts carry `mark` in that environment variable."""
        self.env: Mapping[str, str] = {}
        self.ended = asyncio.Event()  # it has exited, and all that it said has been handled
        self.family = Family(variable, mark)
        self._mark = {variable: mark}
        self._tasks = Tasks()
        self._partial = {STDOUT: bytearray(), STDERR: bytearray()}
        self._stderr: deque[str] = deque(maxlen=self.stderr_lines)
        self._stopping = False

    async def spawn(self, command: Sequence[str], directory: Path, env: Mapping[str, str]) -> None:
        self.env = env
        await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *command,
            cwd=directory,
            env={**env, **self._mark},
            start_new_session=True,  # Ctrl-C in AgEnD's terminal is for AgEnD alone
        )
        self.family.adopt(self.pid)
        self._tasks.spawn(self.family.watch())

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def last_words(self) -> str:
        status = self._transport.get_returncode()
        return "\n".join(self._stderr) or f"{self.name} ended with status {status}"

    def write(self, message: Json) -> None:
        if not self._stdin.is_closing():
            line = json.dumps(message, ensure_ascii=self.writes_ascii)
            self._stdin.write(line.encode(errors="replace") + b"\n")

    def kill(self) -> None:
        """The whole group, because the program that was started is often a wrapper."""
        if self._transport.get_returncode() is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    async def kill_all(self) -> None:
        try:
            await self.family.record()
        finally:
            self.kill()
            self.family.kill()

    async def stop(self, patience: float = 0.0) -> None:
        """Give the CLI `patience` seconds to leave by itself, then end all that is left."""
        self._stopping = True
        try:
            await self.family.record()
            self._stdin.close()
            await wait_for(self.ended, patience)
            await self.family.end()
        finally:
            self.kill()
            self.family.kill()
        await wait_for(self.ended, KILL_SECONDS)
        self.connection_lost(None)
        self._transport.close()
        await self._tasks.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        take = self._take_message if fd == STDOUT else self._take_stderr
        *endings, rest = data.split(b"\n")
        for ending in endings:
            line, self._partial[fd] = self._partial[fd] + ending, bytearray()
            take(line)
        if len(self._partial[fd]) <= (MAX_MESSAGE_BYTES if fd == STDOUT else MAX_STDERR_LINE_BYTES):
            self._partial[fd] += rest
        elif fd == STDOUT:  # somebody may be waiting for it
            self._keep_stderr(f"{self.name} sent a message of more than {MAX_MESSAGE_BYTES} bytes")
            self.kill()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == STDOUT and not self._stopping:  # it can never answer again
            asyncio.get_running_loop().call_later(DRAIN_SECONDS, self.kill)

    def process_exited(self) -> None:
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.ended.is_set():
            for fd in (STDOUT, STDERR):
                self.pipe_data_received(fd, b"\n")
            self.ended.set()
            self._on_ended()

    @abstractmethod
    def _on_message(self, message: Json) -> None:
        """Called in order, and must not block."""

    @abstractmethod
    def _on_ended(self) -> None: ...

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(STDIN))

    def _take_message(self, line: bytearray) -> None:
        if self.ended.is_set() or not line.lstrip().startswith(b"{"):
            return  # a wrapper script may print lines of its own
        try:
            self._on_message(json.loads(line.decode(errors="replace")))
        except Exception:  # one odd message must not end the conversation
            log.exception("skipped a message", sender=self.name, size=len(line))

    def _take_stderr(self, line: bytearray) -> None:
        # Dropped and not cut, because the redactor would not know half a secret.
        if line.strip() and len(line) <= MAX_STDERR_LINE_BYTES:
            self._keep_stderr(without_colour(line.decode(errors="replace")).rstrip())

    def _keep_stderr(self, line: str) -> None:
        self._stderr.append(line)
