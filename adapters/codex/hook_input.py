"""Reads the call that Codex describes to its hook."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from adapters.codex import items
from adapters.session import Json, SessionSpec, ToolCall
from adapters.tools.shell import commands_in
from adapters.transport.mcp import SERVER

PATCH_PROGRAMS = ("apply_patch", "applypatch")
# Codex takes an indented heading too.
_PATCHED_FILE = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
# A sub-agent's calls are judged one by one. Their tools come with a namespace, or without.
_READ_ONLY = re.compile(
    r"view_image|update_plan|request_user_input\w*|tool_search|(?:list|read)_mcp_resource\w*"
    r"|(?:collaboration|multi_agent_v\d)?\.?"
    r"(?:(?:spawn|wait|resume|interrupt|close|list)_agents?|send_input|send_message|followup_task)"
)


@dataclass(frozen=True, eq=False, slots=True)
class PendingCall:
    thread_id: str  # a sub-agent's own
    call: ToolCall
    item: Json  # as Codex would have reported it, had it run


def read(asked: Json, spec: SessionSpec) -> PendingCall:
    name, given, directory = asked["tool_name"], asked["tool_input"], Path(asked["cwd"])
    item: Json
    if name == "Bash":
        command = given["command"]
        call = ToolCall("exec_command", command, tuple(_patched_by_shell(command, directory)))
        item = {"type": "commandExecution", "command": command, "cwd": str(directory)}
    elif name == "apply_patch":
        call = ToolCall(name, writes=_patched(given["command"], directory), arguments=given)
        item = {"type": "fileChange", "changes": [{"path": str(path)} for path in call.writes]}
    else:
        item = {"type": "dynamicToolCall", "tool": name, "arguments": given}
        is_host = name == items.RELAY_TOOL or any(tool.name == name for tool in spec.tools)
        tool, arguments = items.host_call(item)
        read_only = _READ_ONLY.fullmatch(name) is not None
        name = f"mcp__{SERVER}__{tool}" if is_host else name
        call = ToolCall(name, arguments=arguments, read_only=read_only)
    thread_id = asked.get("agent_id") or asked["session_id"]
    return PendingCall(thread_id, call, {"id": asked["tool_use_id"], **item})


def _patched(patch: str, directory: Path) -> tuple[Path, ...]:
    paths = (directory / name.strip() for name in _PATCHED_FILE.findall(patch))
    return tuple(dict.fromkeys(Path(os.path.normpath(path)) for path in paths))


def _patched_by_shell(script: str, directory: Path) -> Iterator[Path]:
    """Models that lack the patch tool, and some that have it, run it as a command."""
    if not _PATCHED_FILE.search(script):
        return
    for command in commands_in(script):
        if command.program == "cd" and command.arguments:
            directory /= Path(command.arguments[-1]).expanduser()
        elif command.program in PATCH_PROGRAMS:
            yield from _patched(script, directory)
