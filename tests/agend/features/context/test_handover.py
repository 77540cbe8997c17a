"""Moving to another backend or model, by choice or because of a limit."""

from datetime import UTC, datetime

import pytest

from adapters.events import Cause, Failure
from adapters.session import Probe
from agend.features.context import failover, handover, limits
from tests.support.memory_backend import Gate, MemoryBackend
from tests.support.memory_fleet import SECRET

REQUEST = f"deploy with {SECRET}"


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setattr(handover, "is_installed", lambda name, _: name in ("claude-code", "codex"))


async def run(fleet, text):
    fleet.say("web", text)
    await fleet.idle()
    return fleet.script.prompts[-1]


async def hit_the_limit(fleet, *, resets_in=3600):
    resets_at = resets_in and datetime.fromtimestamp(fleet.now + resets_in, UTC)
    await fleet.start(cost_guard={"timezone": "UTC"})
    fleet.on("deploy", Failure(Cause.USAGE_LIMIT, resets_at=resets_at))
    fleet.say("web", REQUEST)
    return await fleet.expect("web", "usage limit")


def files_with_the_secret(fleet):
    files = (path for path in fleet.home.root.rglob("*") if path.is_file())
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


async def test_the_new_backend_writes_the_summary_and_is_given_it(fleet, monkeypatch):
    asked, ask = [], MemoryBackend.ask
    monkeypatch.setattr(
        MemoryBackend, "ask", lambda b, query: asked.append(b.name) or ask(b, query)
    )
    await fleet.start({"web": {"backend": "claude-code", "model": "opus"}})
    await run(fleet, "We decided to use Redis.")
    await run(fleet, "/backend codex")
    session, prompt = await run(fleet, "carry on")
    assert set(asked) == {"codex"}
    assert (session.backend, session.spec.model, session.spec.resume) == ("codex", None, None)
    assert "- We decided to use Redis." in prompt.context
    assert "USER: We decided to use Redis." in prompt.context
    assert fleet.posted[-1].appendix.startswith("📋 Resume from previous session:")
    await run(fleet, "and on")
    assert fleet.posted[-1].appendix == ""


async def test_a_model_chosen_while_a_move_waits_is_kept_and_each_backend_has_its_own(fleet):
    await fleet.start()
    fleet.say("web", "/model opus")
    fleet.on("work", gate := Gate(), "Done.")
    fleet.say("web", "work")
    await gate.reached.wait()
    assert "when this turn ends" in fleet.say("web", "/backend codex").text
    fleet.say("web", "/model X")
    gate.open()
    session, _ = await run(fleet, "next")
    assert (session.backend, session.spec.model) == ("codex", "X")
    fleet.say("web", "/backend claude")
    session, _ = await run(fleet, "back")
    assert (session.backend, session.spec.model) == ("claude-code", "opus")


async def test_a_backend_that_cannot_be_used_changes_nothing_and_the_request_is_kept(fleet):
    fleet.script.probes["codex"] = Probe("1.0", failure=Failure(Cause.NOT_LOGGED_IN))
    fleet.press(await hit_the_limit(fleet), "Continue on Codex")
    refusal = await fleet.expect("web", "Codex is not logged in, so nothing has changed.")
    assert fleet.agent("web").settings.backend == "claude-code"
    assert "do not know that backend" in fleet.say("web", "/backend cobol").text
    fleet.script.probes.clear()
    fleet.press(refusal, "Continue on Codex")
    await fleet.expect("web", "OK")
    assert fleet.prompts()[-1].text == REQUEST


@pytest.mark.parametrize(
    ("button", "backend"), [("Continue on Codex", "codex"), ("Continue at 01:00", "claude-code")]
)
async def test_a_secret_reaches_the_second_attempt_and_is_not_on_disk_meanwhile(
    fleet, button, backend
):
    notice = await hit_the_limit(fleet)
    fleet.now += 7200
    fleet.press(notice, button)
    assert files_with_the_secret(fleet) == [".env"]
    await fleet.expect("web", "OK")
    session, prompt = fleet.script.prompts[-1]
    assert (session.backend, prompt.text) == (backend, REQUEST)
    assert files_with_the_secret(fleet) == [".env"]
    assert SECRET not in repr([fleet.posted, fleet.script.queries])


async def test_waiting_for_the_reset_outlasts_a_restart_but_the_secret_does_not(fleet):
    fleet.press(await hit_the_limit(fleet), "Continue at 01:00")
    await fleet.stop()
    fleet.now += 7200
    await fleet.start()
    await fleet.expect("web", "OK")
    assert fleet.prompts()[-1].text.startswith("deploy with [redacted]")


async def test_work_that_waited_for_the_reset_is_held_if_its_agent_was_removed(fleet, monkeypatch):
    monkeypatch.setattr(limits, "CLOCK_CHECK_SECONDS", 0.001)
    fleet.press(await hit_the_limit(fleet), "Continue at 01:00")
    web = fleet.agent("web")
    fleet.configure({"api": {}})
    await fleet.until(lambda: "web" not in fleet.app.agents)
    fleet.now += 7200
    await fleet.until(web.inbox.count)
    fleet.configure()
    await fleet.expect("web", "Held, not run")
    await fleet.idle()
    assert len(fleet.prompts()) == 1


async def test_with_no_reset_time_there_is_one_retry_button(fleet):
    notice = await hit_the_limit(fleet, resets_in=None)
    assert [row[0].label for row in notice.buttons] == ["Continue on Codex", "Retry"]


async def test_failover_tries_each_model_once_and_goes_back_in_time(fleet):
    web = {"backend": "codex", "model": "first", "model_failover": ["second", "third"]}
    await fleet.start({"web": web})
    for cue in ["build"] * 2 + ["again"] * 3:
        fleet.on(cue, Failure(Cause.RATE_LIMIT))
    await run(fleet, "build")
    assert "Continuing with third" in fleet.posted[-2].text
    await run(fleet, "stay")
    fleet.now += failover.FAILOVER_SECONDS
    await run(fleet, "again")
    assert fleet.posted[-1].text.startswith("⚠️")
    await run(fleet, "once more")
    models = " ".join(session.spec.model for session, _ in fleet.script.prompts)
    assert models == "first second third third first second third first"
