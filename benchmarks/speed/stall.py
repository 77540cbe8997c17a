"""The longest stall of the event loop, as the slowest reply on the control socket."""

import multiprocessing
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from adapters.scripted.script import HostCall
from agend.control.protocol import connect
from agend.home import Home
from benchmarks.stage import UNSANDBOXED, report, stage, timed_turn
from tests.support.fleet import FleetUnderTest

PROBE_SECONDS = 0.005  # a stall can be understated by this much
TURNS = 20
FILES = 50_000
FILE_MB = 49  # Telegram takes up to 50


def longest_stall() -> None:
    with stage() as fleet:
        fleet.start(UNSANDBOXED, web={"backend": "claude-code"}, api={})
        loads = {
            "nothing to do": partial(time.sleep, 2),
            f"{TURNS} turns on each CLI, from a cold start": partial(_turns, fleet),
            "a pasted key while another process reads the database": partial(_paste_key, fleet),
            f"sending a {FILE_MB} MB file": partial(_send_file, fleet),
            f"`/diff` of {FILES:,} files": partial(_diff, fleet),
        }
        (fleet.directory("web") / "large.bin").write_bytes(bytes(FILE_MB * 10**6))
        for number in range(FILES):
            (fleet.directory("api") / f"{number}.txt").write_text("new\n")
        for title, load in loads.items():
            worst = _slowest_reply(Home(fleet.home), load)
            report(f"Longest stall of the event loop: {title}", f"{1000 * worst:.0f} ms")


def _slowest_reply(home: Home, load: Callable[[], None]) -> float:
    """Timed in another process: in this one, the stand-in Telegram would hold the probe up."""
    context = multiprocessing.get_context("spawn")
    ready, done, worst = context.Event(), context.Event(), context.Value("d")
    probe = context.Process(target=_probe, args=(home, ready, done, worst))
    probe.start()
    try:
        assert ready.wait(60), "the probe did not start"
        load()
    finally:
        done.set()
        probe.join()
    assert probe.exitcode == 0
    return worst.value


def _probe(home: Home, ready, done, worst) -> None:
    ready.set()
    while not done.wait(PROBE_SECONDS):
        worst.value = max(worst.value, _round_trip(home))


def _round_trip(home: Home) -> float:
    """An unknown request is refused on the loop, with no other work."""
    start = time.monotonic()
    client = connect(home)
    assert client, "the fleet has stopped"
    with client:
        client.sendall(b'{"call": "nothing", "params": {}}\n')
        client.recv(1024)
    return time.monotonic() - start


def _turns(fleet: FleetUnderTest) -> None:
    for agent in ("web", "api") * TURNS:
        timed_turn(fleet, agent)


def _paste_key(fleet: FleetUnderTest) -> None:
    with closing(sqlite3.connect(fleet.home / "state.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM store").fetchone()
        timed_turn(fleet, "web", "Use the key ghp_" + "a1B2" * 9)
        fleet.settle("web")


def _send_file(fleet: FleetUnderTest) -> None:
    fleet.on("Send it", HostCall("reply", {"files": ["large.bin"]}), "OK")
    timed_turn(fleet, "web", "Send it")


def _diff(fleet: FleetUnderTest) -> None:
    fleet.say("api", "/diff")
    fleet.expect("api", "0.txt", timeout=120)
