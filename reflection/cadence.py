"""When a review is due. The journal is the truth, and `cadence.json` its published copy."""

import asyncio
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import aiofiles
import aiofiles.os
import structlog

from memory.journal import EntryKind, Journal

log = structlog.get_logger()

RETRY_WRITE_SECONDS = 10
FILE_VERSION = 1
MAX_FILE_BYTES = 4 * 1024 * 1024
FIRST_RETRY_SECONDS = 5
LAST_RETRY_SECONDS = 3_600


class ReviewKind(StrEnum):
    MEMORY = "memory"
    SKILL = "skill"

    @property
    def reader(self) -> str:
        """The journal bookmark at which this review's window opens."""
        return f"{self}-review"


@dataclass(frozen=True, slots=True)
class Counts:
    turns: int = 0
    tool_calls: int = 0

    def of(self, kind: ReviewKind) -> int:
        return self.turns if kind is ReviewKind.MEMORY else self.tool_calls


def due(counts: Counts, intervals: Counts) -> list[ReviewKind]:
    """An interval of zero turns that review off."""
    return [kind for kind in ReviewKind if 0 < intervals.of(kind) <= counts.of(kind)]


def retry_delay(failures: int) -> float:
    return float(min(FIRST_RETRY_SECONDS * 3 ** (failures - 1), LAST_RETRY_SECONDS))


def count(journal: Journal, agent: str) -> Counts:
    return Counts(
        journal.count(agent, EntryKind.USER, journal.bookmark(agent, ReviewKind.MEMORY.reader)),
        journal.count(agent, EntryKind.TOOL_CALL, journal.bookmark(agent, ReviewKind.SKILL.reader)),
    )


class CadenceFile:
    """Recounts only the agents that were touched, and writes only when a count has changed."""

    def __init__(self, path: Path, journal: Journal) -> None:
        self._path = path
        self._journal = journal
        self._agents: dict[str, dict[str, int]] = {}
        self._touched: set[str] = set()
        self._behind = True
        self._wanted = asyncio.Event()
        self._writing = asyncio.Lock()

    def touch(self, agent: str) -> None:
        self._touched.add(agent)
        self._wanted.set()

    def track(self, agents: Iterable[str]) -> None:
        """Publish exactly these agents from now on."""
        self._agents, self._touched, self._behind = {}, set(agents), True
        self._wanted.set()

    async def run(self) -> None:
        await self.set_aside_if_damaged()
        while await self._wanted.wait():
            self._wanted.clear()
            await self.flush()
            if self._behind and not self._wanted.is_set():
                asyncio.get_running_loop().call_later(RETRY_WRITE_SECONDS, self._wanted.set)

    async def set_aside_if_damaged(self) -> None:
        try:
            async with aiofiles.open(self._path, "rb") as file:
                if _sound(await file.read(MAX_FILE_BYTES)):
                    return
        except FileNotFoundError:
            return
        except OSError:
            pass
        aside = self._path.with_name(f"{self._path.name}.damaged")
        log.warning("cadence.json is damaged; rebuilding it from the journal", kept_as=str(aside))
        try:
            await aiofiles.os.replace(self._path, aside)
        except OSError as error:
            log.warning("cadence.json could not be set aside", error=str(error))

    async def flush(self) -> None:
        async with self._writing:
            self._recount()
            if not self._behind:
                return
            self._behind = False
            document = {"version": FILE_VERSION, "agents": self._agents}
            try:
                await self._replace(json.dumps(document, ensure_ascii=False) + "\n")
            except OSError as error:  # nothing is lost: the journal has the counts
                self._behind = True
                log.warning("cadence.json could not be written", error=str(error))
            except asyncio.CancelledError:
                self._behind = True
                raise

    def _recount(self) -> None:
        while self._touched:
            agent = self._touched.pop()
            counts, old = count(self._journal, agent), self._agents.get(agent)
            if not old or Counts(old["turns"], old["tool_calls"]) != counts:
                self._behind = True
                self._agents[agent] = {
                    "turns": counts.turns,
                    "tool_calls": counts.tool_calls,
                    "counted_through": self._journal.last_id(agent),
                }

    async def _replace(self, content: str) -> None:
        draft = self._path.with_name(f".{self._path.name}.new")
        async with aiofiles.open(draft, "wb", opener=_owner_only) as file:
            await file.write(content.encode())
        await aiofiles.os.replace(draft, self._path)


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _sound(data: bytes) -> bool:
    try:
        document = json.loads(data)
        return document["version"] == FILE_VERSION and all(
            isinstance(counts[key], int) and counts[key] >= 0
            for counts in document["agents"].values()
            for key in ("turns", "tool_calls")
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return False
