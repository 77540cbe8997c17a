"""One `codex app-server` process, and JSON-RPC over its standard streams."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import uuid
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import structlog

from adapters.session import Json
from adapters.tasks import Tasks
from adapters.transport import processes

log = structlog.get_logger()

SERVER_MARK = "AGEND_CODEX_SERVER"
MAX_LINE_BYTES = 256 * 2**20  # one message can hold a whole diff or image
EXIT_SECONDS = 1.0  # for a server to flush its rollouts and leave by itself
SLOW_SECONDS = 1.5  # a reply that takes longer makes us ping the server
PING_SECONDS = 4.0  # a server that is silent for this long after a ping is frozen
STDERR_LINES = 5
METHOD_NOT_FOUND = -32601
OVERRIDES = (
    "thread_unload_delay_secs=0",  # a loaded thread is locked against `codex resume`
    "features.unbounded_connection_retries=false",
)
# jemalloc: one arena, and freed pages go back to the system.
ALLOCATOR = {"_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:1000,muzzy_decay_ms:0"}
UNWANTED = (
    "item/agentMessage/delta",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/plan/delta",
    "item/reasoning/summaryPartAdded",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
)

RequestId = int | str


class RpcError(Exception):
    """The server refused a request."""


class ServerGone(RpcError):
    """The server died, or was stopped."""


class Listener(Protocol):
    """Whoever owns a thread. These run on the reader's task, in order, and must not block."""

    def notified(self, method: str, params: Json) -> None: ...

    def requested(self, request_id: RequestId, method: str, params: Json) -> bool:
        """Whether the listener will `respond`."""

    def disconnected(self, reason: str) -> None: ...


