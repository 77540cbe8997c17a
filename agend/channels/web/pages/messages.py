"""A stored message, made ready for a template."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from agend.channels.web.inputs import is_picture
from agend.fleet.agents import Agents
from agend.messaging.address import WEB, whole_channel
from agend.messaging.history import HistoryEntry
from agend.messaging.messages import Message, Priority
from agend.patches import looks_like_patch

INLINE_PATCH_BYTES = 40_000  # a longer one has a page of its own


@dataclass(frozen=True, slots=True)
class MessagePart:
    version: int
    at: float
    message: Message
    outcome: str | None
    kind: str  # answer, request or notice
    is_open: bool  # an agent waits for it
    elsewhere: str  # the other channel that it replied to
    patch: str  # to draw in place of its code or its files
    files: tuple[tuple[str, bool], ...]  # each name, and whether it is a picture


@dataclass(eq=False, repr=False)
class MessageParts:
    agents: Agents

    def of(self, shown: HistoryEntry) -> MessagePart:
        message, channel = shown.message, whole_channel(shown.message.address.channel)
        agent = self.agents.at(message.address.thread) if message.key else None
        # Drawing a patch drops its headers, and nothing of a request may be dropped.
        is_patch = looks_like_patch(message.code) and message.priority is not Priority.APPROVAL
        patch = message.code if is_patch else ""
        return MessagePart(
            shown.version,
            shown.at,
            message,
            shown.outcome,
            _kind(message),
            is_open=bool(agent and message.key in agent.waiting_for),
            elsewhere="" if channel == WEB else channel,
            patch=_short_patch(message.patch) if message.patch else patch,
            files=() if message.patch else tuple((f.name, is_picture(f)) for f in message.files),
        )


def _kind(message: Message) -> str:
    if message.priority is Priority.APPROVAL and message.key:
        return "request"
    return "answer" if message.markdown else "notice"


@lru_cache(maxsize=64)
def _short_patch(file: Path) -> str:
    with suppress(FileNotFoundError):  # copies are kept for a day
        if file.stat().st_size <= INLINE_PATCH_BYTES:
            return file.read_bytes().decode()
    return ""
