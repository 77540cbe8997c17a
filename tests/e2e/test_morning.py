"""What /status and `agend status` make of what the real CLIs report."""

import re

import pytest

from adapters.scripted.script import Refusal, Reply, Shell, WriteFile
from tests.support.clis import EVERY_BACKEND
from tests.support.telegram import GROUP


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_status_tells_a_question_an_approval_and_a_failure_apart(fleet, backend):
    fleet.start(
        channel={"messages_per_minute": 20},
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
    needs_you, failed = fleet.agend("status").stdout.split("\n\n")
    assert f"{links['shop']}\n    ❓ Drop legacy too?\n    Changed: orders.sql" in needs_you
    assert failed.startswith("⚠️ Failed (1)\n  db · ")
    print(status.text, needs_you, failed, len(fleet.telegram.writes), sep="\n")
