"""Where the files that people send are kept, and for how long."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from memory.files import write_atomically

RETENTION_SECONDS = 14 * 86400
MAX_TOTAL_BYTES = 1024**3
MAX_STEM_BYTES = 120
MAX_SUFFIX_BYTES = 16


def safe_name(name: str) -> str:
    """Letters of any script, digits, dots and dashes: nothing that a path or a shell reads."""
    base = re.split(r"[/\\]", unicodedata.normalize("NFKC", name))[-1]
    cleaned = Path(re.sub(r"[^\w.-]+", "_", base).strip(".-_") or "file")
    return _cut(cleaned.stem, MAX_STEM_BYTES) + _cut(cleaned.suffix, MAX_SUFFIX_BYTES)


def save(folder: Path, message_id: int | str, name: str, data: bytes) -> Path:
    path = folder / f"{message_id}-{safe_name(name)}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # never write through a link that an agent left here
    write_atomically(path, data)
    return path


def given_name(path: str) -> str:
    """Without the id that `save` put before it."""
    return Path(path).name.partition("-")[2]


def prune(uploads: Path, now: float, max_bytes: int = MAX_TOTAL_BYTES) -> None:
    """Remove what is too old, and the oldest of the rest while there is too much."""
    files = []
    for folder in uploads.glob("*"):
        for path in () if folder.is_symlink() else folder.glob("*"):
            with suppress(OSError):
                files.append((path.lstat(), path))
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > max_bytes or status.st_mtime < now - RETENTION_SECONDS:
            with suppress(OSError):
                path.unlink()


def _cut(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")
