"""Lent skills as a plugin, which unlike an added directory is neither writable nor mentioned."""

import asyncio
import os
from collections.abc import Mapping

import structlog

from adapters.claude.wire import Wire
from adapters.session import Json, LentSkills
from adapters.skills import own_folders
from adapters.transport.peer import RpcError

log = structlog.get_logger()

CALLBACK = "skill"
PREFIX = "agend:"  # a plugin with no manifest has the name of its folder
RELOAD_SECONDS = 10.0


def found_folders(env: Mapping[str, str]) -> frozenset[str]:
    return own_folders(".claude", env, moved_by="CLAUDE_CONFIG_DIR")


def flags(lent: LentSkills | None) -> list[str]:
    return [f"--plugin-dir={lent.root}"] if lent else []


def with_hook(hooks: Json) -> Json:
    hook = {"matcher": "Skill", "hookCallbackIds": [CALLBACK]}
    return hooks | {"PreToolUse": [*hooks.get("PreToolUse", ()), hook]}


class ClaudeSkills:
    def __init__(self, lent: LentSkills | None, env: Mapping[str, str]) -> None:
        self._lent = lent
        self._found = found_folders(env)  # left to the CLI, with all that their front matter does
        self._loaded = ""

    async def before_start(self) -> None:
        self._loaded = await self._refresh()

    async def before_turn(self, wire: Wire) -> None:
        """Never fails the turn: the model has each skill's path too, and the next turn retries."""
        if (version := await self._refresh()) == self._loaded:
            return
        try:
            async with asyncio.timeout(RELOAD_SECONDS):
                await wire.request("reload_skills")
            self._loaded = version
        except (RpcError, TimeoutError) as error:
            log.warning("Claude Code did not reload its skills", reason=repr(error))

    def on_hook(self, request: Json) -> Json:
        """The CLI would give a plain name to any namesake before a plugin's skill."""
        arguments, lent = request["input"]["tool_input"], self._lent
        name = str(arguments.get("skill", "")).removeprefix("/")
        if not (lent and os.path.isfile(f"{lent.skills}/{name}/SKILL.md")):  # noqa: PTH113
            return {}
        updated = arguments | {"skill": PREFIX + name}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated}}

    async def _refresh(self) -> str:
        return await self._lent.refresh(self._found) if self._lent else ""
