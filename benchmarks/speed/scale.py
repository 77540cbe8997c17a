"""Many agents, a huge transcript, and a long life."""

import json
import time
from pathlib import Path
from statistics import median

import psutil

from adapters.scripted.script import Shell
from benchmarks.stage import UNSANDBOXED, cpu_share, pss_mb, report, stage, timed_turn
from tests.support.fleet import FleetUnderTest

SLEEPERS = 240
TRANSCRIPT_MB = (50, 500)
TURNS, STRETCH = 10_000, 1_000
TURNS_IN_A_CONVERSATION = 100  # else the time measured is the CLI's, resending a longer history


def sleeping_fleet() -> None:
    with stage() as fleet:
        agents = {f"agent{n}": {"working_directory": str(fleet.root)} for n in range(SLEEPERS)}
        fleet.configure(UNSANDBOXED, **agents)
        times = []
        for _ in range(5):
            if fleet.process:
                fleet.stop()
            start = time.monotonic()
            fleet.start()
            times.append(time.monotonic() - start)
        process = psutil.Process(fleet.process.pid)
        time.sleep(3)
        share, memory = cpu_share(process, 30), process.memory_info().rss / 1e6
    result = f"ready in {median(times):.2f} s, {memory:.0f} MB RSS, {share:.1%} of a core"
    report(f"{SLEEPERS} configured agents, all asleep", result)


def huge_transcript() -> None:
    for size_mb in TRANSCRIPT_MB:
        with stage() as fleet:
            fleet.start(UNSANDBOXED, web={"backend": "claude-code"})
            fleet.on("Hello", Shell("seq 500"), "OK")
            timed_turn(fleet, "web")
            fleet.stop()
            (transcript,) = (fleet.root / "home/.claude/projects").glob("*/*.jsonl")
            size = _grow(transcript, size_mb)
            start = time.monotonic()
            fleet.start()
            fleet.wait_for(
                lambda f=fleet, n=size: f.conversation("web")["offset"] >= n, timeout=120
            )
            seconds, peak = time.monotonic() - start, _peak_rss_mb(fleet.process.pid)
            fleet.settle("web")
            fleet.stop()
            fleet.start()
            time.sleep(4)
            read = psutil.Process(fleet.process.pid).io_counters().read_chars / 1e6
        result = f"{seconds:.1f} s, peak {peak:.0f} MB; the next start reads {read:.0f} MB in all"
        report(f"Catching up on a {size_mb} MB transcript", result)


def long_life() -> None:
    with stage() as fleet:
        # The reviewer shares the server of an awake Codex agent, as it does in a mixed fleet.
        reviewer = {"knowledge-reflector": {"backend": "codex"}}
        web, api = {"backend": "claude-code"}, {"auto_pause_after": 0}
        fleet.start(UNSANDBOXED, web=web, api=api, **reviewer)
        timed_turn(fleet, "api")
        process = psutil.Process(fleet.process.pid)
        for done in range(STRETCH, TURNS + 1, STRETCH):
            turn_ms = 1000 * median(_stretch(fleet))
            stored = sum(f.stat().st_size for f in fleet.home.glob("state.db*")) / 1e6
            if done in (STRETCH, TURNS // 2, TURNS):
                result = f"{turn_ms:.0f} ms, {pss_mb([process]):.0f} MB, database {stored:.1f} MB"
                report(f"Back-to-back turns {done - STRETCH + 1:,} to {done:,}", result)


def _stretch(fleet: FleetUnderTest) -> list[float]:
    times = []
    for _ in range(STRETCH // TURNS_IN_A_CONVERSATION):
        times += [timed_turn(fleet, "web") for _ in range(TURNS_IN_A_CONVERSATION)]
        fleet.say("web", "/new")
        fleet.expect("web", "📋")
        with fleet.telegram.changed:  # or the stand-ins would be what grows and slows down
            del fleet.telegram.messages[:], fleet.telegram.calls[:], fleet.model.requests[:]
    return times


def _grow(transcript: Path, size_mb: int) -> int:
    """Repeat the CLI's own records with new call ids. Returns its size."""
    text = transcript.read_text()
    records = (json.loads(line) for line in text.splitlines())
    blocks = (r["message"]["content"][0] for r in records if r["type"] == "assistant")
    call_id = next(block["id"] for block in blocks if block["type"] == "tool_use")
    copies = size_mb * 1_000_000 // len(text.encode())
    with transcript.open("a") as file:
        for copy in range(copies):
            file.write(text.replace(call_id, f"toolu_{copy:024}"))
    return transcript.stat().st_size


def _peak_rss_mb(pid: int) -> float:
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6
