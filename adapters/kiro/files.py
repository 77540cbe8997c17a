"""Where Kiro keeps a session."""

import contextlib
import glob
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from adapters.acp.shapes import at
from adapters.environment import user_home


def headers(env: Mapping[str, str]) -> Iterator[Path]:
    """One for each session of the v2 engine."""
    return _sessions(env).glob("cli/*.json")


class SessionFiles:
    def __init__(self, env: Mapping[str, str], session_id: str) -> None:
        self._sessions = _sessions(env)
        self._name = Path(session_id).name

    @property
    def header(self) -> Path:
        return self._v2("json")

    def transcript(self, *, v3: bool) -> Path | None:
        """The file that exists, or else v2's future one: v3's folder cannot be foretold."""
        v2 = self._v2("jsonl")
        if not v3 and v2.exists():
            return v2
        folder = glob.escape("sess_" + self._name.removeprefix("sess_"))
        found = next(self._sessions.glob(f"*/{folder}/messages.jsonl"), None)
        return found or (v2 if not v3 or v2.exists() else None)

    def remove_stale_lock(self) -> None:
        """A killed Kiro leaves its lock, and then refuses to load the session."""
        if (pid := self.locked_by()) is not None and not _is_alive(pid):
            with contextlib.suppress(OSError):
                self._v2("lock").unlink()

    def locked_by(self) -> int | None:
        with contextlib.suppress(OSError, ValueError):
            pid = at(json.loads(self._v2("lock").read_bytes()), "pid")
            return pid if isinstance(pid, int) and pid > 0 else None
        return None

    def _v2(self, suffix: str) -> Path:
        return self._sessions / "cli" / f"{self._name}.{suffix}"


def _sessions(env: Mapping[str, str]) -> Path:
    return Path(env.get("KIRO_HOME") or user_home(env) / ".kiro", "sessions")


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
