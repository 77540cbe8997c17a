"""A database that is lost, damaged or locked is never passed over in silence."""

import sqlite3
from contextlib import closing

from tests.support.fleet import Gate

PAGE_BYTES = 4096


def damage(path, table):
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
        [page] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
        while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            pass
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE_BYTES)
        file.write(b"\xff" * PAGE_BYTES)
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
        db.execute("INSERT INTO received VALUES ('so that the fleet drops its cache', 0)")


def assert_refused(fleet, cause):
    for command in ("start", "health", "doctor"):
        done = fleet.agend(command, check=False)
        said = " ".join((done.stdout + done.stderr).split())
        assert (done.returncode, cause in said, "Restore a backup" in said) == (1, True, True), said


def test_an_emptied_database_does_not_start(fleet):
    fleet.configure(web={})
    fleet.agend("memory", "add", "Never push")
    (fleet.home / "state.db").write_bytes(b"")
    assert_refused(fleet, "state.db is empty")


def test_a_damaged_page_ends_the_turn_and_tells_the_person(fleet):
    fleet.start(web={})
    fleet.on("slow job", gate := Gate("Done."))
    fleet.say("web", "slow job")
    gate.wait()
    progress = fleet.expect("web", "Working")
    fleet.settle("web")
    damage(fleet.home / "state.db", "journal")
    gate.open()

    notice = fleet.expect("general", "state.db is damaged")
    assert "restore a backup" in notice.text and not notice.silent
    assert fleet.process.wait(45) == 1
    assert progress.text.startswith("⚠️ Stopped") and not progress.buttons
    assert fleet.children() == []
    assert_refused(fleet, "state.db is damaged")


def test_under_another_programs_lock_health_answers_and_nothing_is_lost(fleet):
    fleet.start(web={})
    fleet.on("hello", "Hello to you.")
    with closing(sqlite3.connect(fleet.home / "state.db", 30, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        fleet.say("web", "hello")
        fleet.wait_for(lambda: "locked" in fleet.output, "the fleet to meet the lock")
        assert "Another program has locked" in fleet.agend("health", check=False).stdout
    fleet.expect("web", "Hello to you.")
    assert len(fleet.requests("hello")) == 1
    fleet.wait_for(lambda: fleet.agend("health", check=False).returncode == 0, "health")
