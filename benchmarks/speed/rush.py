"""Codex agents in groups of 20 writes a minute, all asked at once, from a cold start."""

import re
import threading
import time
from collections import Counter
from statistics import median

import psutil

from adapters.scripted.script import Request, Shell, Step
from benchmarks.stage import pss_mb, report, stage
from tests.support.fleet import FleetUnderTest
from tests.support.telegram import GROUP

AGENTS_IN_A_GROUP = 24
COMMAND = "sleep 4"


class Script:
    """A group's nth agent runs n commands; or, `together`, one, and all answer in one moment."""

    def __init__(self, fleet: FleetUnderTest, agents: int, *, together: bool) -> None:
        self.first_asked: dict[int, float] = {}
        self.answered: dict[int, float] = {}
        self._fleet = fleet
        self._barrier = threading.Barrier(agents) if together else None
        self._commands: Counter[int] = Counter()

    def __call__(self, request: Request) -> Step:
        if self._fleet.is_background(request):
            return self._fleet.background(request)
        number = int(re.findall(r"Job (\d+)\.", request.text)[0])
        self.first_asked.setdefault(number, time.monotonic())
        if self._commands[number] < (1 if self._barrier else (number - 1) % AGENTS_IN_A_GROUP + 1):
            self._commands[number] += 1
            return Shell(f"{COMMAND}; echo {self._commands[number]}")
        if self._barrier:
            self._barrier.wait(120)
        self.answered[number] = time.monotonic()
        return f"Finished {number}."


def rush_hour() -> None:
    for level in ("full", "workspace"):
        _measure(f"Rush hour, {level}", level, together=False)


def all_at_once() -> None:
    _measure("All 24 finish at once, full", "full", together=True)


def several_groups() -> None:
    _measure("96 in four groups, full", "full", together=False, count=96, groups=4)
    _measure("24 finish at once in two groups, full", "full", together=True, groups=2)


def _measure(
    title: str, level: str, *, together: bool, count: int = AGENTS_IN_A_GROUP, groups: int = 1
) -> None:
    """One bot serves every group."""
    numbers = range(1, count + 1)
    others = [{"id": f"group{n}", "group_id": GROUP - n} for n in range(1, groups)]
    ids = ["telegram", *(channel["id"] for channel in others)]
    with stage(writes_per_minute=20) as fleet:
        fleet.model.script = script = Script(fleet, count, together=together)
        agents = {f"agent{n}": {"channel_id": ids[(n - 1) * groups // count]} for n in numbers}
        fleet.pace = {}
        fleet.start({"permissions": level}, others=others, **agents)
        said = {n: fleet.say(f"agent{n}", f"Job {n}.").at for n in numbers}
        shown = {n: fleet.expect(f"agent{n}", f"Finished {n}.", timeout=300).at for n in numbers}
        time.sleep(2)  # the last review
        own = psutil.Process(fleet.process.pid)
        memory = f"{pss_mb([own, *fleet.children()]):.0f} MB, of which AgEnD {pss_mb([own]):.0f} MB"
        states = [agent["state"] for agent in fleet.agend_json("health")["instances"].values()]
        floods = len(fleet.telegram.floods)
    starts = [script.first_asked[n] - said[n] for n in numbers]
    waits = [shown[n] - script.answered[n] for n in numbers]
    report(f"{title}: message to first model request, median", f"{median(starts):.1f} s")
    spread = f"{median(waits):.2f} s, {max(waits):.1f} s"
    report(f"{title}: model's answer to answer shown, median and worst", spread)
    report(f"{title}: 429 responses", str(floods))
    report(f"{title}: PSS of all processes", f"{memory}; {states.count('idle')} agents warm")
