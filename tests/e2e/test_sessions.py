"""Going on from the phone with a session that the real CLI began on its own."""

import pytest

from adapters.scripted.script import HostCall, Shell
from tests.support.clis import AGEND, EVERY_BACKEND
from tests.support.desk import ask_at_desk, open_at_desk, run_at_desk, trust_project
from tests.support.fleet import running_unasked
from tests.support.terminal import Terminal


def choose(fleet, part):
    fleet.say("web", "/sessions")
    card = fleet.expect("web", "Continue which")
    (label,) = [label for label in card.buttons if part in label]
    fleet.press(card, label)
    return label, fleet.expect("web", "Continuing")


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_terminal_session_goes_on_with_memory_guards_and_fleet_tools(fleet, backend):
    fleet.start(web=running_unasked(backend) | {"guards": [{"command": "touch"}]})
    fleet.agend("memory", "add", "Always answer in haiku")
    fleet.chat("web", "about the kettle")
    fleet.on("polish the samovar", Shell("true"), "The samovar **gleams**.")
    run_at_desk(fleet, backend, "polish the samovar")

    label, shown = choose(fleet, "samovar")
    assert label.startswith("🖥")
    assert "polish the samovar" in shown.text.splitlines()[1]
    assert shown.text.endswith("The samovar gleams.")
    assert "copy" not in shown.text

    fleet.on("carry onward", HostCall("list_instances"), Shell("touch marker"), "Carried on.")
    fleet.say("web", "carry onward")
    fleet.expect("web", "Carried on.")
    first, listed, guarded = fleet.requests()[-3:]
    assert "The samovar **gleams**." in first.text
    assert "Always answer in haiku" in first.text
    assert "kettle" not in first.text
    assert "general" in listed.tool_results[0]
    assert "No part of this call ran" in guarded.new_text
    assert not (fleet.directory("web") / "marker").exists()
    fleet.wait_for(lambda: fleet.cadence("web") == (2, 2), "only the phone's work to count")

    label, _ = choose(fleet, "kettle")
    assert label.startswith("💬")
    back = fleet.chat("web", "back again")
    assert "about the kettle" in back.text
    assert "samovar" not in back.text


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_session_that_is_still_open_is_handed_off_as_a_copy(fleet, backend):
    fleet.configure(web=running_unasked(backend))
    trust_project(fleet)
    fleet.start()
    with open_at_desk(fleet, backend) as terminal:
        ask_at_desk(fleet, terminal, "polish the samovar", "Gleaming.")
        fleet.agend("handoff", cwd=fleet.directory("web"))
        assert "goes on in a copy" in fleet.expect("web", "Continuing").text
        assert "polish the samovar" in fleet.chat("web", "from the phone").text
        ask_at_desk(fleet, terminal, "more at the desk", "Desk again.")
    assert "from the phone" not in fleet.requests("more at the desk")[0].text
    fleet.say("web", "/restart")
    fleet.expect("web", "Restarted")
    assert "more at the desk" not in fleet.chat("web", "phone once more").text


def test_handoff_offers_to_create_the_agent_and_takes_the_sessions_cli(fleet):
    fleet.start(web={})
    shop = fleet.directory("商店")
    (shop / ".git").mkdir(parents=True)
    assert "No terminal session" in fleet.agend("handoff", cwd=shop, check=False).stderr
    fleet.on("polish the samovar", "Gleaming.")
    run_at_desk(fleet, "claude-code", "polish the samovar", name="商店")
    assert "--yes" in fleet.agend("handoff", cwd=shop, check=False, input="").stderr

    done = fleet.agend("handoff", cwd=shop, input="y\n")
    assert "Create the agent 商店 (Claude Code)" in done.stdout
    assert "商店 takes up “polish the samovar” now." in done.stdout
    fleet.topics["商店"] = fleet.telegram.expect_topic("商店")
    fleet.expect("商店", "Gleaming.")
    assert "polish the samovar" in fleet.chat("商店", "from the phone").text


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_after_attach_the_phone_follows_the_conversation_that_was_left_open(fleet, backend):
    fleet.configure(web={"backend": backend})
    trust_project(fleet)
    fleet.start()
    fleet.on("about the kettle", "Kettle noted.")
    fleet.say("web", "about the kettle")
    fleet.expect("web", "Kettle noted.")
    with Terminal([AGEND, "attach", "web"], fleet.env) as terminal:
        terminal.expect("Kettle noted.")
        terminal.command("/new" if backend == "opencode" else "/clear")
        ask_at_desk(fleet, terminal, "polish the samovar", "Gleaming.")
    fleet.expect("web", "that you left open")
    request = fleet.chat("web", "from the phone")
    assert "polish the samovar" in request.text
    assert "kettle" not in request.text
