"""JSON-RPC with a child process: either side may ask, and each request gets one reply."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator

import structlog

from adapters.session import Json
from adapters.transport.child import Child

log = structlog.get_logger()

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

RequestId = int | str


class RpcError(Exception):
    """A request got no result."""


class Refused(RpcError):
    """It was answered with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Disconnected(RpcError, ConnectionError):
    """The CLI died, or was stopped."""


class Peer(Child):
    """A CLI with envelopes of its own translates them in `_send` and `_on_message`."""

    def __init__(self, variable: str, mark: str) -> None:
        super().__init__(variable, mark)
        self._ids: Iterator[RequestId] = itertools.count(1)
        self._replies: dict[RequestId, asyncio.Future[Json]] = {}
        self._serving: dict[RequestId, asyncio.Task[None]] = {}
        self._gone: str | None = None

    @property
    def alive(self) -> bool:
        return self._gone is None

    async def request(self, method: str, /, **params: object) -> Json:
        if self._gone is not None:
            raise Disconnected(self._gone)
        request_id = next(self._ids)
        self._replies[request_id] = asyncio.get_running_loop().create_future()
        try:
            self._send({"id": request_id, "method": method, "params": params})
            return await self._replies[request_id]
        finally:
            del self._replies[request_id]

    def notify(self, method: str, /, **params: object) -> None:
        self._send({"method": method, "params": params})

    def respond(self, request_id: RequestId, result: Json) -> None:
        self._send({"id": request_id, "result": result})

    def _refuse(self, request_id: RequestId, code: int, message: str) -> None:
        self._send({"id": request_id, "error": {"code": code, "message": message}})

    def _send(self, message: Json) -> None:
        self.write({"jsonrpc": "2.0", **message})

    def _on_message(self, message: Json) -> None:
        method, params = message.get("method"), _object(message.get("params"))
        if method is None:
            self._settle(message)
        elif "id" not in message:
            self._on_notification(method, params)
        elif not self._on_request(message["id"], method, params):
            self._refuse(message["id"], METHOD_NOT_FOUND, f"AgEnD cannot answer {method}")

    def _on_notification(self, method: str, params: Json) -> None:
        pass

    def _on_request(self, request_id: RequestId, method: str, params: Json) -> bool:
        """Whether a reply will follow."""
        return False

    def _serve(
        self, request_id: RequestId, answer: Callable[[Json], Awaitable[Json]], params: Json
    ) -> None:
        """Reply from a task, which is cancelled if the request is withdrawn or the CLI ends."""

        async def reply() -> None:
            try:
                self.respond(request_id, await answer(params))
            except Exception as error:  # the CLI would otherwise wait for ever
                log.exception("could not answer a request", sender=self.name)
                self._refuse(request_id, INTERNAL_ERROR, repr(error))

        task = self._serving[request_id] = self._tasks.spawn(reply())
        task.add_done_callback(lambda _: self._serving.pop(request_id, None))

    def _withdraw(self, request_id: RequestId) -> bool:
        """Whether the request was still being served."""
        return request_id in self._serving and self._serving[request_id].cancel()

    def _settle(self, response: Json) -> None:
        reply = self._replies.get(response["id"])
        if reply is None or reply.done():
            return  # given up on
        if (error := response.get("error")) is not None:
            reply.set_exception(self._refusal(_object(error)))
        else:
            reply.set_result(_object(response.get("result")))

    def _refusal(self, error: Json) -> Refused:
        return Refused(error.get("code", INTERNAL_ERROR), error.get("message", ""))

    def _on_ended(self) -> None:
        self._disconnect(self.last_words)

    def _disconnect(self, reason: str) -> None:
        self._gone = self._gone or reason
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(Disconnected(reason))
        for task in self._serving.values():
            task.cancel()


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
