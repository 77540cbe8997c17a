"""Whether `state.db` can be trusted, and what the person can do when it cannot."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

REMEDY = (
    "Restore a backup into an empty home (see `agend backup --help`). Without one, try "
    "`agend memory export`, then move state.db* and cadence.json away to start with no memory."
)


class StorageError(Exception):
    """The database cannot be used."""

    def __init__(self, reason: str, remedy: str = REMEDY) -> None:
        super().__init__(f"{reason} {remedy}")
        self.reason, self.remedy = reason, remedy


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def damaged(path: Path, how: object) -> StorageError:
    return StorageError(f"{path} is damaged: {' '.join(str(how).split())}.")


def mark_created(path: Path) -> None:
    with suppress(OSError):  # a full disk; the next start does it
        _marker(path).touch(0o600)


def loss(path: Path) -> StorageError | None:
    """SQLite would take a missing or empty file for a new database, and delete its log."""
    if path.exists() and path.stat().st_size:
        return None
    # Release 0.1.0 left no marker. Its counters show that the home has been used.
    if not (_marker(path).exists() or path.with_name("cadence.json").exists()):
        return None
    state = "empty" if path.exists() else "missing"
    return StorageError(f"{path} is {state}, but this home has had a database.")


def inspect(path: Path) -> StorageError | None:
    """Reads every page and changes nothing, so it is safe beside a running fleet."""
    if (lost := loss(path)) or not path.exists():
        return lost
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            [verdict] = db.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return damaged(path, error) if is_damage(error) else cannot_open(path, error)
    return None if verdict == "ok" else damaged(path, verdict.splitlines()[-1])


def cannot_open(path: Path, error: sqlite3.DatabaseError) -> StorageError:
    return StorageError(
        f"{path} cannot be opened: {error}.",
        "Check the free disk space, close any program that has it open, or restore a backup.",
    )


def _marker(path: Path) -> Path:
    return path.with_name(f"{path.name}.created")
