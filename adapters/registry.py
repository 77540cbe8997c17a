"""The backends by name. Each is imported on first use: the SDKs cost 50 MB and over a second."""

import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

from adapters.session import Backend, Launch


@dataclass(frozen=True, slots=True)
class BackendEntry:
    title: str
    factory: str
    program: str
    login: str  # a shell command
    bundled_in: str | None = None  # a Python package that ships the program
    reports_cost: bool = False
    enforces_guards: bool = True
    # Of the commands that most CLIs have only in a terminal, those that this one runs from chat.
    chat_commands: tuple[str, ...] = ()
    terminal_only: str = ""  # how its answer to any other such command ends


BACKENDS = {
    "claude-code": BackendEntry(
        "Claude Code",
        "adapters.claude.backend:ClaudeBackend",
        "claude",
        "claude auth login",
        bundled_in="claude_agent_sdk",
        reports_cost=True,
        chat_commands=("agents", "config", "cost", "doctor", "mcp", "rename", "settings"),
        terminal_only="isn't available in this environment.",
    ),
    "codex": BackendEntry(
        "Codex",
        "adapters.codex.backend:CodexBackend",
        "codex",
        "codex login",
        bundled_in="codex_cli_bin",
    ),
    "kiro-cli": BackendEntry(
        "Kiro",
        "adapters.kiro.backend:KiroBackend",
        "kiro-cli",
        "kiro-cli login --use-device-flow",
        enforces_guards=False,
        chat_commands=("mcp", "tools"),
    ),
    "opencode": BackendEntry(
        "OpenCode", "adapters.opencode.backend:OpencodeBackend", "opencode", "opencode auth login"
    ),
}
DEFAULT_BACKEND = "claude-code"


def is_installed(name: str, launch: Launch) -> bool:
    """A quick look that imports nothing. `Backend.probe` tells whether it works."""
    entry = BACKENDS[name]
    program = launch.command[0] if launch.command else entry.program
    if shutil.which(Path(program).expanduser(), path=launch.env.get("PATH")):
        return True
    return bool(not launch.command and entry.bundled_in and find_spec(entry.bundled_in))


def enforces_guards(name: str) -> bool:
    """Whether the gate is asked about every call. If not, it gets only those that the CLI asks
    permission for, and `Session.gate_problem` stays empty."""
    return BACKENDS[name].enforces_guards


def load_backend(name: str, launch: Launch) -> Backend:
    backend: Backend = resolve_name(BACKENDS[name].factory)(launch)
    return backend
