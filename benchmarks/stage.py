"""The installed `agend`, with real CLIs, a scripted model and the loopback Telegram."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.fleet import FleetUnderTest
from tests.support.model import ScriptedModel
from tests.support.telegram import BOT, LoopbackTelegram

# What the published figures were measured with, unless they name another level.
UNSANDBOXED = {"permissions": "full"}


@contextmanager
def stage(writes_per_minute: int | None = None) -> Iterator[FleetUnderTest]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root,
        ScriptedModel() as model,
        LoopbackTelegram(writes_per_minute=writes_per_minute) as telegram,
    ):
        fleet = FleetUnderTest(Path(root), model, telegram)
        try:
            yield fleet
        finally:
            fleet.close()


def timed_turn(fleet: FleetUnderTest, agent: str, text: str = "Hello") -> float:
    """Seconds from Telegram having the message to Telegram having the answer, "OK"."""
    messages = fleet.telegram.messages
    start = len(messages)
    said = fleet.say(agent, text)

    def answered() -> float | None:
        answers = (m for m in messages[start:] if m.user == BOT and "OK" in m.text.splitlines())
        return next((answer.at for answer in answers), None)

    return float(fleet.wait_for(answered, "an answer", timeout=120) - said.at)


def pss_mb(processes: list[psutil.Process]) -> float:
    """Proportional set size: a page that several processes share is counted once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def cpu_share(process: psutil.Process, seconds: float) -> float:
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return float(sum(process.cpu_times()[:2]) - before) / seconds


def report(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)
