"""`agend chat` and `agend demo`."""

import re

from adapters.scripted.script import Shell
from tests.support.clis import AGEND
from tests.support.fleet import Gate
from tests.support.terminal import Terminal


def test_chat_joins_the_running_fleet_with_progress_and_numbered_buttons(fleet):
    fleet.start(web={"permissions": "ask"})
    fleet.chat("web", "remember the teapot")
    fleet.on("make a file", Shell("touch made.txt"), "Made it.")

    with Terminal([AGEND, "chat", "web"], fleet.env) as terminal:
        terminal.expect("web ›")
        terminal.type("make a file\r")
        terminal.expect("[1] Allow once")
        terminal.type("1\r")
        terminal.expect("Made it.")
        terminal.type("/status\r")
        terminal.expect("Codex · ask")
        terminal.type("\x04")
        assert terminal.process.wait(30) == 0
        assert "Edit: made.txt" in terminal.text

    assert "teapot" in fleet.requests("make a file")[0].text
    assert fleet.expect("web", "Made it.").silent
    assert not any("Codex · ask" in text for text in fleet.shown("web"))


def test_chat_runs_a_fleet_of_its_own_and_leaves_telegram_alone(fleet):
    fleet.configure(web={"permissions": "ask"})
    fleet.on("make a file", Shell("touch made.txt"), "Made it. \x1b[2J")

    output = fleet.agend("chat", input="make a file\n1\n").stdout

    assert "Talking to web" in output
    assert r"Made it. \x1b[2J" in output
    assert (fleet.directory("web") / "made.txt").exists()
    assert fleet.telegram.calls == []
    assert fleet.children() == []
    unknown = fleet.agend("chat", "wbe", input="", check=False)
    assert (unknown.returncode, "no agent named wbe" in unknown.stderr) == (1, True)


def test_what_chat_answered_for_telegram_arrives_there_at_the_next_start(fleet):
    fleet.start(web={})
    fleet.on("take your time", gate := Gate())
    fleet.on("asked on the phone", "For the phone.")
    fleet.on("asked at the desk", "For the desk.")
    fleet.say("web", "take your time")
    gate.wait()
    fleet.say("web", "asked on the phone")
    fleet.telegram.wait_until_polling()
    fleet.kill()
    gate.open()

    assert "For the phone." in fleet.agend("chat", input="").stdout
    assert "For the desk." in fleet.agend("chat", input="asked at the desk\n").stdout
    assert "For the phone." not in fleet.shown("web")

    fleet.start()
    assert not fleet.expect("web", "For the phone.").silent
    fleet.chat("web", "anything else?")
    assert fleet.shown("web").count("For the phone.") == 1
    assert "For the desk." not in fleet.shown("web")


def test_the_demo_plays_through_without_a_terminal_and_touches_nothing(fleet):
    before = set(fleet.root.rglob("*"))
    output = fleet.agend("demo").stdout

    for shown in (
        "The model is scripted",
        "Test: test.sh",
        "Steer delivered",
        '🧠 All agents: "Never push to the remote."',
        "would have stopped 1 of 5 commands",
        "Enforced: stops “git push”",
        "Codex, with full permissions",
        "docs sent to its model",
        "In place of the push, its model got",
        "nothing to keep",
        "Approve",
        "Published",
    ):
        assert shown in output
    assert set(fleet.root.rglob("*")) == before
    assert fleet.model.requests == []


def test_ctrl_c_ends_the_demo_and_leaves_nothing(fleet):
    (scratch := fleet.root / "tmp").mkdir()
    with Terminal([AGEND, "demo"], fleet.env | {"TMPDIR": str(scratch)}) as terminal:
        terminal.expect("offline")
        fleet.wait_for(lambda: any(scratch.glob("*/agend/run/control.sock")))
        terminal.type("\x03")
        terminal.expect("Aborted!")
        assert terminal.process.wait(30) == 1
    assert list(scratch.iterdir()) == []


def test_a_turn_is_reviewed_and_undone_from_a_pipe(fleet):
    fleet.configure(web={})
    fleet.on("make a file", Shell("echo hello > made.txt"), "Made it.")
    assert "1 file, +1 −0 · /diff turn" in fleet.agend("chat", input="make a file\n").stdout
    output = fleet.agend("chat", input="/diff turn\n/undo\n").stdout
    assert "+hello" in output
    (number,) = re.findall(r"\[(\d+)\] Restore", output)
    assert "Undone" in fleet.agend("chat", input=f"{number}\n").stdout
    assert not (fleet.directory("web") / "made.txt").exists()
