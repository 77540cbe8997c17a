"""An ACP program's conversations, as far as the protocol tells. See `adapters.history.History`."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

import psutil

from adapters.acp import prompts
from adapters.acp.process import AgentProcess
from adapters.acp.shapes import at, objects_at, text_at
from adapters.events import AssistantText, Cause, Event, Failure, UserMessage
from adapters.exchanges import last_exchange_of
from adapters.failures import file_errors
from adapters.generic.records import SessionRecords
from adapters.history import Exchange, PastConversation
from adapters.session import BackendError, Json

Connect = Callable[[Path], AbstractAsyncContextManager[tuple[AgentProcess, Json]]]


class GenericHistory:
    can_fork = False  # ACP cannot leave the latest turns out of a copy

    def __init__(self, records: SessionRecords, connect: Connect, *, may_list: bool) -> None:
        self._records = records
        self._connect = connect
        self._may_list = may_list

    async def recent(self, directory: Path, limit: int) -> list[PastConversation]:
        with file_errors():
            own = await asyncio.to_thread(list, self._records.read(directory))
        found = {past.id: past for past in await self._listed(directory)}
        for past in own:  # the program's title for it may be AgEnD's instructions
            found[past.id] = replace(
                past, updated=max(past.updated, found.get(past.id, past).updated)
            )
        return sorted(found.values(), key=lambda past: -past.updated)[:limit]

    async def last_exchange(self, directory: Path, session_id: str) -> Exchange:
        """From what a load replays."""
        replayed: list[Json] = []
        async with self._connect(directory) as (process, greeting):
            if not at(greeting, "agentCapabilities", "loadSession"):
                return Exchange()
            process.on_notification = lambda _, params: replayed.append(params)
            params = {"sessionId": session_id, "cwd": str(directory), "mcpServers": []}
            await process.request("session/load", **params)
        return last_exchange_of(_messages(replayed))

    async def fork(self, directory: Path, session_id: str, before: float) -> PastConversation:
        raise BackendError(Failure(Cause.OPEN_ELSEWHERE))

    async def is_open_elsewhere(self, directory: Path, session_id: str) -> bool:
        """Nothing tells. A doubt would stop the agent for good, as no copy can be made."""
        return False

    def open_in(self, process: psutil.Process) -> set[str]:
        return set()

    async def _listed(self, directory: Path) -> list[PastConversation]:
        if not (self._may_list and directory.is_dir()):
            return []
        async with self._connect(directory) as (process, greeting):
            if at(greeting, "agentCapabilities", "sessionCapabilities", "list") is None:
                self._may_list = False
                return []
            listed = await process.request("session/list", cwd=str(directory))
        return [
            PastConversation(text_at(one, "sessionId"), text_at(one, "title"), _updated(one))
            for one in objects_at(listed, "sessions")
            if Path(text_at(one, "cwd")).resolve() == directory.resolve()
        ]


def _updated(session: Json) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(text_at(session, "updatedAt")).timestamp()
    return 0


def _messages(notifications: list[Json]) -> Iterator[Event]:
    for kind, run in groupby(notifications, lambda one: text_at(one, "update", "sessionUpdate")):
        text = "".join(text_at(one, "update", "content", "text") for one in run)
        if kind == "user_message_chunk":
            yield UserMessage(prompts.after_context(text))
        elif kind == "agent_message_chunk":
            yield AssistantText(text)
