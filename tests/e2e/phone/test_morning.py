"""What /status and `agend status` make of what the real CLIs report."""

import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from adapters.scripted.script import Refusal, Reply, Shell, WriteFile
from agend.features.progress.messages import TICK_SECONDS
from tests.support.clis import EVERY_BACKEND, needs_opencode
from tests.support.fleet import Gate
from tests.support.telegram import GROUP


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_status_tells_a_question_an_approval_and_a_failure_apart(fleet, backend):
    fleet.start(
        shop={"backend": backend, "permissions": "full"},
        db={"backend": backend, "permissions": "ask"},
    )
    edit = WriteFile(str(fleet.directory("shop") / "orders.sql"), "select 1;\n")
    question = "## Done\n\nIt is migrated. **Drop `legacy` too?**\n\n1. Yes\n2. Later"
    fleet.on("migrate", Reply(("Let me write it.", edit)), question)
    fleet.on("wipe", Shell("touch wiped.txt"))
    fleet.say("shop", "migrate")
    fleet.say("db", "wipe")
    fleet.expect("shop", "It is migrated.")
    fleet.expect("db", "touch wiped.txt", button="Deny")

    fleet.say("general", "/status")
    status = fleet.expect("general", "✋ Needs you (2)")
    assert "\n   ❓ Drop legacy too?\n   ✏️ orders.sql" in status.text
    assert re.search(r"\ndb · .*\n   .*touch wiped.txt", status.text)
    group = str(GROUP).removeprefix("-100")
    links = {name: f"https://t.me/c/{group}/{fleet.topics[name]}" for name in ("shop", "db")}
    urls = [entity["url"] for entity in status.entities]
    assert dict(zip(status.styled("text_link"), urls, strict=True)) == links

    fleet.say("general", "/cancel db")
    fleet.expect("general", "Cancelled: db")
    fleet.expect("db", "The conversation is kept.")
    fleet.model.script = lambda request: Refusal(401, "invalid key")
    fleet.say("db", "and now?")
    fleet.expect("db", "its key was rejected")
    needs_you, failed, _ = fleet.agend("status").stdout.split("\n\n")
    assert f"{links['shop']}\n    ❓ Drop legacy too?\n    ✏️ orders.sql" in needs_you
    assert failed.startswith("⚠️ Failed (1)\n  db · ")


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_run_that_waits_for_a_limit_shows_as_failed_with_its_time_once(fleet, backend):
    if backend == "claude-code":  # only a subscription has such a limit
        del fleet.env["ANTHROPIC_API_KEY"]
        fleet.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up"
    zone, resets = "Asia/Kathmandu", int(time.time() + 7200) // 60 * 60 + 20
    fleet.start({"scheduler": {"default_timezone": zone}}, web={"backend": backend})
    fleet.model.script = lambda request: Refusal(429, usage_resets_at=resets)
    fleet.say("web", "count the pears")
    notice = fleet.expect("web", "has reached its usage limit")
    (clock,) = re.findall(r"\d+:\d\d", notice.text)
    minutes = (datetime.fromtimestamp(at, ZoneInfo(zone)) for at in (resets, resets + 60))
    assert clock in (f"{minute:%H:%M}" for minute in minutes)  # a CLI may round it up
    fleet.press(notice, f"Continue at {clock}")
    fleet.say("general", "/status")
    status = fleet.expect("general", "⚠️ Failed (1)\nweb · ")
    assert f"It continues at {clock}" in status.text

    fleet.say("general", "/cancel web")
    fleet.model.script = fleet.play
    fleet.on("and now?", "## Pears\n\nThere are **nine**.")
    fleet.say("web", "and now?")
    fleet.expect("web", "There are nine.")
    fleet.say("general", "/status")
    assert "\n   There are nine.\n" in fleet.expect("general", "✅ Finished (1)\nweb · ").text


@needs_opencode
def test_the_board_rests_while_agents_wait_and_all_of_them_take_one_command(fleet):
    backends = {"web": "claude-code", "api": "codex", "db": "opencode", "ml": "codex"}
    fleet.start({"permissions": "ask"}, **{n: {"backend": one} for n, one in backends.items()})
    fleet.model.script = lambda request: Shell("touch wiped.txt")
    for name in backends:
        fleet.say(name, "wipe it")
    board = fleet.expect("general", "✋ Waiting for you: 4")
    fleet.wait_for(lambda: board.pinned, "the pin")
    revisions = len(board.history)
    time.sleep(1.5 * TICK_SECONDS)
    assert len(board.history) == revisions and "Working" not in board.text

    def states():
        agents = fleet.agend_json("status")["instances"]
        return {agents[name]["state"] for name in backends}

    fleet.say("general", "/cancel all")
    fleet.wait_for(lambda: states() == {"idle"}, "every turn to end")
    fleet.say("general", "/pause all")
    fleet.wait_for(lambda: states() == {"paused"}, "every agent to pause")
    fleet.say("general", "/wake all")
    fleet.wait_for(lambda: states() <= {"idle", "sleeping"}, "every agent to resume")


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_an_agent_is_cancelled_paused_and_woken_by_name(fleet, backend):
    fleet.start(web={"backend": backend})
    fleet.on("count the pears", gate := Gate())
    fleet.say("web", "count the pears")
    gate.wait()
    fleet.say("general", "/cancel Web")
    assert "summary" not in fleet.expect("web", "The conversation is kept.").text
    gate.open()

    fleet.say("general", "/pause web")
    fleet.expect("general", "Paused: web")
    assert fleet.agend_json("status")["instances"]["web"]["state"] == "paused"
    fleet.say("general", "/wake web")
    fleet.expect("general", "web · 🟢 Awake")


@needs_opencode
def test_the_daily_summary_groups_the_agents(fleet):
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"  # about noon, far from the summary's own time
    defaults = {"cost_guard": {"timezone": zone}}
    agents = {"web": {"backend": "claude-code"}, "api": {}, "db": {"backend": "opencode"}}
    fleet.start(defaults, **agents)
    fleet.on("count the pears", "## Pears\n\nThere are **nine**.")
    fleet.on("migrate", "It is migrated. Drop `legacy` too?")
    fleet.say("web", "count the pears")
    fleet.say("api", "migrate")
    fleet.expect("web", "There are nine.")
    fleet.expect("api", "It is migrated.")
    fleet.model.script = lambda request: Refusal(401, "invalid key")
    fleet.say("db", "and now?")
    fleet.expect("db", "its key was rejected")

    due = datetime.now(ZoneInfo(zone)) + timedelta(minutes=1)
    fleet.configure(
        defaults | {"daily_summary": {"hour": due.hour, "minute": due.minute}}, **agents
    )
    fleet.agend("reload")
    summary = fleet.expect("general", "✋ Needs you (1)\napi · ", timeout=150)
    assert "❓ Drop legacy too?" in summary.text and "⚠️ Failed (1)\ndb · " in summary.text
    assert re.search(r"✅ Finished \(1\)\nweb · .*\n   There are nine\.", summary.text)
    assert summary.silent and summary.styled("text_link") == ["api", "db", "web"]
