"""Stricter permissions hold from the next tool call, while a background command runs."""

import pytest

from adapters.scripted.script import NativeCall, Shell

SERVE = {
    "claude-code": NativeCall("Bash", {"command": "sleep 654", "run_in_background": True}),
    "codex": NativeCall("exec_command", {"cmd": "sleep 654", "yield_time_ms": 250}),
}


@pytest.mark.parametrize("backend", SERVE)
def test_the_next_command_asks_once_the_file_says_ask(fleet, backend):
    fleet.start(web={"backend": backend, "permissions": "full"})
    fleet.on("serve", SERVE[backend], "Serving.")
    fleet.say("web", "serve")
    fleet.expect("web", "Serving.")
    fleet.wait_for(lambda: fleet.children("sleep 654"), "the background command")

    fleet.configure(web={"backend": backend, "permissions": "ask"})
    fleet.agend("reload")
    fleet.on("go on", Shell("touch made"), "Not made.")
    fleet.say("web", "go on")
    fleet.press(fleet.expect("web", "touch made", button="Deny"), "Deny")
    fleet.expect("web", "Not made.")

    assert not (fleet.directory("web") / "made").exists()
    assert fleet.children("sleep 654")
    fleet.say("web", "/status web")
    status = fleet.expect("web", "📁").text
    assert "· ask" in status
    assert "work to end" not in status
