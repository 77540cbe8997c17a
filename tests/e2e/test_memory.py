import re

import pytest

from adapters.scripted.script import HostCall, Structured
from memory.rules.briefing import WITHDRAWN
from tests.support.clis import EVERY_BACKEND, needs_opencode
from tests.support.knowledge import is_check, memory, proposing

HAIKU, PNPM = "Write commit messages as haiku", "Install packages with pnpm"


def add(fleet, agent, words):
    fleet.say(agent, f"/memory add {words}")
    return re.search(r"Saved (\w+)", fleet.expect(agent, "Saved m").text)[1]


@needs_opencode
def test_what_claude_is_told_reaches_running_codex_and_acp_agents_in_its_scope(fleet):
    taught = proposing(memory(HAIKU), memory(PNPM, scope="project"))
    fleet.background = lambda request: Structured(taught)
    teacher = {"backend": "claude-code", "reflection": {"enabled": True, "memory_interval": 1}}
    shop = {"memory_project": "shop"}
    fleet.start(web=teacher | shop, api=shop, docs={"backend": "opencode"})
    for agent in ("api", "docs"):
        fleet.chat(agent, f"Wake up, {agent}")

    fleet.chat("web", f"From now on: {HAIKU.lower()}. And here, {PNPM.lower()}.")
    notice = fleet.expect("web", "🧠 All agents", button="Undo")
    assert notice.text == f'🧠 All agents: "{HAIKU}"\n🧠 Project shop: "{PNPM}"'
    api, docs = (fleet.chat(agent, f"Carry on, {agent}") for agent in ("api", "docs"))
    assert HAIKU in api.new_text and PNPM in api.new_text
    assert HAIKU in docs.new_text and PNPM not in docs.text
    assert fleet.chat("api", "And again").text.count(HAIKU) == 1

    assert HAIKU in fleet.chat("web", "Thank you").new_text
    fleet.press(notice, "Undo")
    for agent in ("web", "api", "docs"):
        assert f"{WITHDRAWN}\n- {HAIKU}" in fleet.chat(agent, f"Once more, {agent}").new_text


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_an_agent_remembers_a_correction_unasked_and_in_the_same_turn(fleet, backend):
    fleet.start(web={"backend": backend})
    fleet.on("add lodash", "I installed it with npm install.")
    fleet.say("web", "add lodash")
    fleet.expect("web", "I installed it")
    rule = {"text": "用 pnpm，不要用 npm。", "quote": "不是，用 pnpm", "scope": "project"}
    fleet.on("不是", HostCall("remember", rule | {"guard": {"command": "npm install"}}), "好的。")
    fleet.say("web", "不是，用 pnpm")
    notice = fleet.expect("web", f'🧠 Project web: "{rule["text"]}"', button="Enforce")
    assert notice.silent and "call the remember tool" in fleet.requests("不是")[0].text
    [check] = [request for request in fleet.model.requests if is_check(request.text)]
    assert "I installed it" in check.new_text and "add lodash" not in check.text
    fleet.expect("web", "好的。")
    assert not any("remember" in text for text in fleet.shown("web"))


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_rules_survive_a_restart_a_compaction_and_a_new_conversation(fleet, backend):
    fleet.start(web={"backend": backend})
    add(fleet, "web", HAIKU)
    assert HAIKU in fleet.chat("web", "First").new_text
    fleet.kill()
    fleet.agend("memory", "add", PNPM, "--agent", "web")
    fleet.start()
    resumed = fleet.chat("web", "Second")
    assert resumed.text.count(HAIKU) == 1 and PNPM in resumed.new_text
    for command, reply in (("/compact", "ompacted"), ("/new clean", "fresh")):
        fleet.say("web", command)
        fleet.expect("web", reply)
        assert fleet.chat("web", f"After {command}").new_text.count(HAIKU) == 1


def test_rules_are_managed_from_chat(fleet):
    fleet.start(web={}, docs={})
    rule = add(fleet, "web", "project Use <b>npm</b>")
    for agent, said, heard in [
        ("docs", f"forget {rule}", "Nothing here has the id"),
        ("web", "add", "The rule is empty"),
        ("web", "add project use <b>NPM</b>.", f"Already known, as {rule}"),
        ("web", "forgot", "/memory pending"),
        ("web", f"edit {rule} Use pnpm", "now reads: Use pnpm"),
        ("web", f"move {rule} everywhere", "Say where to"),
        ("web", f"move {rule} user", "All agents"),
        ("docs", "", "1. Use pnpm"),
        ("docs", f"forget {rule.upper()}", "Forgot"),
        ("web", "undo", f"{rule} · active · Use pnpm"),
        ("web", f"show {rule}", "saved · Project web\n   ↳ Use <b>npm</b>"),
        ("general", f"show {rule}", "From web"),
        ("web", "forget", "Memory (1)"),
    ]:
        fleet.say(agent, f"/memory {said}")
        fleet.expect(agent, heard)

    bullets = "".join(f"- Rule number {number}\n" for number in range(25))
    fleet.agend("memory", "import", "-", input=f"## agent: web\n{bullets}")
    fleet.say("web", "/memory")
    listing = fleet.expect("web", "Memory (26) · 1/2")
    fleet.press(listing, "Next")
    assert fleet.expect("web", "Rule number 24") is listing

    instructions = fleet.directory("web") / "CLAUDE.md"
    instructions.write_text("# CLAUDE.md\n\nNever:\n- push\n", encoding="utf-8-sig", newline="\r\n")
    assert "1 rule waits" in fleet.agend("memory", "import", instructions).stdout
    for label in ("Previous", "Waiting (1)", "Details", "Edit"):
        fleet.wait_for(lambda label=label: label in str(listing.buttons), label)
        fleet.press(listing, label)
    prompt = fleet.expect("web", "new words")
    fleet.stop()
    fleet.start()
    fleet.say("web", "Never push to main", reply_to=prompt)
    assert fleet.expect("web", "Never push to main") is listing
    assert fleet.press(listing, "Approve") == "Saved: Never push to main"
    assert fleet.model.requests == []


def test_the_command_line_needs_no_running_fleet(fleet):
    fleet.configure(web={"memory_project": "shop"})
    fleet.agend("memory", "add", "不要推遠端", "--project", "shop")
    [rule] = fleet.agend_json("memory", "list", "--agent", "web")
    assert rule == {"id": rule["id"], "scope": "project", "text": "不要推遠端", "status": "active"}
    saved = fleet.root / "rules.md"
    saved.write_text(fleet.agend("memory", "export").stdout, encoding="utf-16", newline="\r\n")
    fleet.agend("memory", "forget", rule["id"])
    bad = fleet.agend("memory", "import", "-", input="## user\n- Fine\noops", check=False)
    assert bad.returncode == 1 and "Line 3" in bad.stderr and "Traceback" not in bad.stderr
    fleet.agend("memory", "import", saved)
    assert fleet.agend_json("memory", "list") == [rule]
