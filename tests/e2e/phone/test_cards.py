"""Approvals and questions: what they say, and answering them in words."""

import pytest

from adapters.scripted.script import Ask, HostCall, NativeCall, Reply, Shell
from tests.support.clis import EVERY_BACKEND

pytestmark = pytest.mark.parametrize("backend", EVERY_BACKEND)

WHY = "Publish the package"
LEAVE = {"command": "touch ../published", "description": WHY}
CODEX_LEAVE = {"cmd": LEAVE["command"], "justification": WHY}
ASKS_BY_DEFAULT = {
    "claude-code": NativeCall("Bash", LEAVE | {"dangerouslyDisableSandbox": True}),
    "codex": NativeCall("exec_command", CODEX_LEAVE | {"sandbox_permissions": "require_escalated"}),
    "opencode": NativeCall("bash", LEAVE | {"command": "touch published"}),
}


def heard(fleet):
    return [request.new_text for request in fleet.requests()]


def test_an_approval_says_who_what_and_why_and_a_reply_denies_it_in_that_turn(fleet, backend):
    fleet.start(web={"backend": backend})
    rule = "Never publish on a Friday"
    remember = HostCall("remember", {"text": rule, "quote": rule, "scope": "agent"})
    fleet.on("ship it", Reply(("Shipping.", ASKS_BY_DEFAULT[backend])), remember, "Held back.")
    fleet.say("web", "ship it")

    card = fleet.expect("web", "published", button="Deny")
    why = "No sandbox, so commands ask" if backend == "opencode" else "Runs outside the sandbox"
    assert card.text.startswith(f"🔐 web wants to run a command\n💬 {WHY}\n⚠️ {why}\n")
    fleet.say("web", rule, reply_to=card)

    fleet.expect("web", "Held back.")
    assert fleet.expect("web", f"Denied: “{rule}”") is card
    assert "Reply to deny" in card.history[0].text and "Reply to deny" not in card.text
    _, denied, noted = heard(fleet)
    assert rule in denied and "Noted." in noted  # the words count as the person's own
    assert not list(fleet.root.glob("work/**/published"))


def test_text_sent_behind_a_guards_card_is_acknowledged_and_can_answer_it(fleet, backend):
    fleet.start(web={"backend": backend, "guards": [{"command": "git push", "action": "ask"}]})
    fleet.on("ship it", Shell("git push"), "I'll open one.")
    fleet.say("web", "ship it")
    fleet.expect("web", "git push", button="Deny")

    fleet.say("web", "open a pull request")
    fleet.press(fleet.expect("web", "waiting for your approval"), "Deny, and send this now")

    fleet.expect("web", "I'll open one.")
    fleet.settle("web")
    assert ["open a pull request" in text for text in heard(fleet)] == [False, True]


def test_questions_keep_their_descriptions_and_take_several_taps_or_words(fleet, backend):
    fleet.start(web={"backend": backend})
    several = backend != "codex"  # which has no multiple choice
    checks = Ask("Which checks?", ("Lint", "Types"), ("Quick", "Thorough"), multiple=several)
    prepared = Reply(("I tried both:\n- **Lint** finds 3\n- **Types** finds 9", checks))
    fleet.on("set it up", prepared, Ask("Which size?", ("Small", "Large")), "Set up.")
    fleet.say("web", "set it up")

    question = fleet.expect("web", "• Lint — Quick\n• Types — Thorough")
    findings = fleet.expect("web", "• Lint finds 3")
    assert findings.silent and findings.id < question.id
    for label in ("☐ Lint", "☐ Types", "Done") if several else ("Types",):
        fleet.press(question, label)
    fleet.expect("web", "Which size?")
    fleet.say("web", "enormous")

    assert fleet.expect("web", "Set up.").text.startswith("Set up.")
    _, ticked, typed = heard(fleet)
    assert ("Lint, Types" if several else "Types") in ticked and "enormous" in typed


def test_what_was_allowed_from_now_on_is_listed_and_asks_again_once_revoked(fleet, backend):
    fleet.start(web={"backend": backend, "permissions": "ask"})
    build = Shell("python3 -c 'print(6 * 7)'")
    fleet.on("build twice", build, build, "Built twice.")
    fleet.say("web", "build twice")
    fleet.press(fleet.expect("web", "6 * 7", button="Deny"), "Allow from now on")
    fleet.expect("web", "Built twice.")

    fleet.say("web", "/permissions")
    granted = fleet.expect("web", "1. Run python3 -c")
    assert granted.text.startswith("🔐 web · permissions: ask\n")
    assert "Revoked" in fleet.press(granted, "Revoke 1")

    fleet.on("once more", build, "Not built.")
    fleet.say("web", "once more")
    fleet.press(fleet.expect("web", "6 * 7", button="Deny"), "Deny")
    fleet.expect("web", "Not built.")
    assert sum("wants to" in text for text in fleet.shown("web")) == 2
