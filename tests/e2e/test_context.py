"""Summaries, compaction, new conversations and gatekeeper mode, through the real CLIs."""

import re

from adapters.scripted.script import NativeCall, Refusal, Reply, Shell
from tests.support.fleet import Gate

DECISION = "We decided to store sessions in Redis."
HEADINGS = ("Current task", "Done", "Key decisions", "Current state", "Pending", "Risks")
CODEX_WINDOW = 258_400


def start(fleet, backend="codex", defaults=None, **context):
    """Summaries are on, and the model numbers each one that it writes."""
    asked = []

    def summarise(request):
        asked.append(request)
        return "\n".join(f"## {name}\n- {name} {len(asked)}" for name in HEADINGS)

    fleet.background = summarise
    fleet.start(
        {"context": {"enabled": True} | context} | (defaults or {}), web={"backend": backend}
    )
    return asked


def written(fleet, name="context-summary.md"):
    path = fleet.home / "agents/web" / name
    return path.read_text() if path.exists() else ""


def wait_for_summary(fleet, number):
    fleet.wait_for(lambda: f"Current task {number}" in written(fleet), f"summary {number}")


def use_context(fleet, share):
    fleet.on(f"fill to {share}", Reply((f"At {share}.",), input_tokens=int(share * CODEX_WINDOW)))
    fleet.say("web", f"fill to {share}")
    fleet.expect("web", f"At {share}.")


def test_a_summary_is_written_silently_every_so_many_messages_and_delays_no_turn(fleet):
    start(fleet, every_messages=4, summary_path="notes/summary.md")
    (fleet.directory("web") / "docs").mkdir()
    (fleet.directory("web") / "docs/task-board.md").write_text("- [ ] Ship the board item")
    summarise, slow = fleet.background, Gate()
    fleet.background = lambda request: (slow(request), summarise(request))[1]
    fleet.chat("web", DECISION)
    fleet.expect("web", "\n\n📋 No previous session summary found. Starting fresh.")
    assert not slow.reached.is_set()
    fleet.chat("web", "second")
    slow.wait()
    fleet.chat("web", "third")
    slow.open()
    wait_for_summary(fleet, 1)
    [request] = filter(fleet.is_background, fleet.model.requests)
    assert DECISION in request.text
    assert "Ship the board item" in request.text
    copy = fleet.directory("web") / "notes/summary.md"
    fleet.wait_for(lambda: copy.exists() and copy.read_text() == written(fleet))
    assert sum("Answer" in text or "Current task" in text for text in fleet.shown("web")) == 3


def test_thresholds_fire_once_and_compaction_gives_the_summary_back(fleet):
    asked = start(fleet)
    use_context(fleet, 0.35)
    wait_for_summary(fleet, 1)
    use_context(fleet, 0.4)
    use_context(fleet, 0.65)
    fleet.wait_for(lambda: "automatic compaction happened=true" in fleet.output)
    assert len(asked) == 2
    assert "summary forced" in fleet.output
    assert "Current task 2" in fleet.chat("web", "carry on").new_text
    assert "Current task" not in fleet.chat("web", "and on").new_text
    assert not any("ompact" in text or "Current task" in text for text in fleet.shown("web"))


def test_a_subagent_triggers_a_summary_and_context_shows_it_with_a_way_to_compact(fleet):
    asked = start(fleet, "claude-code")
    fleet.on(
        "delegate", NativeCall("Agent", {"description": "Survey", "prompt": "SURVEY"}), "Sent."
    )
    fleet.on("SURVEY", "Three files.")
    fleet.say("web", "delegate")
    wait_for_summary(fleet, 1)
    assert re.search(r"<subagent_result>\s+Survey\s+Three files", asked[0].text)
    fleet.say("web", "/context")
    shown = fleet.expect("web", re.compile(r"Context in use: \d+%"), button="Compact now")
    assert all(name in shown.text for name in HEADINGS)
    fleet.press(shown, "Compact now")
    fleet.expect("web", "Compacted.")
    assert "<work_summary>" in fleet.chat("web", "carry on").new_text


