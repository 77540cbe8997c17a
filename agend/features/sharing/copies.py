"""Copies of what was sent, out of the agents' reach. A terminal shows their paths."""

import shutil
import time
from pathlib import Path
from tempfile import mkdtemp

from agend.home import Home

KEPT_SECONDS = 24 * 3600
KEPT_BYTES = 200 * 1024 * 1024
IN_USE_SECONDS = 300  # a younger copy may be one that a channel has yet to take


def keep(home: Home, name: str, data: bytes) -> Path:
    folder = home.run / "sent"
    folder.mkdir(mode=0o700, exist_ok=True)
    _prune(folder, time.time())
    copy = Path(mkdtemp(dir=folder), name)
    copy.write_bytes(data)
    return copy


def _prune(folder: Path, now: float) -> None:
    try:
        copies = [(copy.stat(), copy) for copy in folder.glob("*/*")]
    except FileNotFoundError:  # another thread is pruning
        return
    total = 0
    for status, copy in sorted(copies, key=lambda one: -one[0].st_mtime):
        total, age = total + status.st_size, now - status.st_mtime
        if age > (IN_USE_SECONDS if total > KEPT_BYTES else KEPT_SECONDS):
            shutil.rmtree(copy.parent, ignore_errors=True)
