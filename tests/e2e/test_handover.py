"""Moving work to another backend or model, by choice or because of a limit."""

import re
import sqlite3
import time
from contextlib import closing

from adapters.scripted.script import Refusal
from tests.support.fleet import Gate

DECISION = "We decided to store sessions in Redis."


def usage_limit(request):
    return Refusal(429, usage_resets_at=int(time.time() + 3600))


def let_the_reset_time_pass(fleet):
    with closing(sqlite3.connect(fleet.home / "state.db")) as db, db:
        for owner, key, stored in db.execute("SELECT * FROM store").fetchall():
            if key in ("context.waiting", "context.failover"):
                passed = re.sub(r'"(at|until)": [\d.]+', r'"\1": 0', stored)
                db.execute("REPLACE INTO store VALUES (?, ?, ?)", (owner, key, passed))


def test_a_decision_made_on_claude_reaches_codex(fleet):
    missing = {"kiro-cli": {"command": str(fleet.root / "no-kiro")}}
    web = {"backend": "claude-code", "model": "claude-haiku-4-5", "backend_options": missing}
    fleet.start(web=web | {"effort": "max"})
    assert fleet.chat("web", DECISION).api == "anthropic"
    fleet.say("web", "/memory add Indent with tabs")
    fleet.say("web", "/backend kiro")
    fleet.expect("web", "Kiro is not installed, so nothing has changed.")
    fleet.say("web", "/backend")
    assert "Kiro" not in str(fleet.expect("web", button="Continue on Codex").buttons)
    fleet.say("web", "/backend codex")
    fleet.expect("web", "Now on Codex.")
    request = fleet.chat("web", "carry on")
    assert (request.api, "claude" in request.model) == ("responses", False)
    assert request.body["reasoning"].get("effort") != "max"
    assert f"## Key decisions\n- {DECISION}" in request.text
    assert f"USER: {DECISION}" in request.text
    assert "Indent with tabs" in request.text
    assert "\n\n📋 Resume from previous session:" in fleet.shown("web")[-1]


def test_a_usage_limit_offers_the_reset_time_across_a_restart_or_another_backend(fleet):
    fleet.start(web={"backend": "codex"})
    fleet.on("build it", usage_limit)
    fleet.say("web", "build it")
    notice = fleet.expect("web", button="Continue at")
    fleet.on("build it", "Built after the reset.")
    fleet.press(notice, "Continue at")
    fleet.expect("web", "Will continue at")
    assert fleet.stop() == 0
    assert len(fleet.requests("build it")) == 1
    let_the_reset_time_pass(fleet)
    fleet.start()
    fleet.expect("web", "Built after the reset.")

    fleet.on("ship it", usage_limit)
    fleet.say("web", "ship it")
    notice = fleet.expect("web", button="Continue at")
    fleet.on("ship it", "Shipped.")
    fleet.press(notice, "Continue on Claude Code")
    fleet.expect("web", "Shipped.")
    request = fleet.requests("ship it")[-1]
    assert request.api == "anthropic"
    assert "Built after the reset." in request.text


def test_failover_tries_each_model_once_and_goes_back_when_the_limit_has_reset(fleet):
    limited = {"first", "second"}

    def reply(request):
        if request.model not in limited:
            return f"By {request.model}."
        is_plain_rate_limit = request.model == "first"
        return Refusal(429) if is_plain_rate_limit else usage_limit(request)

    fleet.model.script = reply
    fleet.start(web={"model": "first", "model_failover": ["second", "third"]})
    fleet.say("web", "build it")
    fleet.expect("web", "By third.")
    fleet.expect("web", "Continuing with third.")
    limited.add("third")
    let_the_reset_time_pass(fleet)
    fleet.say("web", "again")
    fleet.expect("web", "reached its usage limit")
    limited.clear()
    fleet.say("web", "once more")
    fleet.expect("web", "By first.")
    models = [request.model for request in fleet.requests()]
    assert models == [*["first", "second", "third"] * 2, "first"]


def test_a_cancelled_move_changes_nothing_and_a_model_chosen_before_a_move_is_kept(fleet):
    fleet.start(web={"backend": "claude-code"})
    fleet.chat("web", DECISION)
    fleet.background = summary = Gate()
    fleet.say("web", "/backend codex")
    summary.wait()
    fleet.say("web", "then deploy")
    fleet.say("web", "/cancel")
    fleet.expect("web", "The conversation is kept.")
    fleet.expect("web", "then deploy", button="Run")
    summary.open()

    fleet.on("keep working", turn := Gate())
    fleet.say("web", "keep working")
    turn.wait()
    request = fleet.requests("keep working")[-1]
    assert (request.api, "<work_summary>" in request.text) == ("anthropic", False)
    fleet.say("web", "/backend codex")
    fleet.say("web", "/model gpt-chosen")
    fleet.press(fleet.expect("web", "Codex does not list", button="Use it anyway"), "Use it anyway")
    turn.open()
    fleet.expect("web", "Now on Codex.")
    request = fleet.chat("web", "carry on")
    assert (request.api, request.model) == ("responses", "gpt-chosen")
    assert fleet.requests("then deploy") == []