def test_new_resumes_from_the_summary_even_without_a_model_and_new_clean_does_not(fleet):
    start(fleet)
    fleet.background = lambda request: Refusal(400)
    fleet.on(DECISION, Shell("echo tool-noise"), "Noted.")
    fleet.say("web", DECISION)
    fleet.expect("web", "Noted.")
    fleet.say("web", "/new")
    assert DECISION in fleet.expect("web", "📋 Resume from previous session:").text
    request = fleet.chat("web", "what next")
    assert DECISION in request.text
    assert "tool-noise" not in request.text
    assert sum("Resume from" in text for text in fleet.shown("web")) == 1

    fleet.say("web", "/new clean")
    fleet.expect("web", "without the summary")
    fleet.say("web", "/compact")
    fleet.expect("web", "nothing to compact")
    assert "Redis" not in fleet.chat("web", "another subject").text
    fleet.say("web", "/context")
    assert "Redis" not in fleet.expect("web", "Context in use").text
    assert any(DECISION in path.read_text() for path in fleet.home.glob("agents/web/summaries/*"))


def test_a_projects_summary_seeds_the_first_conversation_in_the_fleets_language(fleet):
    start(fleet, defaults={"locale": "zh-TW"})
    (fleet.directory("web") / "docs").mkdir()
    (fleet.directory("web") / "docs/context-summary.md").write_text("## Key decisions\n1. 使用 JWT")
    assert "使用 JWT" in fleet.chat("web", "開始吧").text
    fleet.expect("web", re.compile(r"^Answer.*📋 接續上一段對話：.*使用 JWT", re.DOTALL))
    fleet.say("web", "/context")
    fleet.expect("web", "\n關鍵決策\n• 使用 JWT")


def test_a_summary_that_a_crash_cut_off_is_written_later_and_serves_a_failed_resume(fleet):
    start(fleet, every_messages=2)
    summarise, fleet.background = fleet.background, (stuck := Gate())
    fleet.chat("web", DECISION)
    stuck.wait()
    fleet.kill()
    fleet.background = summarise
    for transcript in fleet.root.glob("home/**/rollout-*.jsonl"):
        transcript.unlink()
    fleet.start()
    wait_for_summary(fleet, 1)
    stuck.open()
    request = fleet.chat("web", "carry on")
    assert "Current task 1" in request.new_text
    assert f"USER: {DECISION}" in request.new_text
    assert "\n\n📋 Resume from previous session:" in fleet.shown("web")[-1]


def test_a_real_loop_gets_one_alert_and_a_summary_and_is_not_stopped(fleet):
    start(fleet, alert_on=["repeated_tool_call"])
    for episode, button in enumerate(["New conversation", "Cancel"], 1):
        still_going = Gate()
        fleet.on(f"fix bug {episode}", *[Shell("cat src/ghost.py")] * 4, still_going)
        fleet.say("web", f"fix bug {episode}")
        alert = fleet.expect("web", "🚨 Hallucination Detected (signal: missing_file)")
        assert "src/ghost.py" in alert.text
        still_going.wait()
        fleet.wait_for(lambda: written(fleet), "a summary")
        fleet.press(alert, button)
        fleet.expect("web", "Cancelled. The conversation is kept.")
        if button == "New conversation":
            fleet.expect("web", "📋 Resume from previous session:")
        assert sum("🚨" in text for text in fleet.shown("web")) == episode
        still_going.open()


def test_gatekeeper_mode_starts_each_turn_from_the_summary_and_the_last_exchange(fleet):
    start(fleet, mode="gatekeeper")
    fleet.on(DECISION, Shell("echo tool-noise"), "TODO: write the migration.")
    fleet.say("web", DECISION)
    fleet.expect("web", "TODO: write the migration.")
    fleet.chat("web", "second\n```\nold-code\n```")
    fleet.chat("web", "third\n```\nrecent-code\n```")
    request = fleet.chat("web", "fourth")
    for kept in (DECISION, "write the migration", "recent-code", "mention what is still pending"):
        assert kept in request.text
    assert "tool-noise" not in request.text
    assert "old-code" not in request.text
    assert written(fleet, "history.txt").startswith(f"USER: {DECISION}\nASSISTANT: TODO")
    assert "## Last turns" in written(fleet, "current-summary.md")
    assert "- [ ] TODO: write the migration." in written(fleet, "pending-tasks.md")
    assert sum("📋" in text for text in fleet.shown("web")) == 1
