"""Codex's threads, as its server lists them. See `adapters.history.History`."""

import fcntl
import uuid
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

import psutil

from adapters.codex import items, settings
from adapters.codex.pool import Lease
from adapters.codex.server import CLIENT, AppServer
from adapters.environment import user_home
from adapters.history import Exchange, PastConversation
from adapters.session import Json

LOCKS = "thread-writer-locks"
SOURCES = ("cli", "vscode", "exec", "appServer")  # all but sub-agents
TURNS_SEARCHED = 50  # from the end, for the one to fork before


class CodexHistory:
    can_fork = True

    def __init__(
        self,
        env: Mapping[str, str],
        lease: Callable[[], AbstractAsyncContextManager[Lease]],
        is_loaded: Callable[[str], bool],
    ) -> None:
        self._home = Path(env.get("CODEX_HOME") or user_home(env) / ".codex")
        self._lease = lease
        self._is_loaded = is_loaded

    async def recent(self, directory: Path, limit: int) -> list[PastConversation]:
        if not (self._home / "sessions").exists():  # so it is not started for nothing
            return []
        async with self._lease() as lease:
            listed = await lease.server.call(
                "thread/list",
                cwd=list({str(directory), str(directory.resolve())}),
                limit=limit,
                sortKey="updated_at",
                modelProviders=[],
                sourceKinds=SOURCES,
            )
        return [_described(thread) for thread in listed["data"]]

    async def last_exchange(self, directory: Path, session_id: str) -> Exchange:
        async with self._lease() as lease:
            turns = await _latest_turns(lease.server, session_id, view="summary", limit=5)
        for turn in turns:  # one that only compacted has no prompt
            said = {item["type"]: item for item in turn["items"]}
            if prompt := items.text_of(said.get("userMessage", {}).get("content")):
                return Exchange(prompt, said.get("agentMessage", {}).get("text", ""))
        return Exchange()

    async def fork(self, directory: Path, session_id: str, before: float) -> PastConversation:
        async with self._lease() as lease:
            server = lease.server
            turns = await _latest_turns(server, session_id, view="notLoaded", limit=TURNS_SEARCHED)
            dropped = [turn["id"] for turn in turns if _time_of(turn) >= before]
            forked = await server.call(
                "thread/fork",
                threadId=session_id,
                beforeTurnId=dropped[-1] if dropped else None,
                **settings.fork(directory, lease.config),
            )
            await server.unload(forked["thread"]["id"])
        return _described(forked["thread"])

    async def is_open_elsewhere(self, directory: Path, session_id: str) -> bool:
        if self._is_loaded(session_id):
            return False
        try:
            with (self._home / LOCKS / f"{session_id}.lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def open_in(self, process: psutil.Process) -> set[str]:
        with suppress(psutil.Error):
            paths = (Path(file.path) for file in process.open_files())
            return {path.stem for path in paths if path.parent.name == LOCKS}
        return set()


async def _latest_turns(server: AppServer, thread_id: str, *, view: str, limit: int) -> list[Json]:
    listed = await server.call("thread/turns/list", threadId=thread_id, itemsView=view, limit=limit)
    return list(listed["data"])


def _described(thread: Json) -> PastConversation:
    path = Path(thread["path"]) if thread.get("path") else None
    title = thread.get("name") or thread.get("preview") or ""
    by_agend = thread.get("originator") == CLIENT["name"]
    return PastConversation(thread["id"], title, thread["updatedAt"], path, by_agend)


def _time_of(turn: Json) -> float:
    """A turn's id is a UUID that begins with its millisecond; `startedAt` has only the second."""
    with suppress(ValueError):
        if (turn_id := uuid.UUID(turn["id"])).version == 7:
            return ((turn_id.int >> 80) + 1) / 1000
    return float(turn.get("startedAt") or 0)
