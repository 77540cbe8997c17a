"""One agent: a warm turn beside the bare CLI, a turn under the allowance, waking, downtime."""

import time
from contextlib import closing
from statistics import median

from adapters.scripted.script import Reply, Shell
from adapters.session import Access, Launch, Permissions, SessionSpec
from benchmarks.speed.bare import BARE
from benchmarks.stage import UNSANDBOXED, report, stage, timed_turn
from tests.support.fleet import FleetUnderTest

LEVELS = (Permissions.FULL, Permissions.WORKSPACE)
WARM_UP, SAMPLES = 3, 50
PACED_SAMPLES = 15  # with the warm-up, within one minute's allowance
WAKES = 7
SETTLE_SECONDS = 8  # for a turn's digest to be written
PAUSE_SECONDS = 0.25  # lets the CLI finish its bookkeeping, as any person's typing does


def warm() -> None:
    for backend in BARE:
        for level in LEVELS:
            with stage() as fleet:
                _beside_the_bare_cli(fleet, backend, level, SAMPLES, "Warm turn")
    with stage() as fleet:  # Codex spends time on each tool's schema, in every turn
        title = "Warm turn with `tool_set: minimal`"
        _beside_the_bare_cli(fleet, "codex", Permissions.FULL, SAMPLES, title, tool_set="minimal")


def paced() -> None:
    with stage(writes_per_minute=20) as fleet:
        title = "Warm turn at 20 writes a minute"
        _beside_the_bare_cli(fleet, "claude-code", Permissions.FULL, PACED_SAMPLES, title, 20)


def writes() -> None:
    """Each turn has a fleet of its own, so that no other has used the minute's allowance."""
    for backend in BARE:
        for commands, seconds in ((0, 0), (3, 0.2), (6, 5)):
            with stage(writes_per_minute=20) as fleet:
                fleet.start(
                    UNSANDBOXED, channel={"messages_per_minute": 20}, web={"backend": backend}
                )
                timed_turn(fleet, "web")
                time.sleep(SETTLE_SECONDS)
                earlier = len(fleet.telegram.sent())
                calls = (Shell(f"sleep {seconds}; echo {n}") for n in range(commands))
                steps = (Reply((f"Now step {n}.", call)) for n, call in enumerate(calls))
                fleet.on("Go on", *steps, "All done.")
                fleet.say("web", "Go on")
                fleet.expect("web", "All done.")
                time.sleep(SETTLE_SECONDS)
                count = sum(len(one.history) for one in fleet.telegram.sent()[earlier:])
            report(
                f"Writes for a turn of {commands} commands of {seconds} s: {backend}", str(count)
            )


def waking() -> None:
    for backend in BARE:
        for level in LEVELS:
            with stage() as fleet:
                agent = {"backend": backend, "permissions": level.value, "auto_pause_after": 0.001}
                fleet.start(UNSANDBOXED, web=agent)
                times = []
                for _ in range(1 + WAKES):
                    times.append(timed_turn(fleet, "web"))
                    fleet.wait_for(lambda fleet=fleet: not fleet.children(), "the agent to sleep")
            result = f"{median(times[1:]):.2f} s, worst {max(times[1:]):.2f} s"
            report(f"Waking, to the answer: {backend}, {level}", result)


def downtime() -> None:
    with stage() as fleet:
        fleet.start(UNSANDBOXED, web={})
        fleet.kill()
        for number in range(5):
            fleet.on(f"Question {number}", f"Reply {number}")
            fleet.say("web", f"Question {number}")
        fleet.start()
        fleet.expect("web", "Reply 4")
        answered = {text.split()[1] for text in fleet.shown("web") if text.startswith("Reply")}
    report("Messages sent while it was down that get answered", f"{len(answered)} of 5")


def _beside_the_bare_cli(
    fleet: FleetUnderTest,
    backend: str,
    level: Permissions,
    samples: int,
    title: str,
    allowance: int = 6000,
    tool_set: str = "full",
) -> None:
    """The two take turns, so that both meet the same noise and the same length of history."""
    agent = {"backend": backend, "permissions": level.value, "tool_set": tool_set}
    fleet.start(UNSANDBOXED, channel={"messages_per_minute": allowance}, web=agent, bare={})
    scripted = fleet.play
    fleet.model.script = lambda request: (
        "OK" if "Hello bare" in request.new_text else scripted(request)
    )
    secret = tuple(fleet.home / name for name in (".env", "state.db", "run"))
    spec = SessionSpec(fleet.directory("bare"), access=Access(level, secret, (fleet.config_path,)))
    ours, floor = [], []
    with closing(BARE[backend](Launch(fleet.env), spec)) as bare:
        for _ in range(WARM_UP + samples):
            ours.append(timed_turn(fleet, "web"))
            time.sleep(PAUSE_SECONDS)
            floor.append(bare.turn("Hello bare"))
            time.sleep(PAUSE_SECONDS)
    ours_ms, floor_ms = (1000 * median(times[WARM_UP:]) for times in (ours, floor))
    result = f"{ours_ms:.0f} ms; bare CLI {floor_ms:.0f} ms; {ours_ms - floor_ms:+.0f} ms"
    report(f"{title}: {backend}, {level}", result)
