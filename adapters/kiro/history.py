"""The sessions of Kiro's v2 engine, read from its files. See `adapters.history.History`."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from adapters.acp import prompts
from adapters.acp.process import MARK
from adapters.acp.shapes import text_at
from adapters.events import Cause, Failure
from adapters.exchanges import last_exchange_in
from adapters.failures import file_errors
from adapters.history import Exchange, PastConversation
from adapters.kiro.files import SessionFiles, headers
from adapters.session import BackendError

MAX_HEADERS_READ = 300  # every directory's sessions are in one folder


class KiroHistory:
    can_fork = False

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    async def recent(self, directory: Path, limit: int) -> list[PastConversation]:
        with file_errors():
            return await asyncio.to_thread(list, islice(self._newest(directory.resolve()), limit))

    async def last_exchange(self, directory: Path, session_id: str) -> Exchange:
        transcript = SessionFiles(self._env, session_id).transcript(v3=False)
        with file_errors():
            return (
                await asyncio.to_thread(last_exchange_in, transcript) if transcript else Exchange()
            )

    async def fork(self, directory: Path, session_id: str, before: float) -> PastConversation:
        raise BackendError(Failure(Cause.OPEN_ELSEWHERE))

    async def is_open_elsewhere(self, directory: Path, session_id: str) -> bool:
        with suppress(psutil.Error):
            if pid := SessionFiles(self._env, session_id).locked_by():
                return MARK not in psutil.Process(pid).environ()
        return False

    def open_in(self, process: psutil.Process) -> set[str]:
        return set()

    def _newest(self, directory: Path) -> Iterator[PastConversation]:
        found = sorted(((path.stat().st_mtime, path) for path in headers(self._env)), reverse=True)
        for updated, path in found[:MAX_HEADERS_READ]:
            with suppress(ValueError):  # it is being written
                header = json.loads(path.read_bytes())
                if (cwd := text_at(header, "cwd")) and Path(cwd).resolve() == directory:
                    transcript, title = path.with_suffix(".jsonl"), text_at(header, "title")
                    if by_agend := prompts.unwrap(title) != title.strip():  # its prompt's start
                        title = last_exchange_in(transcript).prompt
                    yield PastConversation(path.stem, title, updated, transcript, by_agend)
