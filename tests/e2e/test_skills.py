"""A skill's way from a review to every agent that should have it, and the ways that can fail."""

import json
import re
import shutil
from pathlib import Path

import pytest

from adapters.scripted.script import Refusal, Shell, Structured, WriteFile
from tests.support.clis import PATH
from tests.support.fleet import NO_ACTION, Gate
from tests.support.knowledge import proposing
from tests.support.skills import skill_text, write_skill
from tests.support.telegram import STRANGER, TOKEN

UPDATE = "A skill update from your recent work"
ACP = "opencode" if shutil.which("opencode", path=PATH) else "codex"


def reflecting(**settings):
    return {"reflection": {"enabled": True, "notifications": "off"} | settings}


def propose(fleet, agent, *changes, name="deploy", scope="project"):
    """Have the agent's next skill review propose these. Returns the review's request."""
    skills = [
        {"scope": scope, "name": name, "change": c, "summary": c, "quote": c} for c in changes
    ]
    asked = []

    def review(request):
        if "This is a skill review" not in request.text or asked:
            return NO_ACTION
        asked.append(request)
        return Structured(proposing(skills=skills))

    fleet.background = review
    fleet.chat(agent, f"Work towards {changes[0]}")
    fleet.say(agent, "/reflection run")
    return fleet.wait_for(lambda: asked, "a skill review")[0]


def draft_in(request):
    return Path(re.findall(r"The draft is (\S+?SKILL\.md)", request.text)[-1])


def writes(*args, **fields):
    """A step that writes the draft with the CLI's own file tool."""
    return lambda request: WriteFile(str(draft_in(request)), skill_text(*args, **fields))


def appends(line):
    return lambda request: Shell(f"cd {draft_in(request).parent} && echo '{line}' >> SKILL.md")


def test_a_skill_goes_from_proposal_through_a_restart_and_a_tap_to_other_backends(fleet):
    shop = {"memory_project": "shop", "permissions": "ask"}
    web, api, ops = ({"backend": b} | shop for b in ("claude-code", "codex", ACP))
    fleet.start(reflecting(), web=web, api=api, ops=ops, blog={})
    propose(fleet, "web", "Tag before shipping", "Sign the tag")
    offer = fleet.expect("web", "New skill: deploy · Project shop", button="Approve")
    assert offer.silent and not any("Sign the tag" in text for text in fleet.shown("web"))
    fleet.kill()
    fleet.start()
    assert "Your skills" not in fleet.chat("api", "Awake before it is published").text

    fleet.press(offer, "Details")
    fleet.expect("web", re.compile("Quote.*Tag before shipping", re.S))
    fleet.on(UPDATE, writes(), "I checked the tag command.")
    assert fleet.press(offer, "Approve", user=STRANGER) == ""
    assert fleet.press(offer, "Approve") == "Approved. More in /reflection pending: 1."
    assert "Already handled" in fleet.press(offer, "Approve")
    report = fleet.expect("web", "Published skill deploy v1")
    assert "+Tag, then ship." in report.text and str(fleet.root) not in report.text
    assert [text for text in fleet.shown("web") if "I checked" in text] == [report.text]
    [update] = fleet.requests(UPDATE)
    assert "Work towards Tag" in update.text and not draft_in(update).parent.exists()
    assert fleet.cadence("web") == (0, 0)

    [main] = (fleet.home / "skills").rglob("SKILL.md")
    for agent in ("api", "ops", "web"):
        assert f"- deploy: Use to release. ({main})" in fleet.chat(agent, f"Hi {agent}").new_text
    assert "Use to release" not in fleet.chat("blog", "Hi blog").text
    fleet.on("Release it", Shell(f"cat {main}"), "Released.")
    fleet.say("api", "Release it")
    fleet.expect("api", "Released.")
    assert "Tag, then ship." in fleet.requests()[-1].tool_results[0]
    assert fleet.requests()[-1].text.count("- deploy:") == 1
    fleet.say("general", "/skills")
    fleet.expect("general", "deploy · uses: 1")
    fleet.say("blog", "/skills history deploy")
    fleet.expect("blog", "no skill called “deploy”")

    fleet.press(report, "Roll back")
    fleet.expect("web", "Removed skill deploy")
    assert "Do not use them: deploy" in fleet.chat("api", "And now?").new_text
    fleet.say("api", "/skills rollback deploy")
    fleet.expect("api", "Rolled deploy back to v1")
    assert main.read_text() == skill_text()


@pytest.mark.parametrize(
    ("backend", "permissions", "edit"),
    [
        ("claude-code", "workspace", appends("Sign it.")),
        ("codex", "ask", writes("lint", "Sign it.")),
    ],
    ids=["claude-code-workspace", "codex-ask"],
)
def test_without_buttons_a_sandboxed_agent_repairs_a_skill_where_it_lives(
    fleet, backend, permissions, edit
):
    main = write_skill(fleet.root / "home" / ".agents" / "skills", "lint")
    web = {"backend": backend, "permissions": permissions}
    fleet.start(reflecting(skill_write_approval=False), web=web)
    fleet.on(UPDATE, edit, "Checked.")
    propose(fleet, "web", "Sign it", name="lint")
    report = fleet.expect("web", "Published skill lint v2 · All agents").text
    assert "+Sign it." in report and "\n~/.agents/skills/lint\n" in report
    assert "Sign it." in main.read_text() and list(main.parent.iterdir()) == [main]
    assert list((fleet.home / "skills").iterdir()) == []
    assert not any("Repair skill" in text for text in fleet.shown("web"))


