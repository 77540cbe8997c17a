"""What a backend must offer about the conversations that its CLI has stored, whoever began them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psutil


@dataclass(frozen=True, slots=True)
class PastConversation:
    id: str
    title: str = ""  # raw; empty when nothing was said in it
    updated: float = 0  # Unix time
    transcript: Path | None = None
    by_agend: bool = False  # as far as the CLI's own record tells


@dataclass(frozen=True, slots=True)
class Exchange:
    prompt: str = ""
    answer: str = ""


class History(Protocol):
    """None of it makes a model request, or changes a conversation. Raises `BackendError`."""

    @property
    def can_fork(self) -> bool: ...

    async def recent(self, directory: Path, limit: int) -> list[PastConversation]:
        """Those that were held in exactly this directory, the newest first."""

    async def last_exchange(self, directory: Path, session_id: str) -> Exchange: ...

    async def fork(self, directory: Path, session_id: str, before: float) -> PastConversation:
        """A copy that can be resumed, without the turns from the Unix time `before` on."""

    async def is_open_elsewhere(self, directory: Path, session_id: str) -> bool | None:
        """Whether a program that AgEnD does not drive has it open. None if one may have."""

    def open_in(self, process: psutil.Process) -> set[str]:
        """The ids that this process has open, where that can be told. Blocks."""
