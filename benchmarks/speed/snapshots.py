"""What the snapshot before a turn's first call adds, in a large repository and in a small one."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from adapters.scripted.script import Request, Shell, Step
from benchmarks.stage import UNSANDBOXED, report, stage, timed_turn
from tests.support.fleet import FleetUnderTest

TURNS = 20
FILES_IN_A_FOLDER = 20
READING_SECONDS = 1.0  # between turns, in which the closing snapshot ends


def snapshot() -> None:
    """Two agents take turns in copies of one repository, and one of them takes no snapshots."""
    for files in (50_000, 500):
        with stage() as fleet:
            quiet = {"reflection": {"enabled": False}, "context": {"enabled": False}}
            claude = {"backend": "claude-code"}
            fleet.configure(UNSANDBOXED | quiet | claude, web={}, bare={"snapshots": False})
            for agent in ("web", "bare"):
                _fill(fleet, fleet.directory(agent), files)
            os.sync()
            fleet.start()
            fleet.model.script = _edit_once
            first = timed_turn(fleet, "web") - timed_turn(fleet, "bare")
            report(f"Snapshot of {files:,} files: the first", f"{first:+.1f} s")
            os.sync()
            for title, edits in (("nothing changed", 0), ("10 files changed", 10)):
                added = [
                    _turn(fleet, "web", edits) - _turn(fleet, "bare", edits) for _ in range(TURNS)
                ]
                result = f"median {1000 * median(added):+.0f} ms; worst {1000 * max(added):+.0f} ms"
                report(f"Snapshot of {files:,} files: {title} since the last turn", result)


def _edit_once(request: Request) -> Step:
    return "OK" if request.tool_results else Shell("date +%N >> notes.txt")


def _turn(fleet: FleetUnderTest, agent: str, edits: int) -> float:
    time.sleep(READING_SECONDS)
    for number in range(edits):
        _file(fleet.directory(agent), number * 37).write_text(f"edited = {time.time()}\n")
    return timed_turn(fleet, agent)


def _fill(fleet: FleetUnderTest, directory: Path, files: int) -> None:
    for number in range(files):
        path = _file(directory, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"number = {number}\n" + "filler = 1\n" * 100)
    (directory / ".gitignore").write_text("node_modules/\n*.pyc\n.env\n")
    (directory / "node_modules").mkdir()
    for command in (["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "All"]):
        subprocess.run(["git", *command], cwd=directory, env=fleet.env, check=True)


def _file(directory: Path, number: int) -> Path:
    folder = number // FILES_IN_A_FOLDER
    return directory / f"package{folder // 50}" / f"module{folder}" / f"file{number}.py"
