"""Permission levels as the CLI's settings."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from adapters import caches
from adapters.session import Access, Json, Permissions
from adapters.transport.mcp import SERVER

ENV_FILE = "CLAUDE_ENV_FILE"
ACCEPT_EDITS = "acceptEdits"


def permission_mode(access: Access) -> str:
    return "default" if access.level is Permissions.ASK else ACCEPT_EDITS


def settings(access: Access) -> Json:
    """Laid over the person's own settings, for one process."""
    allow = [f"mcp__{SERVER}"]
    if access.level is Permissions.FULL:  # whatever the CLI still asks is granted by `Approvals`
        return {"permissions": {"allow": allow}}
    allow += _rules("Read", access.read_only + access.writable + access.lent_skills)
    allow += _rules("Edit", access.writable)
    # A denial would cover a writable folder inside. So the CLI asks, and `Approvals` sorts it out.
    around = {path for path in access.read_only if _holds(path, access.writable)}
    closed = {*access.secret, *access.read_only} - around
    deny = _rules("Read", access.secret) + _rules("Edit", closed)
    rules = {"allow": allow, "ask": _rules("Edit", around), "deny": deny}
    return {"permissions": rules, "sandbox": _sandbox(access)}


def may_write_unasked(access: Access, tool: str, arguments: Json) -> bool:
    path = Path(arguments.get("file_path", "") if tool in ("Edit", "Write") else "")
    is_plain = path.is_absolute() and ".." not in path.parts and "\0" not in str(path)
    return is_plain and any(_holds(folder, [path]) for folder in access.writable)


def redirect_caches(access: Access, env: Mapping[str, str], script: Path) -> dict[str, str]:
    """Write `script`, and return the variable that has it run before each command.

    In the CLI's own environment, the caches would feed its MCP servers, which have no sandbox.
    """
    variables = caches.prepare(access.cache)
    lines = [f"export {name}={shlex.quote(path)}" for name, path in variables.items()]
    if own := env.get(ENV_FILE):
        lines.append(f"[ ! -f {shlex.quote(own)} ] || . {shlex.quote(own)}")
    script.write_text("\n".join(lines))
    return {ENV_FILE: str(script)}


def literal_pattern(path: str) -> str:
    """A gitignore pattern for this path. `?` stays a wildcard, as the CLI cannot escape it."""
    return re.sub(r"[\\*\[\]]", r"\\\g<0>", path)


def rule(tool: str, content: str | None) -> str:
    escaped = re.sub(r"[\\()]", r"\\\g<0>", content or "")
    return f"{tool}({escaped})" if escaped else tool


def _sandbox(access: Access) -> Json:
    if access.level is Permissions.ASK:
        return {"autoAllowBashIfSandboxed": False}
    if not access.sandboxed:
        return {"enabled": False}
    return {
        "enabled": True,
        "autoAllowBashIfSandboxed": True,
        "failIfUnavailable": False,  # every command asks instead
        "filesystem": {
            "denyRead": _spellings(access.secret),
            "denyWrite": _spellings(access.secret + access.read_only),
            "allowWrite": _spellings(filter(None, [*access.writable, access.cache])),
        },
    }


def _holds(folder: Path, paths: Iterable[Path]) -> bool:
    root = os.path.realpath(folder)  # unlike `resolve`, it bears a loop of links
    return any(Path(os.path.realpath(path)).is_relative_to(root) for path in paths)


def _spellings(paths: Iterable[Path]) -> list[str]:
    return sorted({str(form) for path in paths for form in (path.absolute(), path.resolve())})


def _rules(tool: str, paths: Iterable[Path]) -> list[str]:
    """A rule for a folder covers what is in it. `//` roots it in the file system."""
    return [rule(tool, f"/{literal_pattern(path)}") for path in _spellings(paths)]
