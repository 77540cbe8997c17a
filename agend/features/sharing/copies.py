"""Copies of what was sent, out of the agents' reach. A terminal shows their paths."""

import asyncio
import shutil
import time
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from agend.messaging.store import MessageStore

KEPT_SECONDS = 24 * 3600
KEPT_BYTES = 200 * 1024 * 1024
IN_USE_SECONDS = 300  # a younger copy may be for a message that is not stored yet


@dataclass(frozen=True, slots=True)
class Copies:
    folder: Path
    messages: MessageStore

    async def keep(self, name: str, data: bytes) -> Path:
        await asyncio.to_thread(_prune, self.folder, time.time(), self.messages.undelivered_files())
        return await asyncio.to_thread(self._write, name, data)

    def _write(self, name: str, data: bytes) -> Path:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        copy = Path(mkdtemp(dir=self.folder), name)
        copy.write_bytes(data)
        return copy


def _prune(folder: Path, now: float, undelivered: Set[Path]) -> None:
    try:
        copies = [(copy.stat(), copy) for copy in folder.glob("*/*")]
    except FileNotFoundError:  # another thread is pruning
        return
    total = 0
    for status, copy in sorted(copies, key=lambda one: -one[0].st_mtime):
        total, age = total + status.st_size, now - status.st_mtime
        is_due = age > (IN_USE_SECONDS if total > KEPT_BYTES else KEPT_SECONDS)
        if is_due and copy not in undelivered:
            shutil.rmtree(copy.parent, ignore_errors=True)
