"""Running the fleet as a systemd user service or a launchd agent."""

import hashlib
import os
import plistlib
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agend.errors import UserError
from agend.home import Home

RESTART_SECONDS = 5
STOP_SECONDS = 30
COMMAND_TIMEOUT_SECONDS = 60
BOOTSTRAP_RETRY_SECONDS = 1
OPEN_FILES = 10240  # the most that every macOS allows; a launch agent would get 256
_PRIVATE_FOLDERS = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents")

# A service does not get the shell's variables. These say where programs and logins are.
_INHERITED = (
    *("LANG", "LC_ALL", "SHELL", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "KIRO_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
# These SSH agents get a new socket at each login. launchd hands out its current one by itself.
_PASSING_SOCKET = re.compile(r"/agent\.\d+$|/\.ssh/agent/|/vscode-ssh-|/com\.apple\.launchd\.")

_UNIT = """\
[Unit]
Description=AgEnD Hermes fleet
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec={restart}
# AgEnD ends its own CLIs, so only it gets SIGTERM. Whatever is left afterwards is killed.
KillMode=mixed
TimeoutStopSec={stop}
# One command that runs out of memory must not take the fleet with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True, slots=True)
class Program:
    command: tuple[str, ...]
    environment: dict[str, str]


def manager_for(home: Home) -> "Systemd | Launchd":
    """The system's service manager, for one home. The two have the same methods."""
    name = "agend-hermes"
    if home.root != Path("~/.agend").expanduser().resolve():
        name += "-" + hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]
    return Launchd(name, home) if sys.platform == "darwin" else Systemd(f"{name}.service")


def program_for(home: Home, config_path: Path, *, keep_awake: bool = False) -> Program:
    folders = (*os.get_exec_path(), str(Path(sys.executable).parent))
    environment = {
        "AGEND_HOME": str(home.root),
        "PATH": os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders))),
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
    }
    if (socket := os.environ.get("SSH_AUTH_SOCK")) and not _PASSING_SOCKET.search(socket):
        environment["SSH_AUTH_SOCK"] = socket
    command = (sys.executable, "-P", "-m", "agend", "start", "--config", str(config_path))
    caffeinate = shutil.which("caffeinate") if keep_awake else None
    return Program((caffeinate, "-i", *command) if caffeinate else command, environment)


@dataclass(frozen=True, slots=True)
class Systemd:
    unit: str

    @property
    def file(self) -> Path:
        base = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(base, "systemd", "user", self.unit)

    @property
    def advice(self) -> str:
        return (
            f"To look at it: systemctl --user status {self.unit}\n"
            "To keep it running while you are logged out: loginctl enable-linger"
        )

    def definition(self, program: Program) -> str:
        executable, *arguments = map(_unit_word, program.command)
        variables = (_unit_word(f"{name}={value}") for name, value in program.environment.items())
        return _UNIT.format(
            # Only arguments undergo variable expansion.
            command=" ".join([executable, *(word.replace("$", "$$") for word in arguments)]),
            environment="\n".join(f"Environment={variable}" for variable in variables),
            restart=RESTART_SECONDS,
            stop=STOP_SECONDS,
        )

    def warnings(self, paths: Iterable[Path]) -> list[str]:
        """What works in this shell and may not in the service, which needs these paths."""
        if not _PASSING_SOCKET.search(os.environ.get("SSH_AUTH_SOCK", "")):
            return []
        return [
            "This shell's SSH agent ends with the login, so the service does not get it. For git "
            "over SSH, set SSH_AUTH_SOCK in .env to an agent that stays."
        ]

    def enable(self, *, start: bool) -> None:
        """Run `file` at each login from now on and, with `start`, start or restart it now."""
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.unit)
        if start:
            _run("systemctl", "--user", "restart", self.unit)

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.unit)
        self.file.unlink()
        _run("systemctl", "--user", "daemon-reload")


@dataclass(frozen=True, slots=True)
class Launchd:
    label: str
    home: Home

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.label}.plist"

    @property
    def advice(self) -> str:
        return f"To look at it: launchctl print gui/{os.getuid()}/{self.label}"

    def definition(self, program: Program) -> str:
        return plistlib.dumps(
            {
                "Label": self.label,
                "ProgramArguments": program.command,
                "EnvironmentVariables": program.environment,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ThrottleInterval": RESTART_SECONDS,
                "ExitTimeOut": STOP_SECONDS,
                "SoftResourceLimits": {"NumberOfFiles": OPEN_FILES},
                "StandardErrorPath": str(self.home.root / "launchd.log"),
            }
        ).decode()

    def warnings(self, paths: Iterable[Path]) -> list[str]:
        private = [(Path.home() / name).resolve() for name in _PRIVATE_FOLDERS]
        denied = {str(path) for path in paths if any(map(path.resolve().is_relative_to, private))}
        if not denied:
            return []
        return [
            f"macOS keeps services out of {', '.join(sorted(denied))}. Move that elsewhere, or "
            f"give {Path(sys.executable).resolve()} Full Disk Access in System Settings, "
            "Privacy & Security."
        ]

    def enable(self, *, start: bool) -> None:
        if not start:  # the next login loads it
            return
        self._unload()
        bootstrap = ("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.file))
        for _ in range(STOP_SECONDS + RESTART_SECONDS):  # it fails until the old one has gone
            with suppress(UserError):
                _run(*bootstrap)
                return
            time.sleep(BOOTSTRAP_RETRY_SECONDS)
        _run(*bootstrap)

    def remove(self) -> None:
        self._unload()
        self.file.unlink()

    def _unload(self) -> None:
        """launchctl reports a failure when the agent was not loaded, which is no failure here."""
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{self.label}", check=False)


def _unit_word(text: str) -> str:
    for character, escape in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        text = text.replace(character, escape)
    return f'"{text}"'


def _run(*command: str, check: bool = True) -> None:
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        problem = "it is not installed"
    except subprocess.TimeoutExpired:
        problem = "it did not answer"
    else:
        if result.returncode == 0 or not check:
            return
        problem = result.stderr.strip().rstrip(".") or f"exit status {result.returncode}"
    raise UserError(
        f"`{' '.join(command)}` failed: {problem}. Run this from a login session of your own, "
        "or run `agend start` under another supervisor."
    )
