"""Request sizes in each `context.mode`: `python -m benchmarks.gatekeeper_mode [BACKEND] [TURNS]`.

A real fleet and a real CLI talk to a scripted model, so this measures bytes and not quality.
"""

import random
import sys

from adapters.scripted.script import Shell
from benchmarks.gatekeeper import DECISIONS, OPEN_TASKS, chatter
from benchmarks.stage import UNSANDBOXED, stage
from tests.support.fleet import FleetUnderTest

SENTENCES_IN_AN_ANSWER = 12
COMMAND = "seq 1000 1300"  # 1.5 kB of tool output a turn


def converse(fleet: FleetUnderTest, turns: int) -> list[int]:
    """The size of each turn's first request."""
    rng, sizes = random.Random(0), []
    for number in range(1, turns + 1):
        question, *answer = (turn.text for turn in chatter(rng, 1 + SENTENCES_IN_AN_ANSWER))
        notable = rng.choice(DECISIONS + OPEN_TASKS) if number % 4 == 0 else ""
        cue, end = f"Step {number:04}.", f"End of {number:04}."
        fleet.on(cue, Shell(f"{COMMAND}; echo {number}"), " ".join([*answer, end]))
        fleet.say("web", f"{cue} {question} {notable}")
        fleet.expect("web", end)
        sizes.append(fleet.requests(cue)[0].size)
    return sizes


def measure(backend: str, mode: str, turns: int) -> None:
    with stage() as fleet:
        context = {"mode": mode}
        defaults = UNSANDBOXED | {"context": context, "reflection": {"enabled": False}}
        fleet.start(defaults, web={"backend": backend})
        sizes = converse(fleet, turns)
    total = sum(request.size for request in fleet.model.requests)  # the summaries' included
    samples = "".join(f"{sizes[turn - 1] / 1e3:>10.1f}" for turn in sampled(turns))
    print(f"{mode:12}{samples}{total / 1e6:>10.1f}", flush=True)


def sampled(turns: int) -> list[int]:
    return [1, *(max(1, turns * quarter // 4) for quarter in (1, 2, 3, 4))]


def main(backend: str = "codex", turns: str = "100") -> None:
    print(f"{backend}: kB in the first request of a turn, and MB in all requests")
    print(
        " " * 12 + "".join(f"{f'turn {turn}':>10}" for turn in sampled(int(turns))) + "     total"
    )
    for mode in ("default", "gatekeeper"):
        measure(backend, mode, int(turns))


if __name__ == "__main__":
    main(*sys.argv[1:])
