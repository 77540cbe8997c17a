"""One `codex app-server` process, shared by every thread."""

import asyncio
import contextlib
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from adapters.session import Json
from adapters.transport.peer import Peer, RequestId, RpcError

SERVER_MARK = "AGEND_CODEX_SERVER"
CLIENT = {"name": "agend", "title": "AgEnD Hermes", "version": "1"}
EXIT_SECONDS = 1.0  # for a server to flush its rollouts and leave by itself
SLOW_SECONDS = 1.5  # a reply that takes longer makes us ping the server
PING_SECONDS = 4.0  # a server that is silent for this long after a ping is frozen
OVERRIDES = (
    "thread_unload_delay_secs=0",  # a loaded thread is locked against `codex resume`
    "features.unbounded_connection_retries=false",
)
# jemalloc: one arena, and freed pages go back to the system.
ALLOCATOR = {"_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:1000,muzzy_decay_ms:0"}
TEXT_DELTA = "item/agentMessage/delta"
UNWANTED = (
    "hook/started",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/plan/delta",
    "item/reasoning/summaryPartAdded",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
)


class Listener(Protocol):
    """Whoever owns a thread. These are called in order, and must not block."""

    def notified(self, method: str, params: Json) -> None: ...

    def requested(self, request_id: RequestId, method: str, params: Json) -> bool:
        """Whether the listener will `respond`."""

    def disconnected(self, reason: str) -> None: ...


class AppServer(Peer):
    name = "Codex"
    stderr_lines = 5
    writes_ascii = False  # an escaped lone surrogate makes it drop the line without a reply

    def __init__(self) -> None:
        super().__init__(SERVER_MARK, uuid.uuid4().hex)
        self.listeners: dict[str, Listener] = {}  # by thread id
        self.version = ""
        self.home = Path()  # CODEX_HOME
        self._unloading: dict[str, asyncio.Event] = {}
        self._messages_read = 0
        self._check: asyncio.Task[None] | None = None

    @classmethod
    async def start(
        cls, program: Sequence[str], env: Mapping[str, str], *, streams_text: bool
    ) -> "AppServer":
        server = cls()
        overrides = (part for override in OVERRIDES for part in ("-c", override))
        # In the root: no project's settings, and no folder that may be deleted.
        await server.spawn([*program, "app-server", *overrides], Path("/"), {**ALLOCATOR, **env})
        unwanted = UNWANTED if streams_text else (*UNWANTED, TEXT_DELTA)
        abilities = {"experimentalApi": True, "optOutNotificationMethods": unwanted}
        try:
            hello = await server.request("initialize", clientInfo=CLIENT, capabilities=abilities)
        except BaseException:
            server.kill()
            await server.stop()
            raise
        server.version = hello.get("userAgent", "").partition("/")[2].partition(" ")[0]
        server.home = Path(hello.get("codexHome", ""))
        server.notify("initialized")
        return server

    async def call(self, method: str, /, **params: object) -> Json:
        """Never hangs on a frozen server: that is killed, and `Disconnected` raised."""
        alarm = asyncio.get_running_loop().call_later(SLOW_SECONDS, self.check_health)
        try:
            reply = await self.request(method, **params)
        except RpcError:
            alarm.cancel()
            raise
        alarm.cancel()  # it stays set when the caller gives up waiting
        return reply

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

    async def stop(self, patience: float = EXIT_SECONDS) -> None:
        self._disconnect("Codex was stopped")
        await super().stop(patience)

    async def _kill_if_frozen(self) -> None:
        """A slow reply must not cost every other agent its turn, so only total silence counts."""
        before = self._messages_read
        with contextlib.suppress(RpcError, TimeoutError):
            async with asyncio.timeout(PING_SECONDS):
                await self.request("thread/loaded/list", limit=1)
        if self._messages_read == before:
            self.kill()
            self._disconnect("Codex stopped responding")

    def _keep_stderr(self, line: str) -> None:
        if not line.startswith("WARNING"):
            super()._keep_stderr(line)

    def _on_message(self, message: Json) -> None:
        self._messages_read += 1
        super()._on_message(message)

    def _on_request(self, request_id: RequestId, method: str, params: Json) -> bool:
        listener = self.listeners.get(params.get("threadId", ""))
        return listener is not None and listener.requested(request_id, method, params)

    def _on_notification(self, method: str, params: Json) -> None:
        if listener := self.listeners.get(params.get("threadId", "")):
            listener.notified(method, params)
        elif method == "thread/closed" and params["threadId"] in self._unloading:
            self._unloading[params["threadId"]].set()
        elif method.startswith("account/"):
            for each in set(self.listeners.values()):
                each.notified(method, params)

    def _on_ended(self) -> None:
        self._disconnect("\n".join(["Codex exited.", *self._stderr]))
        if not self._stopping:
            self._tasks.spawn(self.family.end())

    def _disconnect(self, reason: str) -> None:
        if not self.alive:
            return
        super()._disconnect(reason)
        for closed in self._unloading.values():
            closed.set()
        for listener in set(self.listeners.values()):
            listener.disconnected(reason)
