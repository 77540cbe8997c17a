"""The conversations that AgEnD has begun, for a program that cannot list its own."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from adapters.acp.shapes import text_at
from adapters.history import PastConversation
from adapters.redaction.redactor import Redactor, secrets_among
from adapters.session import Launch

TITLE_CHARS = 200
MOST_KEPT = 100  # for each directory


class SessionRecords:
    """One small file for each, last changed when its latest turn began. All of it blocks."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch

    def note(self, directory: Path, session_id: str, prompt: str) -> None:
        """The first prompt is its title. A full disk costs only its place in the list."""
        if not (folder := self._folder(directory)):
            return
        path = folder / f"{_digest(session_id)}.json"
        with contextlib.suppress(OSError):
            if path.exists():
                path.touch()
                return
            title = Redactor(secrets_among(self._keys()))(prompt)[:TITLE_CHARS]
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"id": session_id, "title": title}))
            for _, oldest in _newest_first(folder)[MOST_KEPT:]:
                oldest.unlink()

    def read(self, directory: Path) -> Iterator[PastConversation]:
        folder = self._folder(directory)
        for updated, path in _newest_first(folder) if folder else ():
            with contextlib.suppress(OSError, ValueError):  # it is being written, or pruned
                record = json.loads(path.read_bytes())
                key, title = text_at(record, "id"), text_at(record, "title")
                yield PastConversation(key, title, updated, by_agend=True)

    def _keys(self) -> dict[str, str]:
        ends = ("_KEY", "_TOKEN", "_SECRET", "_PASSWORD")
        return {name: value for name, value in self._launch.env.items() if name.endswith(ends)}

    def _folder(self, directory: Path) -> Path | None:
        state = self._launch.state
        return state and state / "sessions" / _digest(str(directory.resolve()))


def _newest_first(folder: Path) -> list[tuple[float, Path]]:
    return sorted(((path.stat().st_mtime, path) for path in folder.glob("*.json")), reverse=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
