"""The fleet as it is found after a night."""

import re
from datetime import UTC, datetime

import pytest

from adapters.events import ApprovalRequested, Cause, Failure, Spent
from agend.channels.telegram.outbound.render import render
from agend.cli import health
from agend.features.usage.tracking import UsageTracker
from agend.fleet.work import Origin, Work
from tests.support.memory_backend import Gate, Run
from tests.support.memory_fleet import SECRET, moment

HOUR = 3600
TAIPEI = {"default_timezone": "Asia/Taipei"}
ASKING = {"db": "npm run migrate", "ops": "git push", "pay": "pip install stripe", "ui": "npm ci"}
TEN = ["web", "api", "docs", "shop", "ml", "bot", *ASKING]


async def work(fleet, name, *steps, origin=None, **fields):
    """Until the turn has ended, or waits for the person."""
    cue, agent = f"task {len(fleet.prompts())} of {name}", fleet.agent(name)
    fleet.on(cue, *steps)
    if origin:
        agent.submit(Work(origin, cue, **fields))
    else:
        fleet.say(name, cue)
    await fleet.until(lambda: fleet.prompts(cue) and (agent.waiting_for or not agent.busy))


def limit(fleet, hours):
    resets_at = datetime.fromtimestamp(fleet.now + hours * HOUR, UTC)
    return Failure(Cause.USAGE_LIMIT, resets_at=resets_at)


def standing(fleet, name="web"):
    agent = fleet.request("health")["instances"][name]
    return agent["group"], agent["last_line"]


async def a_night(fleet, locale="en"):
    fleet.now = moment("2030-01-01T23:00+08:00")
    await fleet.start({name: {} for name in TEN}, scheduler=TAIPEI, locale=locale)
    edits = [Run(writes=f"src/{name}.py") for name in ("price", "cart", "tax", "price", "fee")]
    await work(fleet, "web", *edits, "## Fixed\n\nAll **41 tests** pass.")
    await work(fleet, "shop", Run(writes="orders.sql"), "Migrated. Drop the old column too?")
    await work(fleet, "ml", Run(writes="train.py"), limit(fleet, 10))
    await work(fleet, "bot", Failure(Cause.NOT_LOGGED_IN))
    fleet.now += HOUR
    for name, command in ASKING.items():
        await work(fleet, name, Run(command, asks=ApprovalRequested(name, "Bash", detail=command)))
    await work(fleet, "api", Run(writes="denied.py", ok=False), "Nothing to change.")
    fleet.now += HOUR
    await work(fleet, "docs", Run(writes="README.md"), "The guide is rewritten.")
    fleet.now += 6 * HOUR


async def test_ten_agents_are_told_apart(fleet):
    await a_night(fleet)
    status = fleet.say("general", "/status")
    total, needs_you, failed, finished = status.text.split("\n\n")
    assert total == "Agents: 10"
    assert needs_you.startswith(
        "✋ Needs you (5)\nshop · 8h\n   ❓ Drop the old column too?\n   ✏️ orders.sql\n"
    )
    for name, command in ASKING.items():
        assert re.search(f"^{name} · 7h\n   .*{command}$", needs_you, re.MULTILINE)
    assert failed == (
        "⚠️ Failed (2)\n"
        "bot · 8h\n   Claude Code is not logged in, or its key was rejected.\n"
        "ml · 8h\n   Claude Code has reached its usage limit. It resets at 09:00.\n   ✏️ train.py"
    )
    assert finished == (
        "✅ Finished (3)\n"
        "docs · 6h\n   The guide is rewritten.\n   ✏️ README.md\n"
        "api · 7h\n   Nothing to change.\n"
        "web · 8h\n   All 41 tests pass.\n   ✏️ price.py, cart.py, tax.py +1"
    )
    assert (sorted(status.mentions), status.buttons) == (sorted(TEN), ())
    assert fleet.say("bot", "/status").text.startswith("bot · ⚠️ Failed\nClaude Code is not")


async def test_the_command_line_gets_the_same_with_its_released_fields(fleet):
    await a_night(fleet, "zh-TW")
    agents = fleet.request("health")["instances"]
    groups = ["needs_you"] * 5 + ["failed"] * 2 + ["finished"] * 3
    assert [agent["group"] for agent in agents.values()] == groups
    assert agents["web"] | {"working_directory": ""} == {
        "state": "idle",
        "activity": "🟢 待命",
        "backend": "claude-code",
        "model": None,
        "working_directory": "",
        "topic_id": None,
        "queued": 0,
        "healthy": True,
        "group": "finished",
        "since": fleet.now - 8 * HOUR,
        "link": "test://web",
        "last_line": "All 41 tests pass.",
        "notes": [],
        "changed": ["src/price.py", "src/cart.py", "src/tax.py", "src/fee.py"],
    }
    assert "test://docs\n    The guide is rewritten.\n    ✏️ README.md" in health._overview(
        fleet.request("health")
    )
    assert "✋ 等你回應（5）\nshop · 8 小時\n" in fleet.say("general", "/status").text


