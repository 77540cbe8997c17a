"""Approvals and questions that wait for the person's reply."""

import asyncio
import uuid
from collections.abc import Callable

from adapters.events import ApprovalRequested, Event, QuestionAsked, RequestWithdrawn
from adapters.session import Decision, Json, Reply


class PendingRequests:
    """Each request is either answered or reported as withdrawn, once."""

    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self._open: dict[str, asyncio.Future[Reply | None]] = {}

    def answer(self, request_id: str, reply: Reply) -> None:
        if (waiting := self._open.pop(request_id, None)) and not waiting.done():
            waiting.set_result(reply)

    def withdraw_all(self) -> None:
        for request_id in list(self._open):
            self._withdraw(request_id)

    async def _ask(self, *events: ApprovalRequested | QuestionAsked) -> list[Reply | None]:
        """The replies in order, with None for a request that was withdrawn.

        The CLI takes them together, so one that is withdrawn takes the answers to the rest along.
        """
        loop = asyncio.get_running_loop()
        waiting = {event.request_id: loop.create_future() for event in events}
        self._open |= waiting
        for event in events:
            self._emit(event)
        replies: list[Reply | None] = [None]
        try:
            await asyncio.wait(waiting.values())
            replies = [reply.result() for reply in waiting.values()]
            return replies
        finally:
            for request_id, reply in waiting.items():
                if None in replies and reply.done() and listed(reply.result()):
                    self._emit(RequestWithdrawn(request_id))
                self._withdraw(request_id)

    def _withdraw(self, request_id: str) -> None:
        if waiting := self._open.pop(request_id, None):
            self._emit(RequestWithdrawn(request_id))
            if not waiting.done():
                waiting.set_result(None)


def question_from(asked: Json, *, multiple: bool = False) -> QuestionAsked:
    """From the shape that the question tools of Claude Code, Codex and OpenCode share."""
    options = asked.get("options") or ()
    return QuestionAsked(
        uuid.uuid4().hex,
        asked["question"],
        tuple(option["label"] for option in options),
        tuple(option.get("description") or "" for option in options),
        multiple,
    )


def listed(reply: Reply | None) -> list[str]:
    """The options or words in a reply."""
    if reply is None or isinstance(reply, Decision):
        return []
    return [reply] if isinstance(reply, str) else list(reply)


def denied_with(words: str) -> str:
    """What the model is told."""
    return f"The user denied this call, and said:\n{words}"
