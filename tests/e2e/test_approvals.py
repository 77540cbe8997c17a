"""Permission requests as buttons."""

import shutil
import sys

import pytest

from adapters.scripted.script import Shell, WriteFile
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
