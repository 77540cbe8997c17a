"""Nothing is lost, and nothing runs twice, when AgEnD stops."""

import sqlite3

import pytest

from adapters.scripted.script import Shell
from tests.support.clis import EVERY_BACKEND

LONG_COMMAND = Shell("echo ran >> runs; sleep 654")


def begin_long_turn(fleet, agent):
    fleet.on(f"long job for {agent}", LONG_COMMAND)
    fleet.say(agent, f"long job for {agent}")
    fleet.wait_for((fleet.directory(agent) / "runs").exists, "the command to start")


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_a_turn_cut_off_by_a_kill_waits_for_continue(fleet, backend):
    fleet.start(web={"backend": backend})
    begin_long_turn(fleet, "web")
    progress = fleet.expect("web", "Working", button="Cancel")
    fleet.settle("web")
    fleet.kill()
    fleet.on("sent while down", "Got it.")
    fleet.say("web", "sent while down")

    fleet.start()
    notice = fleet.expect("web", "interrupted", button="Continue")
    fleet.expect("web", "Got it.")
    assert fleet.expect("web", "Cut off by a restart") is progress
    assert fleet.children("sleep 654") == []
    assert (fleet.directory("web") / "runs").read_text() == "ran\n"

    fleet.on("was cut off", "Carried on.")
    fleet.press(notice, "Continue")
    fleet.expect("web", "Carried on.")
    assert "long job for web" in fleet.requests("was cut off")[-1].new_text


def test_several_interrupted_turns_make_one_message_in_general(fleet):
    fleet.start(web={}, api={})
    begin_long_turn(fleet, "web")
    begin_long_turn(fleet, "api")
    assert fleet.stop() == 0
    assert fleet.children() == []

    fleet.start()
    notice = fleet.expect("general", "interrupted 2 turns")
    for agent in ("api", "web"):
        fleet.on("was cut off", f"{agent} carried on.")
        fleet.press(notice, f"Continue {agent}")
        fleet.expect(agent, f"{agent} carried on.")
    assert "Already handled" in fleet.press(notice, "Continue web")
    assert fleet.telegram.sent(fleet.topics["general"]) == [notice]


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_conversation_that_is_gone_starts_fresh_with_the_message(fleet, backend):
    fleet.start(web={"backend": backend})
    fleet.chat("web", "remember the teapot")
    fleet.stop()
    real = fleet.conversation("web")["session_id"]
    with sqlite3.connect(fleet.home / "state.db") as db:
        db.execute("UPDATE store SET value = replace(value, ?, ?)", (real, real[:-6] + "000000"))

    fleet.start()
    fleet.on("are you there?", "Yes, afresh.")
    fleet.say("web", "are you there?")
    fleet.wait_for(lambda: "cannot resume" in fleet.output, "the first of two starts to fail")
    fleet.expect("web", "Yes, afresh.")
    fleet.expect("web", "could not be resumed")


def test_a_second_start_refuses_and_restart_and_stop_work(fleet):
    fleet.start(web={})
    second = fleet.agend("start", check=False)
    assert second.returncode == 1
    assert f"already running on {fleet.home} (process {fleet.process.pid})" in second.stderr

    assert fleet.agend("restart").stdout == "Restarted.\n"
    fleet.chat("web", "still there?")
    assert fleet.agend("stop").stdout == "Stopped.\n"
    assert fleet.process.wait(30) == 0

    health = fleet.agend("health", check=False)
    assert (health.returncode, health.stdout.splitlines()[0]) == (1, "○ Fleet not running")
    assert [agent["state"] for agent in fleet.agend_json("ls")] == ["stopped", "stopped"]


@pytest.mark.parametrize(
    ("env", "remedy"),
    [("", "AGEND_BOT_TOKEN=TOKEN"), ("AGEND_BOT_TOKEN=1234567:" + "x" * 35, "BotFather")],
    ids=["missing", "rejected"],
)
def test_a_bad_token_says_what_to_do(fleet, env, remedy):
    fleet.configure(web={})
    (fleet.home / ".env").write_text(env)
    done = fleet.agend("start", check=False)
    assert done.returncode == 1
    assert remedy in done.stderr
    assert "Traceback" not in done.stderr
    assert "x" * 35 not in done.stdout + done.stderr
