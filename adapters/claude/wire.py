"""One `claude` process and the JSON-lines protocol on its standard streams.

This is the protocol that `claude-agent-sdk` wraps. Its client cannot replace the environment,
lead the command line with arguments or cancel queued messages, and takes over a second to import.
"""

import asyncio
import contextlib
import json
import os
import signal
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import cast

import psutil
import structlog

from adapters.events import Cause, Failure
from adapters.session import BackendError, Json
from adapters.tasks import Tasks
from adapters.transport import processes

log = structlog.get_logger()

MARK = "AGEND_CLAUDE_SESSION"  # inherited by everything that the CLI starts
MAX_FRAME_BYTES = 128 * 2**20  # images come back inside frames; longer ones are skipped
STDERR_KEPT_BYTES = 16 * 2**10
DRAIN_SECONDS = 0.2  # a child may hold the pipes open after the CLI has gone
STDIN, STDOUT = 0, 1


class ControlError(Exception):
    """The CLI refused a control request, or ended before answering it."""


class Wire(asyncio.SubprocessProtocol):
    """Writing never blocks or raises, so a frozen or dead CLI holds nobody up.

    `on_frame` gets the CLI's messages in order. `on_request` answers its control requests, each
    in a task that is cancelled if the CLI withdraws the request or ends.
    """

    _transport: asyncio.SubprocessTransport

    def __init__(
        self,
        mark: str,
        on_frame: Callable[[Json], None],
        on_request: Callable[[Json], Awaitable[Json]],
    ) -> None:
        self.ended = asyncio.Event()
        self._mark = mark
        self._family = processes.Family(MARK, mark)
        self._on_frame = on_frame
        self._on_request = on_request
        self._tasks = Tasks()
        self._asked: dict[str, asyncio.Future[Json]] = {}
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._line = bytearray()
        self._stderr = b""
        self._clock_skew = 0.0

    async def start(self, command: Sequence[str], directory: Path, env: Mapping[str, str]) -> None:
        started = time.time()
        try:
            self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *command,
                cwd=directory,
                env={**env, MARK: self._mark},
                start_new_session=True,  # Ctrl-C in AgEnD's terminal is for AgEnD alone
            )
        except (OSError, ValueError) as error:
            raise BackendError(Failure(Cause.CRASHED, f"claude cannot be run: {error}")) from error
        self._family.adopt(self._transport.get_pid())
        self._tasks.spawn(self._family.watch())
        with contextlib.suppress(psutil.Error):  # process times count from a rounded boot time
            self._clock_skew = psutil.Process(self._transport.get_pid()).create_time() - started

    @property
    def last_words(self) -> str:
        words = self._stderr.decode(errors="replace").strip()
        return words or f"claude ended with status {self._transport.get_returncode()}"

    def write(self, frame: Json) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(json.dumps(frame).encode() + b"\n")

    async def request(self, subtype: str, **fields: object) -> Json:
        if self.ended.is_set():
            raise ControlError(self.last_words)
        request_id = str(uuid.uuid4())
        self._asked[request_id] = asyncio.get_running_loop().create_future()
        request = {"subtype": subtype, **fields}
        self.write({"type": "control_request", "request_id": request_id, "request": request})
        try:
            return await self._asked[request_id]
        finally:
            del self._asked[request_id]

    def kill(self) -> None:
        if self._transport.get_returncode() is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._transport.get_pid(), signal.SIGKILL)

    async def kill_all(self) -> None:
        family = await self._family.record()
        self.kill()
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()

    async def close(self, patience: float = 0.0) -> None:
        """Give the CLI `patience` seconds to leave, then end it and all that it started."""
        try:
            await self._family.record()
            self._stdin.close()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self.ended.wait()
            await self._family.end()
        finally:
            self.kill()
        await self.ended.wait()
        self._transport.close()
        await self._tasks.close()

    def detached_since(self, moment: float) -> list[psutil.Process]:
        """What commands have started since `moment` and the CLI no longer has hold of. Blocks."""
        pid = self._transport.get_pid()
        marked = self._family.members()
        held = {pid, *(child.pid for child in processes.descendants(pid))}
        found = []
        for process in marked:
            with contextlib.suppress(psutil.Error):
                if process.pid not in held and process.create_time() - self._clock_skew >= moment:
                    found.append(process)
        return found

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd != STDOUT:
            self._stderr = (self._stderr + data)[-STDERR_KEPT_BYTES:]
            return
        *endings, rest = data.split(b"\n")
        for ending in endings:
            line, self._line = self._line + ending, bytearray()
            self._receive(line)
        if len(self._line) < MAX_FRAME_BYTES:
            self._line += rest

    def process_exited(self) -> None:
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()
        for reply in self._asked.values():
            if not reply.done():
                reply.set_exception(ControlError(self.last_words))
        for task in self._serving.values():
            task.cancel()

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(STDIN))

    def _receive(self, line: bytearray) -> None:
        if not line.startswith(b"{") or self.ended.is_set():
            return  # a wrapper script may print lines of its own
        try:
            self._route(json.loads(line.decode(errors="replace")))
        except Exception:
            log.exception("skipped a frame from claude", size=len(line))

    def _route(self, frame: Json) -> None:
        match frame:
            case {"type": "control_response", "response": response}:
                reply = self._asked.get(response["request_id"])
                if reply is None or reply.done():
                    return  # given up on, or the echo of a response of ours
                if response["subtype"] == "error":
                    reply.set_exception(ControlError(response.get("error", "")))
                else:
                    reply.set_result(response.get("response") or {})
            case {"type": "control_request", "request_id": request_id, "request": request}:
                task = self._tasks.spawn(self._serve(request_id, request))
                self._serving[request_id] = task
                task.add_done_callback(lambda _: self._serving.pop(request_id, None))
            case {"type": "control_cancel_request", "request_id": request_id}:
                if request_id in self._serving:
                    self._serving[request_id].cancel()
            case _:
                self._on_frame(frame)

    async def _serve(self, request_id: str, request: Json) -> None:
        try:
            response = {"subtype": "success", "response": await self._on_request(request)}
        except Exception as error:  # the CLI would otherwise wait for ever
            log.exception("could not answer claude", subtype=request.get("subtype"))
            response = {"subtype": "error", "error": repr(error)}
        self.write({"type": "control_response", "response": {"request_id": request_id, **response}})