def test_a_stale_or_bad_update_leaves_the_skill_and_says_why(fleet):
    fleet.start(reflecting(), web={})
    root = fleet.directory("web") / ".claude" / "skills"
    main = write_skill(root)
    fleet.on("Use it", Shell(f"cat {main}"), "Used.")
    fleet.say("web", "Use it")
    fleet.expect("web", "Used.")
    review = propose(fleet, "web", "Sign the tag")
    assert json.dumps(skill_text()) in review.new_text
    offer = fleet.expect("web", "Repair skill: deploy")

    write_skill(root, "deploy", "First edit.")
    assert "Stale" in fleet.press(offer, "Approve")
    assert fleet.requests(UPDATE) == []
    fleet.on(UPDATE, appends("Signed."), gate := Gate("Checked."))
    fleet.press(fleet.expect("web", "has changed since, and"), "Apply to the present")
    gate.wait()
    write_skill(root, "deploy", "Second edit.")
    gate.open()

    fleet.on(UPDATE, writes("deploy", f"Log in with {TOKEN}"), "Checked.")
    fleet.press(fleet.expect("web", "has changed since, and"), "Apply to the present")
    refusal = fleet.expect("web", "SKILL.md seems to hold a secret, at line 5")
    fleet.say("general", "/reflection pending")
    fleet.expect("general", "Failed. SKILL.md seems to hold a secret")
    assert main.read_text() == skill_text("deploy", "Second edit.")
    fleet.on(UPDATE, appends("Signed." * 400), "Checked.")
    fleet.press(refusal, "Try again")
    report = fleet.expect("web", "Published skill deploy v2", button="Whole diff")
    assert "Project web\n.claude/skills/deploy\n" in report.text
    assert "seems to hold a secret" in fleet.requests(UPDATE)[-1].new_text
    fleet.press(report, "Whole diff")
    fleet.expect("web", "Signed." * 400)

    write_skill(root, "deploy", "Third edit.")
    assert "has changed since" in fleet.press(report, "Roll back")
    fleet.say("web", "/skills history deploy")
    history = fleet.expect("web", re.compile("by hand.*v2.*web: Sign the tag.*v1.*as found", re.S))
    fleet.press(history, "Back to v1")
    fleet.expect("web", "Rolled deploy back to v1, saved as v4")
    assert main.read_text() == skill_text("deploy", "Second edit.")

    for number in range(25):
        write_skill(root, f"extra-{number:02}")
    fleet.say("web", "/skills")
    fleet.press(fleet.expect("web", "Skills (26) · 1/2"), "Next")
    for typed, reply in {
        "2": "extra-24",
        "diff deploy 3": "+Third edit.",
        "rollback deploy v9": "has no v9",
        "rollback deploy 1": "already the same",
        "rollback extra-01": "has no history",
        "history ../deploy": "no skill called",
        "history": "/skills history NAME",
    }.items():
        fleet.say("web", f"/skills {typed}")
        fleet.expect("web", reply)


def test_an_update_that_is_cut_short_waits_and_can_go_on(fleet):
    def state():
        [proposal] = fleet.agend_json("reflection", "pending")
        return proposal

    fleet.start(reflecting(), web={})
    propose(fleet, "web", "Tag first", scope="user")
    offer = fleet.expect("web", "New skill: deploy")

    fleet.on("Be busy", busy := Gate())
    fleet.say("web", "Be busy")
    busy.wait()
    fleet.press(offer, "Approve")
    fleet.say("web", "/cancel")
    fleet.press(fleet.expect("web", button="Discard"), "Discard")
    busy.open()
    fleet.say("web", "/reflection pending")
    fleet.on(UPDATE, cancelled := Gate())
    fleet.press(fleet.expect("web", "discarded from the queue"), "Approve")

    cancelled.wait()
    fleet.say("web", "/cancel")
    fleet.expect("web", "Skill deploy was not updated.")
    cancelled.open()
    fleet.say("web", "/reflection pending")
    fleet.on(UPDATE, Refusal(402))
    fleet.press(fleet.expect("web", "turn was cancelled"), "Approve")
    failure = fleet.expect("web", "Skill deploy was not updated.", button="Retry")

    fleet.stop()
    fleet.agend("reflection", "approve", state()["id"])
    fleet.on(UPDATE, writes(), killed := Gate())
    fleet.start()
    killed.wait()
    fleet.kill()
    killed.open()
    fleet.start()
    notice = fleet.expect("web", button="Continue")
    main = fleet.home / "skills" / "deploy" / "SKILL.md"
    assert state()["state"] == "failed" and not main.exists()
    fleet.on(UPDATE, "The draft was ready.")
    fleet.press(notice, "Continue")
    fleet.expect("web", "Published skill deploy v1")
    assert main.read_text() == skill_text()

    updates = len(fleet.requests(UPDATE))
    fleet.press(failure, "Retry")
    fleet.expect("web", "settled meanwhile")
    fleet.chat("web", "Still there?")
    assert len(fleet.requests(UPDATE)) == updates
