"""An ACP agent's process."""

import asyncio
import contextlib
import json
import uuid
from collections.abc import Awaitable, Callable, Collection

import psutil

from adapters.session import Json
from adapters.transport import processes
from adapters.transport.peer import Peer, Refused, RequestId

MARK = "AGEND_ACP_PROCESS"
EXIT_SECONDS = 1.0  # for an agent to leave by itself; only a clean exit releases Kiro's lock
REQUEST_CANCELLED = -32800


class AgentProcess(Peer):
    name = "the agent"

    def __init__(self) -> None:
        super().__init__(MARK, uuid.uuid4().hex)
        self.on_notification: Callable[[str, Json], None] = lambda method, params: None
        self.on_permission: Callable[[Json], Awaitable[Json]] | None = None

    async def greet(self) -> Json:
        """Offered no file system and no terminal, the agent runs its own tools."""
        return await self.request("initialize", protocolVersion=1, clientCapabilities={})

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

    async def stop(self, patience: float = 0.0) -> None:
        if not patience:
            await self.kill_all()
        await super().stop(patience)

    def _on_notification(self, method: str, params: Json) -> None:
        if method != "$/cancel_request":
            # In line with the tasks that earlier replies and requests have woken.
            asyncio.get_running_loop().call_soon(self.on_notification, method, params)
        elif self._withdraw(params["requestId"]):
            self._refuse(params["requestId"], REQUEST_CANCELLED, "Request cancelled")

    def _on_request(self, request_id: RequestId, method: str, params: Json) -> bool:
        if method != "session/request_permission" or not self.on_permission:
            return False
        self._serve(request_id, self.on_permission, params)
        return True

    def _refusal(self, error: Json) -> Refused:
        """The cause is often only in `data`."""
        words = error.get("message", "")
        if data := error.get("data"):
            words = f"{words} {data if isinstance(data, str) else json.dumps(data)}"
        return super()._refusal(error | {"message": words.removeprefix("Internal error: ")})
