"""Reading files as people save them, and writing them so that a crash leaves a whole one."""

import io
import json
import os
import stat
import tempfile
from pathlib import Path


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, as `json.loads` reads them, with LF line ends."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()


def write_atomically(path: Path, content: str | bytes) -> None:
    """A new file is its owner's alone; an existing one keeps its mode and any link to it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if path.exists():
                os.fchmod(descriptor, stat.S_IMODE(path.stat().st_mode))
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
