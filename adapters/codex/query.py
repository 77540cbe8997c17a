"""One question to a model with no tools, on a thread that leaves no rollout."""

import asyncio
import contextlib
from datetime import tzinfo

from adapters.codex.errors import turn_failure
from adapters.codex.server import AppServer
from adapters.events import Cause, Failure, Spent
from adapters.session import BackendError, Json, Query, QueryReply
from adapters.transport.peer import RequestId, RpcError

CLEAN_UP_SECONDS = 2.0


class QueryThread:
    def __init__(self, server: AppServer, thread_id: str, zone: tzinfo | None) -> None:
        self._server = server
        self._id = thread_id
        self._zone = zone
        self._turn_id = ""
        self._text = ""
        self._spent = Spent()
        self._failure: Failure | None = None
        self._done = asyncio.Event()
        server.listeners[thread_id] = self

    async def ask(self, query: Query) -> QueryReply:
        message = [{"type": "text", "text": query.text}]
        reply = await self._server.call(
            "turn/start", threadId=self._id, input=message, outputSchema=query.schema
        )
        self._turn_id = reply["turn"]["id"]
        await self._done.wait()
        if self._failure:
            raise BackendError(self._failure)
        return QueryReply(self._text, self._spent)

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(CLEAN_UP_SECONDS):
                if not self._done.is_set():
                    with contextlib.suppress(RpcError):  # an empty id means the one now starting
                        await self._server.call(
                            "turn/interrupt", threadId=self._id, turnId=self._turn_id
                        )
                await self._server.unload(self._id)
        self._server.listeners.pop(self._id, None)

    def notified(self, method: str, params: Json) -> None:
        match method, params:
            case "item/completed", {"item": {"type": "agentMessage", "text": text}}:
                self._text = text
            case "thread/tokenUsage/updated", {"tokenUsage": {"total": total}}:
                self._spent = Spent(total["inputTokens"], total["outputTokens"])
            case "turn/completed", {"turn": turn}:
                if turn["status"] != "completed":
                    error = turn.get("error") or {"message": f"the turn was {turn['status']}"}
                    self._failure = turn_failure(error, self._zone)
                self._done.set()

    def requested(self, request_id: RequestId, method: str, params: Json) -> bool:
        return False

    def disconnected(self, reason: str) -> None:
        if not self._done.is_set():
            self._failure = Failure(Cause.CRASHED, reason)
            self._done.set()
