"""Getting new instructions and tools to a thread that already exists.

Codex fixes a thread's dynamic tools for good, and shows changed developer instructions only after
its next compaction. So the instructions carry a version, which the rollout records, and are said
again when that is stale; tools added since are described in them, and called through a relay.

Deferred tools use the relay too. Codex's own `deferLoading` would put them in a namespace, under
other names.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from adapters.codex.items import RELAY_TOOL
from adapters.session import HostTool, Json, ToolReply
from adapters.transport.mcp import SERVER

SCAN_BYTES = 4 * 2**20  # of each end of a rollout, however long it is
VERSION = re.compile(rb"<agend_instructions version=(\w+)>")
COMPACTION = b'"type":"compacted"'
REPLACES = "These instructions replace every earlier <agend_instructions> block."
DESCRIBE_TOOL = "describe_tool"
ADDED = f"Added tools, to call through {RELAY_TOOL}:"
DEFERRED = f"More added tools, to call through {RELAY_TOOL}: "
LOOK_UP = f'To learn what one does and takes, call {DESCRIBE_TOOL} that way, with {{"name": TOOL}}.'
OVER_MCP = f"AgEnD's tools, such as `remember`, are those of the MCP server `{SERVER}`."
RELAY = {
    "type": "function",
    "name": RELAY_TOOL,
    "description": "Call a tool that your instructions list as added. Not for any other tool.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "arguments": {"type": "object", "additionalProperties": True},
        },
        "required": ["name", "arguments"],
    },
}


@dataclass(frozen=True, slots=True)
class ThreadInstructions:
    """What a thread's model has been given so far."""

    tools: tuple[Json, ...] = ()
    version: str = ""


def declare(tools: Iterable[HostTool]) -> list[Json]:
    """The dynamic tools of a new thread."""
    return [*(_declaration(tool) for tool in tools if not tool.deferred), RELAY]


async def call(tools: Iterable[HostTool], name: str, arguments: Json) -> ToolReply:
    wanted = arguments.get("name") if name == DESCRIBE_TOOL else name
    tool = next((tool for tool in tools if tool.name == wanted), None)
    if tool is None:
        return ToolReply(f"{wanted} is not available to this agent.", ok=False)
    return ToolReply(_describe(tool)) if name == DESCRIBE_TOOL else await tool.call(arguments)


def compose(text: str, tools: Sequence[HostTool], original_tools: Sequence[Json]) -> str:
    parts = [text]
    added = [tool for tool in tools if _declaration(tool) not in original_tools]
    if described := [_describe(tool) for tool in added if not tool.deferred]:
        parts += [ADDED, *described]
    if named := [tool.name for tool in added if tool.deferred]:
        parts.append(f"{DEFERRED}{', '.join(named)}.\n{LOOK_UP}")
    names = {RELAY_TOOL, *(tool.name for tool in tools)}
    if removed := [tool["name"] for tool in original_tools if tool["name"] not in names]:
        parts.append(f"These tools are no longer available: {', '.join(removed)}.")
    body = "\n\n".join(filter(None, parts))
    version = hashlib.sha256(body.encode(errors="replace")).hexdigest()[:12]
    return f"<agend_instructions version={version}>\n{body}\n</agend_instructions>"


def is_stale(instructed: ThreadInstructions, instructions: str) -> bool:
    return instructed.version != _last_version(instructions.partition("\n")[0].encode())


def read_instructions(rollout: Path) -> ThreadInstructions:
    """Nothing, when the file cannot be read: everything is then said again."""
    if not rollout.is_file():
        return ThreadInstructions()
    try:
        with rollout.open("rb") as file:
            tools = json.loads(file.readline(SCAN_BYTES))["payload"].get("dynamic_tools") or ()
            file.seek(max(0, file.seek(0, os.SEEK_END) - SCAN_BYTES))
            # A compaction in Codex's own terminal interface drops the instructions for good.
            remembered = file.read().rpartition(COMPACTION)[2]
            return ThreadInstructions(tuple(tools), _last_version(remembered))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return ThreadInstructions()


def developer_message(text: str) -> Json:
    content = [{"type": "input_text", "text": text}]
    return {"type": "message", "role": "developer", "content": content}


def _declaration(tool: HostTool) -> Json:
    described = {"description": tool.description, "inputSchema": tool.schema}
    return {"type": "function", "name": tool.name, **described}


def _describe(tool: HostTool) -> str:
    return json.dumps(_declaration(tool), ensure_ascii=False)


def _last_version(data: bytes) -> str:
    versions: list[bytes] = VERSION.findall(data)
    return versions[-1].decode() if versions else ""
