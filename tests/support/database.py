"""An empty database, without running every migration again for each test."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from memory.db import Database


def new_database(path):
    """As `Database(path)`, which opens one that is already there."""
    if not path.exists():
        path.touch(0o600)
        path.write_bytes(_migrated())
    return Database(path)


@cache
def _migrated():
    with TemporaryDirectory() as folder:
        Database(path := Path(folder, "state.db")).close()
        return path.read_bytes()
