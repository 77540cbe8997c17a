"""Keeps `git add -A` working in the CLI's Linux sandbox.

The sandbox mounts /dev/null over each sensitive file that the working directory lacks, so that
no command can create it, and over AgEnD's secrets. Git refuses to add a device, and fails the whole
command. An ignore file of AgEnD's own, named in the environment, hides them without a change to the
repository.
"""

import contextlib
import subprocess
from collections.abc import Mapping
from pathlib import Path

from adapters.claude.access import literal_pattern
from adapters.environment import user_home
from adapters.session import SessionSpec

GIT_SECONDS = 5
PLACEHOLDERS = (
    ".bash_profile",
    ".bashrc",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/launch.json",
    ".claude/loop.md",
    ".claude/output-styles",
    ".claude/routines",
    ".claude/scheduled_tasks.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".claude/workflows",
)


def hide_from_git(spec: SessionSpec, env: Mapping[str, str], ignore_file: Path) -> dict[str, str]:
    """Write `ignore_file`, and return the variables that make git use it. Blocks."""
    directory = spec.directory.resolve()
    prefix = _git(directory, env, "rev-parse", "--show-prefix")
    absent = [name for name in PLACEHOLDERS if not (directory / name).exists()]
    missing = (path for path in spec.access.read_only if not path.exists())
    covered = (path.resolve() for path in (*spec.access.secret, *missing))
    masked = [str(path.relative_to(directory)) for path in covered if directory in path.parents]
    ours = "".join(f"\n/{literal_pattern(prefix + name)}" for name in absent + masked)
    ignore_file.write_bytes(_personal_ignores(directory, env) + ours.encode() + b"\n")
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(count + 1),
        f"GIT_CONFIG_KEY_{count}": "core.excludesFile",
        f"GIT_CONFIG_VALUE_{count}": str(ignore_file),
    }


def _personal_ignores(directory: Path, env: Mapping[str, str]) -> bytes:
    """Git reads one such file, so ours must carry the person's patterns too."""
    config = Path(env.get("XDG_CONFIG_HOME") or user_home(env) / ".config")
    chosen = _git(directory, env, "config", "--path", "core.excludesFile")
    with contextlib.suppress(OSError):
        return (directory / (chosen or config / "git" / "ignore")).read_bytes()
    return b""


def _git(directory: Path, env: Mapping[str, str], *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=directory, env=env, capture_output=True, timeout=GIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").rstrip("\n")
