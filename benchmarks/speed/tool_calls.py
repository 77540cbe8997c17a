"""What 200 guards, and all else that AgEnD does with a tool call, add to it."""

import time
from contextlib import closing
from itertools import pairwise
from statistics import median

from adapters.scripted.script import Request, Shell, Step
from adapters.session import Access, Launch, Permissions, SessionSpec
from benchmarks.speed.bare import BARE
from benchmarks.stage import UNSANDBOXED, report, stage, timed_turn

TURNS, CALLS = 6, 10  # the first turn of each is a warm-up
COMMAND = Shell("cd . && git -C . status --short | head -5")
GUARDS = [
    *({"command": f"git task{number} --force"} for number in range(80)),
    *({"command": f"deploy{number} production", "action": "ask"} for number in range(79)),
    {"command": "git commit", "unless": "tests_passed"},
    *({"edit": f"area{number}/**"} for number in range(20)),
    *({"tool": f"mcp__server{number}__*"} for number in range(20)),
]


class Caller:
    """A model that runs one command again and again, and notes when each request comes."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def __call__(self, _: Request) -> Step:
        self.times.append(time.monotonic())
        return COMMAND if len(self.times) <= CALLS else "OK"

    def take(self) -> list[float]:
        """Of each call since the last time: from the model's asking for it to its result."""
        times, self.times = self.times, []
        return [later - earlier for earlier, later in pairwise(times)]


def tool_call() -> None:
    """The two take turns, so that both meet the same noise and the same length of history."""
    for backend in BARE:
        with stage() as fleet:
            quiet = {"reflection": {"enabled": False}, "context": {"enabled": False}}
            fleet.start(UNSANDBOXED | quiet | {"guards": GUARDS}, web={"backend": backend}, bare={})
            fleet.model.script = caller = Caller()
            spec = SessionSpec(fleet.directory("bare"), access=Access(Permissions.FULL))
            ours, floor = [], []
            with closing(BARE[backend](Launch(fleet.env), spec)) as bare:
                for _ in range(TURNS):
                    timed_turn(fleet, "web")
                    ours += caller.take()
                    bare.turn("Hello")
                    floor += caller.take()
        ours_ms, floor_ms = (1000 * median(times[CALLS:]) for times in (ours, floor))
        result = f"{ours_ms:.0f} ms; bare CLI {floor_ms:.0f} ms; {ours_ms - floor_ms:+.0f} ms"
        report(f"Tool call with {len(GUARDS)} guards: {backend}, full", result)