async def test_the_daily_summary_says_the_same_and_leaves_out_old_results(fleet, monkeypatch):
    trackers = []
    monkeypatch.setattr(UsageTracker, "_run", lambda tracker: trackers.append(tracker) or Gate()())
    await a_night(fleet)
    status = fleet.say("general", "/status").text
    fleet.now = moment("2030-01-02T21:00+08:00")
    trackers[-1].tick()
    summary = fleet.posted[-1]
    assert summary.text.startswith("📊 Daily summary · 2030-01-02\n")
    ageless = [re.sub(r"\d+h", "", text.split("\n\n")[1]) for text in (summary.text, status)]
    assert ageless[0] == ageless[1]
    assert "It hit a usage limit, which has reset since." in summary.text
    assert (sorted(summary.mentions), summary.buzz) == (sorted(TEN), False)

    fleet.now += 24 * HOUR
    trackers[-1].tick()
    assert fleet.posted[-1] is summary
    await work(fleet, "api", "Again.")
    fleet.now += 24 * HOUR
    trackers[-1].tick()
    assert "⚠️ Failed (2)" in fleet.posted[-1].text and "\nweb · " not in fleet.posted[-1].text


async def test_a_failure_shows_through_sleep_and_restarts_until_a_turn_gets_through(fleet):
    await fleet.start()
    await work(fleet, "web", Failure(Cause.UNREACHABLE))
    await fleet.app.sessions.sleep(fleet.agent("web"))
    await fleet.restart()
    fleet.on("never heard", gate := Gate())
    fleet.say("web", "never heard")
    await gate.reached.wait()
    assert standing(fleet) == ("working", "“never heard”")
    fleet.say("web", "/cancel")
    await fleet.idle()
    assert standing(fleet) == ("failed", "Claude Code could not reach its model.")
    await work(fleet, "web", "Back.")
    assert standing(fleet) == ("finished", "Back.")


async def test_a_turn_that_was_cut_off_has_failed_and_keeps_its_changes_when_it_goes_on(fleet):
    await fleet.start()
    fleet.on("long", Run(writes="a.py"), "Half way.", gate := Gate())
    fleet.say("web", "long")
    await gate.reached.wait()
    await fleet.until(lambda: standing(fleet) == ("working", "Half way."))
    await fleet.restart()
    assert standing(fleet) == ("failed", "Cut off when AgEnD stopped.")
    fleet.on("long", Run(writes="b.py"), "Done.")
    fleet.press(fleet.posted[-1], "Continue")
    await fleet.idle()
    assert "Done.\n✏️ a.py, b.py" in fleet.say("web", "/status").text


async def test_a_run_that_waits_for_a_reset_shows_until_it_is_cancelled(fleet):
    await fleet.start(scheduler=TAIPEI)
    await work(fleet, "web", limit(fleet, 2))
    notice = fleet.posted[-1]
    fleet.press(notice, "Continue at 10:00")
    await fleet.restart()
    await work(fleet, "web", "Something else.")
    assert standing(fleet) == ("failed", "⏰ At its usage limit. It continues at 10:00.")
    assert "will not continue" in fleet.say("web", "/cancel").text
    assert "will not continue" in fleet.footers[notice.key]
    assert standing(fleet) == ("finished", "Something else.")


@pytest.mark.parametrize(("reply", "line"), [("yes", "OK"), ("/cancel", "Checked.")])
async def test_a_question_outlasts_other_work_until_the_person_sees_to_it(fleet, reply, line):
    await fleet.start()
    await work(fleet, "web", "Deploy now?")
    await work(fleet, "web", "Checked.", origin=Origin.SCHEDULE)
    await fleet.restart()
    assert standing(fleet) == ("needs_you", "❓ Deploy now?")
    fleet.say("web", reply)
    await fleet.idle()
    assert standing(fleet) == ("finished", line)


async def test_questions_that_are_not_for_the_person_do_not_need_them(fleet):
    await fleet.start()
    await work(fleet, "web", "Which table?", origin=Origin.AGENT)
    await work(fleet, "web", "Unread. All well?", origin=Origin.SCHEDULE, silent=True)
    assert standing(fleet) == ("finished", "Which table?")


async def test_the_daily_limit_needs_you_and_a_pause_is_noted(fleet):
    await fleet.start({"web": {}, "api": {}, "new": {}}, cost_guard={"daily_limit_usd": 1})
    await work(fleet, "web", Spent(1, 1, 2), "Spent.")
    await work(fleet, "api", f"The key is {SECRET}")
    fleet.say("general", "/pause api new")
    status = fleet.say("general", "/status").text
    assert "✋ Needs you (1)\nweb · now\n   ⏸ Paused at the daily limit" in status
    assert status.endswith("\n   ⏸ Paused\n\n💤 Idle (1)\n⏸ Paused · new")
    assert SECRET not in str(fleet.request("health"))


async def test_240_agents_fit_one_message_and_each_group_is_a_tap_away(fleet):
    names = [f"agent-{number:03}" for number in range(240)]
    await fleet.start({name: {} for name in names})
    for name in names[:26]:
        await work(fleet, name, Run(writes="長" * 80), "長😀" * 200 + "嗎？")
    await work(fleet, names[26], Failure(Cause.BILLING))
    first = fleet.say("general", "/status")
    assert len(render(first, (), fleet.app.text)) == 1
    assert first.text.startswith("Agents: 240 · 1/3\n\n✋ Needs you (26)\n")
    fleet.press(first, "⚠️ Failed (1)")
    failed = fleet.posted[-1]
    assert (failed.key, failed.mentions) == (first.key, ("agent-026",))
    assert re.search(r"💤 Idle \(213\)\nagent-027, .* \+193$", failed.text)
    fleet.press(failed, "✋ Needs you (26)")
    seen = list(fleet.posted[-1].mentions)
    for _ in range(2):
        fleet.press(fleet.posted[-1], fleet.app.text("paging.next"))
        seen += fleet.posted[-1].mentions
    assert seen == names[:26]
