"""Marks the person's MCP servers, which Codex starts with next to no environment."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from adapters.session import Json
from adapters.transport.processes import FLEET_MARK

MARK = "AGEND_CODEX_MCP"  # not the commands' mark, or a cancel would end the servers too


def marks(thread: Json, own: Json, mark: str, env: Mapping[str, str]) -> Json:
    """Configuration to add to `thread`'s. Codex merges it with each server's own `env`."""
    variables = {MARK: mark} | ({FLEET_MARK: env[FLEET_MARK]} if FLEET_MARK in env else {})
    local = [name for name, server in (own.get("mcp_servers") or {}).items() if "command" in server]
    servers = {name: {"env": variables} for name in local}
    if thread["config"]["projects"][thread["cwd"]]["trust_level"] == "trusted":
        servers |= _project_servers(Path(thread["cwd"]), variables)
    return {"mcp_servers": servers} if servers else {}


def _project_servers(directory: Path, variables: Json) -> Json:
    """Whole, since Codex reloads without a project that only the thread trusts."""
    try:
        config = tomllib.loads((directory / ".codex" / "config.toml").read_text())
        return {
            name: server | {"env": server.get("env", {}) | variables}
            for name, server in config["mcp_servers"].items()
            if "command" in server
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}  # Codex reports a broken file
