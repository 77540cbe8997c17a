"""`state.db`: one connection, used from one thread, with numbered migrations."""

import asyncio
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import structlog

from memory import integrity
from memory.integrity import StorageError

log = structlog.get_logger()
T = TypeVar("T")

MIGRATIONS = Path(__file__).with_name("migrations")
OPENING_WAIT_MS = 5000  # for another process's lock, while no event loop depends on us
RUNNING_WAIT_MS = 25
WATCH_SECONDS = 0.25
FIRST_RETRY_SECONDS = 0.05  # another process's lock is mostly brief
RETRY_SECONDS = 1.0
_PASSING_ERRORS = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_BUSY",
    "SQLITE_CANTOPEN",
    "SQLITE_READONLY",
)


class Damaged(sqlite3.OperationalError):
    """Callers wait it out as they do a full disk, so nothing is dropped before `watch` raises."""


def is_storage_trouble(error: BaseException) -> bool:
    """Whether the same write may succeed later, if only after a repair."""
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, Damaged) or name.startswith(_PASSING_ERRORS)


def marks(values: Sized) -> str:
    """A placeholder for each."""
    return ", ".join("?" * len(values))


class Database:
    """Statements outside `transaction` commit one by one. Never await inside a transaction."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure: StorageError | None = None  # once set, only the person can put it right
        self.locked = False  # by another process
        self.write_errors: list[str] = []  # one for each `persist` that waits
        self._on_commit: list[Callable[[], object]] = []
        self._scrub_due = True  # the last run may have ended before it could
        self._wait_ms = OPENING_WAIT_MS
        if lost := integrity.loss(path):
            raise lost
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self._connection = sqlite3.connect(
            path, timeout=OPENING_WAIT_MS / 1000, isolation_level=None
        )
        self._connection.row_factory = sqlite3.Row
        try:
            # NORMAL survives the death of the process without an fsync for every commit.
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
            )
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise self.failure or integrity.cannot_open(path, error) from error
        integrity.mark_created(path)

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, values)
        except sqlite3.DatabaseError as error:
            self._notice(error)
            raise

    def insert(self, sql: str, *values: object) -> int:
        """The new row's id, or 0 when `OR IGNORE` skipped it."""
        cursor = self.execute(sql, *values)
        return (cursor.lastrowid or 0) if cursor.rowcount else 0

    def put(self, table: str, row: Mapping[str, object]) -> int:
        """In place of any row with the same key. Returns its id."""
        sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks(row)})"
        return self.insert(sql, *row.values())

    def all(self, sql: str, *values: object) -> list[sqlite3.Row]:
        cursor = self.execute(sql, *values)
        try:
            return cursor.fetchall()
        except sqlite3.DatabaseError as error:
            self._notice(error)
            raise

    def one(self, sql: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.all(sql, *values)), None)

    @contextmanager
    def transaction(self, *, lazy: bool = False) -> Iterator[None]:
        """All or nothing. A nested transaction can fail without undoing the outer one.

        A lazy one asks for the lock at its first write, so it can read while another holds it.
        """
        nested = self._connection.in_transaction
        callbacks_before = len(self._on_commit)
        self.execute("SAVEPOINT nested" if nested else "BEGIN" if lazy else "BEGIN IMMEDIATE")
        try:
            yield
            self.execute("RELEASE nested" if nested else "COMMIT")
        except BaseException:
            del self._on_commit[callbacks_before:]
            if self._connection.in_transaction:  # a full disk rolls back by itself
                for undo in ("ROLLBACK TO nested", "RELEASE nested") if nested else ("ROLLBACK",):
                    self.execute(undo)
            raise
        if not nested:
            callbacks, self._on_commit = self._on_commit, []
            for callback in callbacks:
                _run_committed(callback)

    async def persist(self, write: Callable[[], T]) -> T:
        """Run `write` in a transaction, again and again until the disk takes it."""
        pause = 0.0
        while True:
            try:
                with self.transaction():
                    return write()
            except sqlite3.OperationalError as error:
                if not is_storage_trouble(error):
                    raise
                if not pause:
                    log.error("cannot write to the database; waiting", error=str(error))
                self.write_errors.append(reason := str(error))
            pause = min(2 * pause or FIRST_RETRY_SECONDS, RETRY_SECONDS)
            try:
                await asyncio.sleep(pause)
            finally:
                self.write_errors.remove(reason)

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Run `callback` once the present transaction has committed, or now if there is none."""
        if self._connection.in_transaction:
            self._on_commit.append(callback)
        else:
            _run_committed(callback)

    def scrub(self) -> None:
        """Empty the write-ahead log, where overwritten text would otherwise linger.

        While another process reads, or the disk is full, `watch` tries again.
        """
        self._scrub_due = True
        self.after_commit(self._try_scrub)

    async def watch(self) -> None:
        """Run it beside whatever uses the database. Raises `StorageError` if that cannot go on."""
        self._wait_for_locks(RUNNING_WAIT_MS)
        while True:
            if failure := self.failure or integrity.loss(self.path):
                self.failure = failure
                raise failure
            if self.locked:
                with suppress(sqlite3.OperationalError), self.transaction():
                    self.locked = False
                    self._wait_for_locks(RUNNING_WAIT_MS)
            self._try_scrub()
            await asyncio.sleep(WATCH_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def _notice(self, error: sqlite3.DatabaseError) -> None:
        if integrity.is_damage(error):
            self.failure = self.failure or integrity.damaged(self.path, error)
            raise Damaged(*error.args) from error
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            self.locked = True
            self._wait_for_locks(0)  # the short waits of many writers would add up to a stall

    def _try_scrub(self) -> None:
        if self._scrub_due:
            usual = self._wait_ms
            self._wait_for_locks(0)
            with suppress(sqlite3.OperationalError):
                self._scrub_due = bool(self.all("PRAGMA wal_checkpoint(TRUNCATE)")[0]["busy"])
            self._wait_for_locks(usual)

    def _wait_for_locks(self, milliseconds: int) -> None:
        self._wait_ms = milliseconds
        self._connection.execute(f"PRAGMA busy_timeout = {milliseconds}")

    def _migrate(self) -> None:
        scripts = {int(path.name.split("_")[0]): path for path in MIGRATIONS.glob("*.sql")}
        version = self.all("PRAGMA user_version")[0][0]
        if version > max(scripts):
            raise StorageError(f"{self.path} was written by a newer AgEnD.", "Upgrade this one.")
        for number in sorted(number for number in scripts if number > version):
            script = scripts[number].read_text(encoding="utf-8")
            self._connection.executescript(
                f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number}; COMMIT;"
            )


def _run_committed(callback: Callable[[], object]) -> None:
    """A failure here must not make a step that is already stored look undone."""
    try:
        callback()
    except Exception:
        log.exception("a callback failed after its commit")
