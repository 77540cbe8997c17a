from dataclasses import replace

import pytest

from adapters.events import ApprovalRequested, Category
from adapters.session import Decision
from agend.fleet.agent import State
from agend.messaging.people import Role

PUSH = ApprovalRequested("1", "Bash", detail="git push", kind=Category.COMMAND)
EDIT = ApprovalRequested("1", "apply_patch", kind=Category.EDIT)


async def card_for(fleet, request, **settings):
    await fleet.start(**settings)
    fleet.on("go", request, "Done.")
    fleet.say("web", "go")
    return await fleet.expect("web", "🔐")


async def test_a_listed_persons_tap_decides_once(fleet):
    card = await card_for(fleet, PUSH)
    assert (card.code, card.buzz, fleet.agent("web").state) == ("git push", True, State.WAITING)
    assert "allowed_users" in fleet.press(card, "Allow once", by=Role.GUEST)
    assert fleet.press(card, "Deny") == "🚫 Denied."
    assert "Already handled" in fleet.press(card, "Allow once")
    await fleet.expect("web", "Done.")
    assert fleet.session("web").answers["1"].result() is Decision.DENY
    assert fleet.footers[card.key] == "🚫 Denied."


async def test_a_restart_retires_the_card(fleet):
    card = await card_for(fleet, PUSH)
    await fleet.restart()
    assert fleet.footers[card.key] == "No longer needed."


@pytest.mark.parametrize(
    ("asked", "settings", "shown"),
    [
        (
            replace(PUSH, reason="Publish the\nrelease", leaves_sandbox=True),
            {},
            "🔐 web wants to run a command\n💬 Publish the release\n⚠️ Runs outside the sandbox",
        ),
        (
            replace(PUSH, by_subagent=True, has_sandbox=False),
            {},
            "🔐 A sub-agent of web wants to run a command\n⚠️ No sandbox, so commands ask",
        ),
        (
            replace(EDIT, subject="a.py, ./src/b.py"),
            {"permissions": "ask"},
            "🔐 web wants to change files\na.py, src/b.py\n✋ It is set to ask first",
        ),
        (
            replace(EDIT, subject="a.py, ../api/b.py"),
            {"locale": "zh-TW"},
            "🔐 web 想要修改檔案\na.py, ../api/b.py\n📂 在它的工作目錄之外",
        ),
        (
            replace(EDIT, subject=".git/config"),
            {},
            "🔐 web wants to change files\n.git/config\n🔒 That file is protected",
        ),
        (
            ApprovalRequested("1", "mcp__github__addIssue"),
            {},
            "🔐 web wants to use a tool: add issue (github)\n✋ Its permissions do not cover this",
        ),
        (
            ApprovalRequested("1", "", network=True),
            {},
            "🔐 web wants to get more access\n🌐 Uses the network",
        ),
    ],
)
async def test_a_card_says_who_wants_what_and_why(fleet, asked, settings, shown):
    assert (await card_for(fleet, asked, **settings)).text == shown


@pytest.mark.parametrize(
    ("diff", "shown"),
    [
        ("--- /w/a.py\n+++ /w/a.py\n@@ -1 +1 @@\n-old\n+new", "-old\n+new"),
        ("Index: /w/a.py\n=====\n--- /w/a.py\n+++ /w/a.py\n+new", "+new"),
        (two := "--- a.py\n+++ a.py\n+one\n--- b.py\n+++ b.py\n+two", two),
    ],
)
async def test_a_diff_names_its_files_only_when_there_are_several(fleet, diff, shown):
    card = await card_for(fleet, replace(EDIT, subject="a.py", detail=diff))
    assert card.code == shown and "🔐 Edit: a.py" in fleet.say("general", "/status").text
