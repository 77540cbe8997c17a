import asyncio
import sqlite3
from contextlib import closing

import pytest

from memory.db import Database
from memory.integrity import StorageError


def keys(db):
    return [row[0] for row in db.all("SELECT key FROM store ORDER BY key")]


def put(db, key):
    db.execute("INSERT INTO store VALUES ('', ?, '1')", key)


def test_a_nested_failure_undoes_only_its_own_writes_and_callbacks(db):
    called = []
    with db.transaction():
        put(db, "outer")
        db.after_commit(lambda: called.append("outer"))
        with pytest.raises(ZeroDivisionError), db.transaction():
            put(db, "inner")
            db.after_commit(lambda: called.append("inner"))
            raise ZeroDivisionError
        assert called == []
    assert keys(db) == called == ["outer"]


def test_a_failing_callback_neither_fails_its_commit_nor_stops_the_others(db):
    called = []
    with db.transaction():
        put(db, "kept")
        db.after_commit(lambda: 1 / 0)
        db.after_commit(lambda: called.append("kept"))
    assert keys(db) == called == ["kept"]


def test_a_database_from_a_newer_version_is_refused_untouched(db):
    db.execute("PRAGMA user_version = 9999")
    with pytest.raises(StorageError, match="newer AgEnD"):
        Database(db.path)
    assert db.one("PRAGMA user_version")[0] == 9999


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    path = tmp_path / "state.db"
    path.write_text("not a database " * 100)
    with pytest.raises(StorageError, match=r"state\.db cannot be opened.*backup"):
        Database(path)
    assert path.read_text().startswith("not a database")


@pytest.mark.parametrize("witness", ["state.db.created", "cadence.json"])
@pytest.mark.parametrize("state", ["empty", "missing"])
def test_a_lost_database_is_refused_until_the_remedy_is_followed(tmp_path, state, witness):
    Database(path := tmp_path / "state.db").close()
    (tmp_path / "state.db.created").rename(tmp_path / witness)
    path.write_bytes(b"") if state == "empty" else path.unlink()
    (log := tmp_path / "state.db-wal").write_bytes(b"the last commits")

    for _ in range(2):
        with pytest.raises(StorageError, match=f"is {state}, but this home.*Restore a backup"):
            Database(path)
    assert log.read_bytes() == b"the last commits"

    for stale in [*tmp_path.glob("state.db*"), *tmp_path.glob("cadence.json")]:
        stale.unlink()
    Database(path).close()


def test_a_first_start_that_was_killed_is_no_loss(tmp_path):
    (path := tmp_path / "state.db").touch()
    with closing(Database(path)) as db:
        assert keys(db) == []


async def test_a_database_that_is_deleted_in_use_is_noticed(db):
    db.path.unlink()
    with pytest.raises(StorageError, match="is missing"):
        await db.watch()


@pytest.fixture
def other(db):
    with closing(sqlite3.connect(db.path, isolation_level=None)) as connection:
        yield connection


@pytest.fixture
async def watched(db, monkeypatch):
    monkeypatch.setattr("memory.db.WATCH_SECONDS", 0)
    task = asyncio.create_task(db.watch())
    await asyncio.sleep(0)
    yield db
    task.cancel()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0)


def lock_wait_ms(db):
    return db.one("PRAGMA busy_timeout")[0]


async def test_a_scrub_does_not_wait_for_a_reader_and_ends_when_the_reader_does(watched, other):
    log, statements = watched.path.with_name("state.db-wal"), []
    put(watched, "a pasted key")
    other.execute("BEGIN")
    other.execute("SELECT * FROM store").fetchall()
    watched.execute("DELETE FROM store")
    watched._connection.set_trace_callback(statements.append)

    watched.scrub()
    assert statements[:2] == ["PRAGMA busy_timeout = 0", "PRAGMA wal_checkpoint(TRUNCATE)"]
    assert b"a pasted key" in log.read_bytes()

    other.execute("COMMIT")
    await until(lambda: log.stat().st_size == 0)
    assert b"a pasted key" not in watched.path.read_bytes()


async def test_under_a_lock_writes_wait_off_the_loop_and_reads_go_on(watched, other):
    assert 0 < lock_wait_ms(watched) <= 50
    other.execute("BEGIN IMMEDIATE")
    write = asyncio.create_task(watched.persist(lambda: put(watched, "late")))
    await until(lambda: watched.locked)
    assert lock_wait_ms(watched) == 0
    with watched.transaction(lazy=True):
        assert keys(watched) == []

    other.execute("COMMIT")
    await write
    await until(lambda: not watched.locked)
    assert keys(watched) == ["late"]
    assert lock_wait_ms(watched) > 0
