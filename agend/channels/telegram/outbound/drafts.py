"""In a private chat, an answer shows as it is written. The message follows in any case."""

import asyncio
import math
from collections.abc import Iterator
from functools import partial

import structlog

from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.outbound.markdown import from_markdown
from agend.channels.telegram.outbound.pacing import DRAFT_SECONDS, BackgroundRank, PendingWrite
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import PART_UNITS
from agend.channels.telegram.outbound.styled import ELLIPSIS, Styled, clip, units
from agend.channels.telegram.outbound.writer import Writer
from agend.messaging.address import Thread
from agend.messaging.messages import Draft

log = structlog.get_logger()

FIRST_SECONDS = 0.5  # an answer that is whole by then costs no draft
PATIENCE_SECONDS = 2  # the answer itself waits behind a draft that is under way
REFUSED_RETRY_SECONDS = 600


class LiveDrafts:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._grown: dict[Thread, tuple[Draft, float]] = {}  # and since when it has waited
        self._shown: dict[Thread, tuple[int, str]] = {}
        self._not_before = -math.inf

    def note(self, draft: Draft) -> bool:
        """Whether there is now something to write that there was not."""
        thread, now = draft.address.thread, self._writer.clock()
        earlier = self._grown.get(thread)
        self._grown[thread] = draft, earlier[1] if earlier else now
        return earlier is None

    def writes(self) -> Iterator[PendingWrite]:
        for thread, (_, since) in self._grown.items():
            if self._writer.topics.topic_of(thread):
                name, run = f"draft {thread.value}", partial(self._write, thread)
                ready = max(self._not_before, since + FIRST_SECONDS)
                yield PendingWrite(name, run, thread, BackgroundRank.DRAFT, 0, ready, True)

    async def _write(self, thread: Thread) -> None:
        draft, _ = self._grown.pop(thread)
        body = _end_of(draft.read())
        if not body.text.strip() or self._shown.get(thread) == (draft.number, body.text):
            return
        self._shown[thread], wait = (draft.number, body.text), DRAFT_SECONDS
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._writer.draft(thread, draft.number, Part(body))
        except (ApiError, TimeoutError) as failure:
            log.info("drafts are off for a while", reason=str(failure) or "too slow")
            wait = REFUSED_RETRY_SECONDS
            if isinstance(failure, ApiError) and failure.problem is ApiProblem.FLOOD:
                self._writer.allowance.pause(failure.number)
        self._not_before = self._writer.clock() + wait


def _end_of(markdown: str) -> Styled:
    """What is being written is at the end, so a long one loses its beginning."""
    start = max(0, len(markdown) - PART_UNITS)
    while (excess := units(markdown[start:]) - PART_UNITS) > 0:
        start += excess
    end = f"{ELLIPSIS}{markdown[start + 1 :]}" if start else markdown
    return clip(from_markdown(end), PART_UNITS)
