"""A thread's MCP servers: marks the person's, which get next to no environment, and names tools."""

import contextlib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from adapters.codex.server import AppServer
from adapters.session import Json
from adapters.transport.mcp import SERVER
from adapters.transport.peer import RpcError
from adapters.transport.processes import FLEET_MARK

HOST_TOOL_SECONDS = 600  # `reply` may have large files to search for secrets
MARK = "AGEND_CODEX_MCP"  # not the commands' mark, or a cancel would end the servers too


def marks(thread: Json, own: Json, mark: str, env: Mapping[str, str]) -> Json:
    """Configuration to add to `thread`'s. Codex merges it with each server's own `env`."""
    variables = {MARK: mark} | ({FLEET_MARK: env[FLEET_MARK]} if FLEET_MARK in env else {})
    local = [name for name, server in (own.get("mcp_servers") or {}).items() if "command" in server]
    servers = {name: {"env": variables} for name in local}
    if thread["config"]["projects"][thread["cwd"]]["trust_level"] == "trusted":
        servers |= _project_servers(Path(thread["cwd"]), variables)
    return {"mcp_servers": servers} if servers else {}


def host_server(url: str, headers: Mapping[str, str]) -> Json:
    """AgEnD's own tools, which need no approval."""
    options = {"default_tools_approval_mode": "approve", "tool_timeout_sec": HOST_TOOL_SECONDS}
    return {SERVER: {"url": url, "http_headers": dict(headers), "required": True, **options}}


def server_names(own: Json, directory: Path) -> set[str]:
    return {*(own.get("mcp_servers") or ()), *_declared(directory)}


async def tool_name(server: AppServer, thread_id: str, servers: Iterable[str], name: str) -> str:
    """`mcp__prod-db__run-query`, as it is elsewhere, for Codex's `mcp__prod_db__run_query`."""
    for each in servers:
        if name.startswith(_as_identifier(f"mcp__{each}__")):
            tools: Iterable[str] = ()
            with contextlib.suppress(RpcError, LookupError):
                # Without `serverName`, this would start every server a second time.
                wanted = {"serverName": each, "detail": "toolsAndAuthOnly"}
                status = await server.call("mcpServerStatus/list", threadId=thread_id, **wanted)
                tools = status["data"][0]["tools"]
            unlisted = name[len(f"mcp__{each}__") :]
            tool = next((tool for tool in tools if _as_identifier(tool) == unlisted), unlisted)
            return re.sub(r"[^\w-]", "_", f"mcp__{each}__{tool}", flags=re.ASCII)
    return name


def _as_identifier(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _project_servers(directory: Path, variables: Json) -> Json:
    """Whole, since Codex reloads without a project that only the thread trusts."""
    try:
        return {
            name: server | {"env": server.get("env", {}) | variables}
            for name, server in _declared(directory).items()
            if "command" in server
        }
    except (TypeError, AttributeError):
        return {}  # Codex reports a broken file


def _declared(directory: Path) -> Json:
    try:
        return dict(
            tomllib.loads((directory / ".codex" / "config.toml").read_text())["mcp_servers"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        return {}