class AppServer:
    def __init__(
        self, process: asyncio.subprocess.Process, mark: str, env: Mapping[str, str]
    ) -> None:
        self.listeners: dict[str, Listener] = {}  # by thread id
        self.version = ""
        self.home = Path()  # CODEX_HOME
        self.env = env
        self.family = processes.Family(SERVER_MARK, mark)
        self.family.adopt(process.pid)
        self._process = process
        self._unloading: dict[str, asyncio.Event] = {}
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._stderr: deque[str] = deque(maxlen=STDERR_LINES)
        self._messages_read = 0
        self._gone: str | None = None
        self._check: asyncio.Task[None] | None = None
        self._tasks = Tasks()
        self._stderr_reader = self._tasks.spawn(self._read_stderr())
        self._reader = self._tasks.spawn(self._read())
        self._tasks.spawn(self.family.watch())

    @classmethod
    async def start(cls, program: Sequence[str], env: Mapping[str, str]) -> "AppServer":
        mark = uuid.uuid4().hex
        process = await asyncio.create_subprocess_exec(
            *program,
            "app-server",
            *(part for override in OVERRIDES for part in ("-c", override)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env={**ALLOCATOR, **env, SERVER_MARK: mark},
            cwd="/",  # no project's settings, and no folder that may be deleted
            limit=MAX_LINE_BYTES,
            start_new_session=True,
        )
        server = cls(process, mark, env)
        client = {"name": "agend", "title": "AgEnD Hermes", "version": "1"}
        abilities = {"experimentalApi": True, "optOutNotificationMethods": UNWANTED}
        try:
            hello = await server._exchange("initialize", clientInfo=client, capabilities=abilities)
        except BaseException:
            server.kill("Codex did not start")
            await server.stop()
            raise
        server.version = hello.get("userAgent", "").partition("/")[2].partition(" ")[0]
        server.home = Path(hello.get("codexHome", ""))
        server._write({"method": "initialized"})
        return server

    @property
    def alive(self) -> bool:
        return self._gone is None

    async def call(self, method: str, /, **params: object) -> Json:
        """Never hangs on a frozen server: that is killed, and `ServerGone` raised."""
        alarm = asyncio.get_running_loop().call_later(SLOW_SECONDS, self.check_health)
        try:
            reply = await self._exchange(method, **params)
        except RpcError:
            alarm.cancel()
            raise
        alarm.cancel()  # it stays set when the caller gives up waiting
        return reply

    def respond(self, request_id: RequestId, result: Json) -> None:
        self._write({"id": request_id, "result": result})

    async def unload(self, thread_id: str) -> None:
        """Returns when the server has let go of the thread's rollout."""
        self.listeners.pop(thread_id, None)
        closed = self._unloading[thread_id] = asyncio.Event()
        try:
            reply = await self.call("thread/unsubscribe", threadId=thread_id)
            if reply["status"] == "unsubscribed":
                await closed.wait()
        except RpcError:
            pass  # there is no such thread, or no server
        finally:
            self._unloading.pop(thread_id, None)

    def check_health(self) -> asyncio.Task[None]:
        """Kill the server if it is frozen. The task ends with the verdict."""
        if self._check is None or (self._check.done() and self.alive):
            self._check = self._tasks.spawn(self._kill_if_frozen())
        return self._check

    def kill(self, reason: str) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)  # npm's `codex` is a wrapper
        self._disconnect(reason)

    async def stop(self) -> None:
        """Returns when the server, and everything that it started, has ended."""
        assert self._process.stdin
        self._disconnect("Codex was stopped")
        await self.family.record()
        self._process.stdin.close()
        await asyncio.wait([self._reader], timeout=EXIT_SECONDS)
        self.kill("Codex was stopped")
        await asyncio.wait([self._reader], timeout=EXIT_SECONDS)
        await self.family.end()
        await self._tasks.close()

    async def _exchange(self, method: str, /, **params: object) -> Json:
        if self._gone is not None:
            raise ServerGone(self._gone)
        request_id = next(self._ids)
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._replies[request_id] = reply
        self._write({"id": request_id, "method": method, "params": params})
        try:
            return await reply
        finally:
            del self._replies[request_id]

    async def _kill_if_frozen(self) -> None:
        """A slow reply must not cost every other agent its turn, so only total silence counts."""
        before = self._messages_read
        with contextlib.suppress(RpcError, TimeoutError):
            async with asyncio.timeout(PING_SECONDS):
                await self._exchange("thread/loaded/list", limit=1)
        if self._messages_read == before:
            self.kill("Codex stopped responding")

    def _write(self, message: Json) -> None:
        assert self._process.stdin
        if self.alive:
            # A lone surrogate, escaped, would make the server drop the line without a reply.
            line = json.dumps(message, ensure_ascii=False).encode(errors="replace")
            self._process.stdin.write(line + b"\n")

    async def _read(self) -> None:
        assert self._process.stdout
        try:
            async for line in self._process.stdout:
                self._messages_read += 1
                try:
                    self._dispatch(json.loads(line))
                except Exception:  # one odd message must not stop every agent
                    log.exception("unreadable message from codex", size=len(line))
        except ValueError:
            self.kill(f"Codex sent a message of more than {MAX_LINE_BYTES} bytes")
        await asyncio.wait([self._stderr_reader], timeout=0.2)
        self.kill("\n".join(["Codex exited.", *self._stderr]))
        await self.family.end()
        await self._process.wait()

    async def _read_stderr(self) -> None:
        assert self._process.stderr
        async for line in self._process.stderr:
            if not line.startswith(b"WARNING"):
                self._stderr.append(line.decode(errors="replace").rstrip())

    def _dispatch(self, message: Json) -> None:
        if "method" not in message:
            self._settle(message)
            return
        method, params = message["method"], message.get("params") or {}
        listener = self.listeners.get(params.get("threadId", ""))
        if "id" in message:
            if not (listener and listener.requested(message["id"], method, params)):
                error = {"code": METHOD_NOT_FOUND, "message": f"AgEnD cannot answer {method}"}
                self._write({"id": message["id"], "error": error})
        elif listener:
            listener.notified(method, params)
        elif method == "thread/closed" and params["threadId"] in self._unloading:
            self._unloading[params["threadId"]].set()
        elif method.startswith("account/"):
            for each in set(self.listeners.values()):
                each.notified(method, params)

    def _settle(self, message: Json) -> None:
        reply = self._replies.get(message["id"])
        if reply is None or reply.done():
            return
        if "error" in message:
            reply.set_exception(RpcError(message["error"].get("message", "")))
        else:
            reply.set_result(message.get("result") or {})

    def _disconnect(self, reason: str) -> None:
        if self._gone is not None:
            return
        self._gone = reason
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(ServerGone(reason))
        for closed in self._unloading.values():
            closed.set()
        for listener in set(self.listeners.values()):
            listener.disconnected(reason)
