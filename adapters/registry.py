"""The backends by name. Each is imported on first use, so a fleet pays only for its own."""

import shlex
import shutil
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from pkgutil import resolve_name

from adapters.profiles import ProfileSupport
from adapters.session import Backend, Launch
from adapters.transport import programs


@dataclass(frozen=True, slots=True)
class BackendEntry:
    title: str
    factory: str
    program: str
    login: str  # a shell command; empty when it is not known
    bundled_in: str | None = None  # a Python package that ships the program
    finder: str = ""  # the function that finds the program, there too
    profiles: ProfileSupport | None = None
    options: tuple[str, ...] = ()  # its own keys under `backend_options`
    reports_cost: bool = False
    enforces_guards: bool = True
    # Of the commands that most CLIs have only in a terminal, those that this one runs from chat.
    chat_commands: tuple[str, ...] = ()
    terminal_only: str = ""  # how its answer to any other such command ends


class _Registry(dict[str, BackendEntry]):
    """It lists those that are built in. Any other name is an ACP program from fleet.yaml."""

    def __missing__(self, name: str) -> BackendEntry:
        factory = "adapters.generic.backend:GenericBackend"
        return BackendEntry(name, factory, program="", login="", enforces_guards=False)


_CLAUDE_PROFILES = ProfileSupport(
    ("CLAUDE_CONFIG_DIR", "ANTHROPIC_CONFIG_DIR"),  # the second may hold a Console login
    r"ANTHROPIC_(\w*(API_KEY|AUTH_TOKEN)|CUSTOM_HEADERS|PROFILE|UNIX_SOCKET|ORGANIZATION_ID"
    r"|WORKSPACE_ID|(FEDERATION|IDENTITY)_\w+)|CLAUDE_SECURESTORAGE_CONFIG_DIR"
    r"|CLAUDE_CODE_((OAUTH|API_KEY|HOST_CREDS)_\w+"
    r"|USE_(BEDROCK|VERTEX|FOUNDRY|GATEWAY|MANTLE|ANTHROPIC_\w+))",
    (".credentials.json", ".claude.json", "backups", "credentials", "settings.json"),
)
_CODEX_PROFILES = ProfileSupport(
    ("CODEX_HOME",),
    r"CODEX_(API_KEY|ACCESS_TOKEN|SQLITE_HOME)"
    r"|OPENAI_(API_KEY|ORGANIZATION|PROJECT|(FEDERATION|IDENTITY)_\w+)",
    ("auth.json", ".credentials.json", "config.toml"),
)
_KIRO_PROFILES = ProfileSupport(("XDG_DATA_HOME",), r"KIRO_API_KEY", ("kiro-cli",))
_OPENCODE_PROFILES = ProfileSupport(
    ("XDG_DATA_HOME",),
    # It takes a key for any of a hundred providers.
    r"\w+_API_KEY|ANTHROPIC_AUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK|OPENCODE_(AUTH_CONTENT|DB)",
    ("opencode",),
)

_BUILT_IN = {
    "claude-code": BackendEntry(
        "Claude Code",
        "adapters.claude.backend:ClaudeBackend",
        "claude",
        "claude auth login",
        bundled_in="claude_agent_sdk",
        finder="adapters.claude.command:program",
        profiles=_CLAUDE_PROFILES,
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
        finder="adapters.codex.pool:find_program",
        profiles=_CODEX_PROFILES,
        options=("provider",),
    ),
    "kiro-cli": BackendEntry(
        "Kiro",
        "adapters.kiro.backend:KiroBackend",
        "kiro-cli",
        "kiro-cli login --use-device-flow",
        # On macOS its data is under ~/Library, which no variable moves.
        profiles=_KIRO_PROFILES if sys.platform == "linux" else None,
        options=("engine",),
        enforces_guards=False,
        chat_commands=("mcp", "tools"),
    ),
    "opencode": BackendEntry(
        "OpenCode",
        "adapters.opencode.backend:OpencodeBackend",
        "opencode",
        "opencode auth login",
        profiles=_OPENCODE_PROFILES,
    ),
    "gemini-cli": BackendEntry(
        "Gemini CLI",
        "adapters.gemini.backend:GeminiBackend",
        "gemini",
        "gemini",  # it has no command for that, and asks at its first start
        enforces_guards=False,
    ),
}
BACKENDS = _Registry(_BUILT_IN)
DEFAULT_BACKEND = "claude-code"
ACP_ARGUMENTS = ("acp", "--acp", "--experimental-acp")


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


def login_command(name: str, launch: Launch) -> list[str]:
    """For a backend whose `login` is known. Raises `BackendError` if it is not installed."""
    entry = BACKENDS[name]
    if entry.finder:
        found: list[str] = resolve_name(entry.finder)(launch)
    else:
        found = programs.find(launch, entry.program, install="")
    program = takewhile(lambda word: word not in ACP_ARGUMENTS, found)
    return [*program, *shlex.split(entry.login)[1:]]


def load_backend(name: str, launch: Launch) -> Backend:
    backend: Backend = resolve_name(BACKENDS[name].factory)(launch)
    return backend
