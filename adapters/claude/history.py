"""Claude Code's conversations, read from its transcripts. See `adapters.history.History`."""

import asyncio
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import psutil

from adapters.claude import command
from adapters.claude.wire import MARK
from adapters.events import UserMessage
from adapters.exchanges import last_exchange_in
from adapters.failures import file_errors
from adapters.history import Exchange, PastConversation
from adapters.session import Json
from adapters.tail import Tailer, records_between

END_BYTES = 2**20  # of each end of a transcript, which is where its directory and title are
TITLES = {"ai-title": "aiTitle", "custom-title": "customTitle"}  # the later one wins
# Beside the messages. The rest is about the process that wrote the file.
COPIED = (*TITLES, "summary", "content-replacement", "last-prompt")


class ClaudeHistory:
    can_fork = True

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    async def recent(self, directory: Path, limit: int) -> list[PastConversation]:
        with file_errors():
            return await asyncio.to_thread(list, islice(self._newest(directory.resolve()), limit))

    async def last_exchange(self, directory: Path, session_id: str) -> Exchange:
        with file_errors():
            return await asyncio.to_thread(last_exchange_in, self._find(directory, session_id))

    async def fork(self, directory: Path, session_id: str, before: float) -> PastConversation:
        """By a copy of the file: `--fork-session` writes nothing until its first prompt."""
        with file_errors():
            copy = await asyncio.to_thread(_copy, self._find(directory, session_id), before)
        return PastConversation(copy.stem, transcript=copy)

    async def is_open_elsewhere(self, directory: Path, session_id: str) -> bool:
        for entry in (command.config_folder(self._env) / "sessions").glob("*.json"):
            with suppress(OSError, ValueError, psutil.Error):
                if session_id.encode() not in entry.read_bytes():  # this is asked at every turn
                    continue
                process = psutil.Process(int(entry.stem))
                if MARK not in process.environ() and session_id in self.open_in(process):
                    return True
        return False

    def open_in(self, process: psutil.Process) -> set[str]:
        """From the file that `claude agents` reads, which a killed CLI leaves behind."""
        entry = command.config_folder(self._env) / "sessions" / f"{process.pid}.json"
        with suppress(OSError, ValueError, LookupError, TypeError, psutil.Error):
            running = json.loads(entry.read_bytes())
            if process.create_time() < running["startedAt"] / 1000 + 2:  # or the id is another's
                return {running["sessionId"]}
        return set()

    def _find(self, directory: Path, session_id: str) -> Path:
        return command.transcript(self._env, directory, session_id) or directory / session_id

    def _newest(self, directory: Path) -> Iterator[PastConversation]:
        name = command.folder_name(directory)
        pattern = name[: command.MAX_FOLDER_CHARS] + "*" * (len(name) > command.MAX_FOLDER_CHARS)
        found = (command.config_folder(self._env) / "projects").glob(f"{pattern}/*.jsonl")
        for updated, path in sorted(((p.stat().st_mtime, p) for p in found), reverse=True):
            first = next((r for r in records_between(path, 0, END_BYTES) if "cwd" in r), {})
            # Names in other scripts differ in nothing but their length, and so share a folder.
            is_here = "cwd" in first and Path(first["cwd"]).resolve() == directory
            if is_here and not first.get("isSidechain"):
                by_agend = first.get("entrypoint") == command.ENTRYPOINT
                yield PastConversation(path.stem, _title(path), updated, path, by_agend)


def _title(path: Path) -> str:
    size = path.stat().st_size
    last = {r.get("type"): r for r in records_between(path, size - END_BYTES, size)}
    titles = [str(last[kind].get(key) or "") for kind, key in TITLES.items() if kind in last]
    return next(filter(None, reversed(titles)), "") or _first_prompt(path)


def _first_prompt(path: Path) -> str:
    tailer = Tailer(path)
    while tailer.position.offset < END_BYTES and (events := tailer.read()):
        for event in events:
            if isinstance(event, UserMessage):
                return event.text
    return ""


def _copy(source: Path, before: float) -> Path:
    session_id = str(uuid.uuid4())
    target, partial = (source.with_name(session_id + end) for end in (".jsonl", ".partial"))
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            for record in records_between(source, 0, source.stat().st_size):
                if "uuid" in record and _time_of(record) >= before:
                    break
                if "uuid" in record or record.get("type") in COPIED:
                    line = json.dumps(record | {"sessionId": session_id}, separators=(",", ":"))
                    print(line, file=file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


def _time_of(record: Json) -> float:
    with suppress(KeyError, TypeError, ValueError):
        return datetime.fromisoformat(record["timestamp"]).timestamp() + 0.001  # it is rounded down
    return 0
