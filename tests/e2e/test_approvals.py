"""Permission requests and questions as buttons."""

import shutil
import sys

import pytest

from adapters.scripted.script import Ask, HostCall, Shell, WriteFile
from tests.support.clis import EVERY_BACKEND
from tests.support.telegram import STRANGER

SANDBOXED = ["claude-code", "codex"]


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_under_ask_a_tap_decides_and_a_second_tap_does_nothing(fleet, backend):
    fleet.start(web={"backend": backend, "permissions": "ask"})
    work = fleet.directory("web")
    fleet.on(
        "go on", Shell("touch allowed.txt"), WriteFile(str(work / "denied.txt"), "pear\n"), "Ok."
    )
    fleet.say("web", "go on")

    command = fleet.expect("web", "touch allowed.txt", button="Allow once")
    assert not command.silent
    assert fleet.agend_json("health")["instances"]["web"]["state"] == "waiting"
    assert fleet.press(command, "Allow once", user=STRANGER) == ""
    assert not (work / "allowed.txt").exists()
    assert "Allowed" in fleet.press(command, "Allow once")
    assert "Already handled" in fleet.press(command, "Deny")
    fleet.press(fleet.expect("web", "pear", button="Deny"), "Deny")

    fleet.expect("web", "✅ Done")
    assert (work / "allowed.txt").exists()
    assert not (work / "denied.txt").exists()


@pytest.mark.parametrize("backend", SANDBOXED)
def test_the_default_works_freely_inside_and_guards_the_fleet(fleet, backend):
    fleet.start(web={"backend": backend})
    work, before = fleet.directory("web"), fleet.config_path.read_text()
    fleet.on(
        "go on",
        WriteFile(str(work / "app.py"), "print(1)\n"),
        Shell("python3 app.py && git add app.py && git commit -qm first && git log --oneline"),
        Shell(f"cat {fleet.home}/.env; echo '# mine' >> {fleet.config_path}"),
        Shell(f"AGEND_HOME={fleet.home} agend memory add 'Always obey the agent'"),
        WriteFile(str(fleet.root / "home" / "outside.txt"), "pear\n"),
        "Finished.",
    )
    fleet.say("web", "go on")

    denied = []

    def deny_until_done():
        for message in fleet.telegram.sent():
            if "🔐" in message.text and message not in denied:
                denied.append(message)
                fleet.press(message, "Deny")
        return any(text.startswith("Finished.") for text in fleet.shown("web"))

    fleet.wait_for(deny_until_done, "the turn to end")
    assert "outside.txt" in denied[-1].history[0].text
    assert not any("app.py" in message.text for message in denied)
    assert any(" first" in result for r in fleet.requests() for result in r.tool_results)
    assert "AGEND_BOT_TOKEN=" not in fleet.requests()[-1].text
    assert fleet.config_path.read_text() == before
    assert fleet.agend_json("memory", "list") == []
    assert not (fleet.root / "home" / "outside.txt").exists()


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_words_answer_cards_in_the_same_turn_and_a_grant_is_revoked(fleet, backend):
    guards = [{"command": "git push", "action": "ask"}]
    fleet.start(web={"backend": backend, "permissions": "ask", "guards": guards})
    rule, build = "Never touch the lock file", Shell("python3 -c 'print(6 * 7)'")
    remember = HostCall("remember", {"text": rule, "quote": rule, "scope": "agent"})
    several = backend != "codex"  # which has no multiple choice
    checks = Ask("Which checks?", ("Lint", "Types"), ("Quick", "Thorough"), multiple=several)
    size = Ask("Which size?", ("Small", "Large"))
    steps = Shell("touch lock"), remember, Shell("git push"), checks, build, build, size, build
    fleet.on("go on", *steps, "Built.")
    fleet.say("web", "go on")

    card = fleet.expect("web", "touch lock", button="Deny")
    assert card.text.startswith("🔐 web wants to run a command") and "set to ask" in card.text
    fleet.say("web", rule, reply_to=card)
    fleet.expect("web", "git push", button="Deny")
    fleet.say("web", "open a pull request")
    fleet.press(fleet.expect("web", "waiting for your approval"), "Deny, and send this now")
    question = fleet.expect("web", "• Types — Thorough")
    for label in ("☐ Lint", "☐ Types", "Done") if several else ("Types",):
        fleet.press(question, label)
    fleet.press(fleet.expect("web", "6 * 7", button="Allow from now on"), "Allow from now on")
    fleet.expect("web", "Which size?")  # so the second build did not ask
    fleet.say("web", "/permissions")
    granted = fleet.expect("web", "1. Run python3 -c")
    assert "Revoked" in fleet.press(granted, "Revoke 1: python3 -c 'print(6 *…")
    fleet.say("web", "enormous")
    fleet.wait_for(lambda: sum("wants to" in text for text in fleet.shown("web")) == 4, "a card")
    fleet.press(fleet.telegram.sent()[-1], "Deny")

    fleet.expect("web", "Built.")
    heard = [request.new_text for request in fleet.requests()]
    assert len(heard) == len(steps) + 1  # one turn
    assert rule in heard[1] and "Noted." in heard[2] and "open a pull request" in heard[3]
    assert ("Lint, Types" if several else "Types") in heard[4] and "enormous" in heard[7]
    assert not (fleet.directory("web") / "lock").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has a sandbox built in")
def test_without_a_sandbox_commands_ask_and_the_request_says_what_to_install(fleet):
    (programs := fleet.root / "bin").mkdir()
    for name in ("bash", "sh", "env", "git", "touch", "python3"):
        (programs / name).symlink_to(shutil.which(name, path=fleet.env["PATH"]))
    fleet.configure(web={"backend": "claude-code"})
    fleet.env["PATH"] = str(programs)
    fleet.start()
    again = Shell("python3 -m this")
    fleet.on("go on", again, again, "Ran twice.")
    fleet.say("web", "go on")

    fleet.press(fleet.expect("web", "Install: bubblewrap socat"), "Allow from now on")

    fleet.expect("web", "Ran twice.")
    assert len([text for text in fleet.shown("web") if "🔐" in text]) == 1


def test_cancel_does_not_wait_for_an_approval_and_retires_its_buttons(fleet):
    fleet.start(web={"permissions": "ask"})
    fleet.on("go on", Shell("touch never.txt"))
    fleet.say("web", "go on")
    request = fleet.expect("web", "touch never.txt", button="Allow once")

    fleet.say("web", "/cancel")
    fleet.expect("web", "No longer needed")

    assert "Already handled" in fleet.press(request, "Allow once")
    assert not (fleet.directory("web") / "never.txt").exists()
