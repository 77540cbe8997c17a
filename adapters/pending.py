"""Approvals and questions that wait for the person's reply."""

import asyncio
from collections.abc import Callable

from adapters.events import ApprovalRequested, Event, QuestionAsked, RequestWithdrawn
from adapters.session import Decision


class PendingRequests:
    """Each request is either answered or reported as withdrawn, once."""

    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self._open: dict[str, asyncio.Future[Decision | str | None]] = {}

    def answer(self, request_id: str, reply: Decision | str) -> None:
        if (waiting := self._open.pop(request_id, None)) and not waiting.done():
            waiting.set_result(reply)

    def withdraw_all(self) -> None:
        for request_id in list(self._open):
            self._withdraw(request_id)

    async def _ask(self, *events: ApprovalRequested | QuestionAsked) -> list[Decision | str | None]:
        """The replies in order, with None for a request that was withdrawn."""
        loop = asyncio.get_running_loop()
        replies = {event.request_id: loop.create_future() for event in events}
        self._open |= replies
        for event in events:
            self._emit(event)
        try:
            return [await reply for reply in replies.values()]
        finally:
            for request_id in replies:
                self._withdraw(request_id)

    def _withdraw(self, request_id: str) -> None:
        if waiting := self._open.pop(request_id, None):
            self._emit(RequestWithdrawn(request_id))
            if not waiting.done():
                waiting.set_result(None)
