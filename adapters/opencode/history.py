"""OpenCode's sessions, as its HTTP server gives them. See `adapters.history.History`."""

import asyncio
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

import psutil

from adapters.acp import prompts
from adapters.acp.process import MARK
from adapters.acp.shapes import number_at, objects_at, text_at
from adapters.environment import user_home
from adapters.events import AssistantText, Event, UserMessage
from adapters.exchanges import last_exchange_of
from adapters.history import Exchange, PastConversation
from adapters.opencode.server import OpencodeServer
from adapters.session import Json

MESSAGE_COUNTS = (20, 400, 100_000)  # how far back to read, at each try
_NO_TITLE = re.compile(r"^New session - \S+| \(fork #\d+\)$")


class OpencodeHistory:
    can_fork = True

    def __init__(
        self,
        env: Mapping[str, str],
        serve: Callable[[Path], AbstractAsyncContextManager[OpencodeServer]],
    ) -> None:
        usual = user_home(env) / ".local" / "share"
        self._data = Path(env.get("XDG_DATA_HOME") or usual, "opencode")
        self._serve = serve

    async def recent(self, directory: Path, limit: int) -> list[PastConversation]:
        if not (self._data.exists() and directory.is_dir()):  # so it is not started for nothing
            return []
        found = []
        async with self._serve(directory) as server:
            for session in objects_at(await server.get("/session", roots="true", limit=limit)):
                if Path(text_at(session, "directory")).resolve() != directory.resolve():
                    continue
                key, title = text_at(session, "id"), _NO_TITLE.sub("", text_at(session, "title"))
                title = title or (await _last_exchange(server, key)).prompt
                found.append(PastConversation(key, title, _seconds(session, "time", "updated")))
        return found

    async def last_exchange(self, directory: Path, session_id: str) -> Exchange:
        async with self._serve(directory) as server:
            return await _last_exchange(server, session_id)

    async def fork(self, directory: Path, session_id: str, before: float) -> PastConversation:
        """Not its own revert, which would also put back files that have changed since."""
        async with self._serve(directory) as server:
            for count in MESSAGE_COUNTS:
                messages = await _latest_messages(server, session_id, count)
                dropped = [m for m in messages if _seconds(m, "info", "time", "created") >= before]
                if len(dropped) < count:
                    break
            point = {"messageID": text_at(dropped[0], "info", "id")} if dropped else {}
            forked = await server.post(f"/session/{session_id}/fork", point, timeout=None)
        return PastConversation(text_at(forked, "id"))

    async def is_open_elsewhere(self, directory: Path, session_id: str) -> bool | None:
        """Nothing marks an open session, so any OpenCode that runs here may have it."""
        commands = await asyncio.to_thread(list, _others_in(directory.resolve()))
        return (any(session_id in command for command in commands) or None) if commands else False

    def open_in(self, process: psutil.Process) -> set[str]:
        return set()


async def _latest_messages(server: OpencodeServer, session_id: str, count: int) -> list[Json]:
    return objects_at(await server.get(f"/session/{session_id}/message", limit=count))


async def _last_exchange(server: OpencodeServer, session_id: str) -> Exchange:
    for count in MESSAGE_COUNTS:
        messages = await _latest_messages(server, session_id, count)
        exchange = last_exchange_of(event for message in messages for event in _said(message))
        if exchange.prompt or len(messages) < count:
            break
    return exchange


def _said(message: Json) -> Iterator[Event]:
    parts = objects_at(message, "parts")
    own = (part for part in parts if part.get("type") == "text" and not part.get("synthetic"))
    if text := prompts.unwrap("\n".join(text_at(part, "text") for part in own)):
        is_prompt = text_at(message, "info", "role") == "user"
        yield UserMessage(text) if is_prompt else AssistantText(text)


def _seconds(value: Json, *keys: str) -> float:
    """The end of that millisecond."""
    return ((number_at(value, *keys) or 0) + 1) / 1000


def _others_in(directory: Path) -> Iterator[str]:
    """The command line of each OpenCode that works in the directory, or serves every one."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "opencode" not in process.name().lower() or MARK in process.environ():
                continue
            words, here = process.cmdline(), Path(process.cwd())
            places = (here, *((here / word).resolve() for word in words[1:2]))
            if directory in places or {"serve", "web"}.intersection(words[1:2]):
                yield " ".join(words)
