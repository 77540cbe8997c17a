"""Redirecting and stopping a turn."""

import pytest

from adapters.scripted.script import Shell
from tests.support.clis import EVERY_BACKEND, needs_opencode
from tests.support.fleet import Gate, running_unasked

WAIT_FOR_GO = Shell("touch started; until [ -e go ]; do sleep 0.05; done")


def start_waiting_command(fleet, *later_steps):
    fleet.on("build it", WAIT_FOR_GO, *later_steps)
    fleet.say("web", "build it")
    fleet.wait_for((fleet.directory("web") / "started").exists, "the command to start")
    return fleet.expect("web", "Working", button="Cancel")


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_a_steer_enters_the_running_turn_once(fleet, backend):
    fleet.start(web={"backend": backend})
    start_waiting_command(fleet)
    fleet.on("改用藍色", "Built in blue.")

    fleet.say("web", "／steer改用藍色")
    fleet.settle("web")
    (fleet.directory("web") / "go").touch()

    fleet.expect("web", "Steer delivered")
    fleet.expect("web", "Built in blue.")
    assert fleet.chat("web", "anything else?").text.count("改用藍色") == 1


@needs_opencode
def test_a_cli_that_cannot_be_steered_runs_the_steer_next(fleet):
    fleet.start(web=running_unasked("opencode"))
    start_waiting_command(fleet, "Built.")
    fleet.on("make it blue", "Now blue.")

    fleet.say("web", "/steer make it blue")
    fleet.expect("web", "it runs next")
    (fleet.directory("web") / "go").touch()

    fleet.expect("web", "Now blue.")
    assert "Built." in "".join(fleet.shown("web")).partition("Now blue.")[0]
    assert len(fleet.requests("make it blue")) == 1


def test_a_reply_to_progress_and_a_bare_steer_both_steer(fleet):
    fleet.start(web={})
    gate = Gate("Done.")
    progress = start_waiting_command(fleet)
    fleet.on("first thought", gate)
    fleet.on("second thought", "Done twice.")

    fleet.say("web", "first thought", reply_to=progress)
    (fleet.directory("web") / "go").touch()
    fleet.expect("web", "Steer delivered")
    gate.wait()
    fleet.say("web", "/steer")
    fleet.say("web", "second thought", reply_to=fleet.expect("web", "What should the agent"))
    fleet.settle("web")
    gate.open()

    fleet.expect("web", "Done twice.")
    assert fleet.chat("web", "anything else?").text.count("second thought") == 1


def test_a_steer_with_no_turn_runs_next(fleet):
    fleet.start(web={})
    fleet.on("make it blue", "Now blue.")
    fleet.say("web", "/steer make it blue")
    fleet.expect("web", "No turn is running")
    fleet.expect("web", "Now blue.")


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_cancel_stops_the_command_keeps_the_conversation_and_holds_the_queue(fleet, backend):
    fleet.start(web=running_unasked(backend))
    progress = start_waiting_command(fleet)
    fleet.say("web", "then deploy")
    fleet.settle("web")

    fleet.press(progress, "Cancel")
    fleet.expect("web", "Cancelled. The conversation is kept.")
    held = fleet.expect("web", "then deploy", button="Run")
    fleet.wait_for(lambda: not fleet.children("until [ -e go ]"), "the command to end")
    assert "Already handled" in fleet.press(progress, "Cancel")

    assert "build it" in fleet.chat("web", "where were we?").text
    assert fleet.requests("then deploy") == []
    fleet.on("then deploy", "Deployed.")
    fleet.press(held, "Run")
    fleet.expect("web", "Deployed.")
    assert "Already handled" in fleet.press(held, "Run")


def test_cancel_holds_an_undelivered_steer_and_discard_drops_it(fleet):
    fleet.start(web={"backend": "claude-code"})
    start_waiting_command(fleet)
    fleet.say("web", "/steer make it blue")
    fleet.say("web", "/cancel")

    fleet.press(fleet.expect("web", "make it blue", button="Discard"), "Discard")

    assert "make it blue" not in fleet.chat("web", "where were we?").text
    fleet.say("web", "/cancel")
    fleet.expect("web", "Nothing is running")
