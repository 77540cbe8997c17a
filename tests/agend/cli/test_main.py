"""The `agend` command itself: how it fails, and what it loads."""

import errno
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from click.testing import CliRunner

from agend.cli import cli
from agend.cli.failures import explain
from memory.db import Database
from tests.support.clis import AGEND

PAGE_BYTES = 4096


@pytest.fixture
def home(tmp_path):
    return tmp_path / "agend"


@pytest.fixture
def agend(home):
    def agend(*arguments, **variables):
        env = {"PATH": os.defpath, "HOME": str(home.parent), "AGEND_HOME": str(home)} | variables
        done = subprocess.run([AGEND, *arguments], env=env, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return agend


def test_a_home_that_is_a_file_is_named(agend, home):
    home.touch()
    assert f"{home} is a file, not a folder" in agend("validate").stderr


def test_damage_deep_in_the_database_is_reported(agend, home):
    home.mkdir()
    Database(path := home / "state.db").close()
    with closing(sqlite3.connect(path)) as db:
        pages = db.execute("SELECT rootpage FROM sqlite_master WHERE rootpage").fetchall()
    with path.open("r+b") as file:
        for [page] in pages:
            file.seek((page - 1) * PAGE_BYTES)
            file.write(b"\xff" * PAGE_BYTES)

    done = agend("memory", "list")
    assert done.returncode == 1
    assert "state.db is damaged: database disk image is malformed. Restore" in done.stderr


def test_a_failure_inside_a_task_group_gets_its_remedy():
    full = OSError(errno.ENOSPC, "No space left on device", "cadence.json")
    assert explain(ExceptionGroup("", [KeyError(), full])) == (
        "cadence.json: No space left on device. Make room on the disk, and try again."
    )
    assert explain(ExceptionGroup("", [KeyError()])) is None


def test_a_terminal_that_is_not_utf8_still_gets_the_report(agend):
    assert "Fleet not running" in agend("health", PYTHONIOENCODING="latin-1").stdout


def test_a_misspelt_command_gets_a_suggestion(agend):
    assert "Did you mean 'start'?" in agend("strat").stderr


def test_help_and_completion_load_no_heavy_library(agend):
    completing = {"_AGEND_COMPLETE": "bash_complete", "COMP_WORDS": "agend st", "COMP_CWORD": "1"}
    for variables in ({}, completing):
        done = agend("--help", PYTHONPROFILEIMPORTTIME="1", **variables)
        assert "status" in done.stdout
        assert "click" in done.stderr
        assert "asyncio" not in done.stderr
        assert "pydantic" not in done.stderr


@pytest.mark.parametrize("command", ["status", "health"])
def test_what_an_agent_reports_cannot_act_on_the_terminal(command, monkeypatch):
    text = "rm\x1b[2K\rls"
    agent = {"state": "working", "group": "working", "since": None, "queued": 0, "healthy": True}
    agent |= {"last_line": text, "notes": [], "changed": [], "link": None}
    issue = {"agent": "web", "reason": text, "remedy": ""}
    report = {"running": True, "locale": "en", "instances": {"web": agent}, "issues": [issue]}
    monkeypatch.setattr("agend.cli.health.ask_running", lambda _: report)
    assert r"rm\x1b[2K\rls" in CliRunner().invoke(cli, [command]).output
