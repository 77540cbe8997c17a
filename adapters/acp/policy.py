"""Which tool calls go ahead without asking the person. There is no sandbox, so commands ask."""

import os
from pathlib import Path

from adapters.acp.shapes import text_at
from adapters.acp.tools import NEVER_ASK, UNNAMED_SEARCH, AcpToolCall
from adapters.events import Category
from adapters.session import Permissions, SessionSpec
from adapters.transport.mcp import SERVER

# Editing these would let an agent run code or widen its own permissions.
_CONFIGURATION = {".git", ".gemini", ".kiro", ".opencode", "opencode.json", "opencode.jsonc"}
_HOST_TOOL_PREFIXES = (f"@{SERVER}/", f"Running: @{SERVER}/", f"{SERVER}_")


def allows(call: AcpToolCall, spec: SessionSpec) -> bool:
    if spec.access.level is Permissions.FULL:
        return True
    match call.category:
        case Category.READ:
            return _all_within(call.paths, spec, writing=False)
        case Category.SEARCH:
            paths = call.paths or (() if call.name == UNNAMED_SEARCH else (".",))
            return not _pattern_escapes(call) and _all_within(paths, spec, writing=False)
        case Category.EDIT:
            return _all_within(call.paths, spec, writing=True)
        case Category.OTHER:
            return _is_host_tool(call, spec) or (not call.server and call.name in NEVER_ASK)
        case _:  # a sub-agent's own calls are judged one by one
            return call.category in (Category.SUBAGENT, Category.SKILL)


def real_path(path: str | Path, directory: Path) -> Path:
    return Path(os.path.realpath(directory / path))


def _is_host_tool(call: AcpToolCall, spec: SessionSpec) -> bool:
    if call.server:
        return call.server == SERVER and bool(spec.tools)
    return any(
        call.name == prefix + tool.name for prefix in _HOST_TOOL_PREFIXES for tool in spec.tools
    )


def _pattern_escapes(call: AcpToolCall) -> bool:
    pattern = text_at(call.arguments, "pattern" if call.name == "glob" else "include")
    return not call.has_arguments or pattern.startswith(("/", "~")) or ".." in pattern


def _all_within(paths: tuple[str, ...], spec: SessionSpec, *, writing: bool) -> bool:
    access = spec.access
    rules = [  # of two rules for one path, the later wins
        (spec.directory, not writing or access.level is Permissions.WORKSPACE),
        *((path, True) for path in access.writable),
        *((path, not writing) for path in access.read_only),
        *((path, False) for path in access.secret),
    ]
    zones = {real_path(path, spec.directory): free for path, free in rules}
    # An agent may expand `~`, and may drop `..` before or after it follows links.
    if not paths or any(path.startswith("~") or "\0" in path for path in paths):
        return False
    spellings = {spelling for path in paths for spelling in (path, os.path.normpath(path))}
    return all(_is_free(real_path(path, spec.directory), zones, writing) for path in spellings)


def _is_free(path: Path, zones: dict[Path, bool], writing: bool) -> bool:
    """The nearest zone around a path decides, unless the path is a folder with a closed one."""
    zone = next((folder for folder in (path, *path.parents) if folder in zones), None)
    if zone is None or not zones[zone]:
        return False
    if writing and _CONFIGURATION.intersection(map(str.lower, path.relative_to(zone).parts)):
        return False
    return all(free for inner, free in zones.items() if inner.is_relative_to(path))
