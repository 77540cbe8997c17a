import time
from types import SimpleNamespace

import pytest

from adapters.events import ApprovalRequested, Category, ToolFinished, ToolStarted
from agend.features.lifecycle import hangs
from agend.fleet import tracker
from tests.support.memory_backend import Gate

TIMEOUT = 10  # minutes
BUILD = ToolStarted("1", "Bash", Category.COMMAND, "make")


def alerts(fleet, agent):
    return [message for message in fleet.shown(agent) if (message.key or "").startswith("hang:")]


@pytest.fixture
async def alerts_after(fleet, monkeypatch):
    """Moves the clock on, and returns web's new alerts.

    One check looks at every agent, so an alert about api, which is silent, shows that it has run.
    """
    skipped = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(skipped), time_ns=time.time_ns)
    for module in (hangs, tracker):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(hangs, "CHECK_SECONDS", 0.001)
    await fleet.start(hang_detector={"timeout_minutes": TIMEOUT})
    await begin(fleet, "api")

    async def skip(minutes):
        web, api = len(alerts(fleet, "web")), len(alerts(fleet, "api"))
        skipped.append(minutes * 60)
        (witness,) = await fleet.until(lambda: alerts(fleet, "api")[api:])
        fleet.press(witness, "Wait")
        return alerts(fleet, "web")[web:]

    return skip


async def begin(fleet, agent):
    silence = Gate()
    fleet.on("slow job", silence)
    fleet.say(agent, "slow job")
    await silence.reached.wait()


async def hear(fleet, event):
    await fleet.app.driver.tracker.hear(fleet.agent("web"), event)


async def test_silence_raises_one_alert_and_another_only_after_wait(fleet, alerts_after):
    await begin(fleet, "web")
    (alert,) = await alerts_after(TIMEOUT + 1)
    assert "No sign of life" in alert.text
    assert await alerts_after(TIMEOUT + 1) == []
    fleet.press(alert, "Wait")
    (again,) = await alerts_after(TIMEOUT + 1)
    fleet.press(again, "Restart")
    await fleet.expect("web", "Restarted")


async def test_a_command_is_given_longer_but_only_while_it_runs(fleet, alerts_after):
    await begin(fleet, "web")
    await hear(fleet, BUILD)
    assert await alerts_after(TIMEOUT + 1) == []
    (alert,) = await alerts_after(TIMEOUT * hangs.COMMAND_PATIENCE)
    assert "make has been running" in alert.text
    await hear(fleet, ToolFinished(BUILD.call_id, True, ""))
    (alert,) = await alerts_after(TIMEOUT + 1)
    assert "No sign of life" in alert.text


async def test_waiting_for_the_person_is_no_hang(fleet, alerts_after):
    await begin(fleet, "web")
    await hear(fleet, ApprovalRequested("1", "Bash", detail="make"))
    assert await alerts_after(100 * TIMEOUT) == []
