"""Work that AgEnD does not drive, and sees only in the CLI's transcript."""

import json
import subprocess

import pytest

from adapters.claude.command import program
from adapters.scripted.script import Shell
from adapters.session import Launch
from tests.support.clis import AGEND, needs_opencode
from tests.support.desk import trust_project
from tests.support.fleet import Gate
from tests.support.terminal import Terminal

TEST_RUN = Shell("make test || true")


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_attached_work_shows_progress_and_counts_while_chat_waits(fleet, backend):
    fleet.configure(web={"backend": backend})
    trust_project(fleet)
    fleet.start()
    fleet.on("remember the teapot", Shell("true"), "Teapot noted.")
    fleet.say("web", "remember the teapot")
    fleet.expect("web", "Teapot noted.")
    gate = Gate("Tested at the desk.")
    fleet.on("run the tests", TEST_RUN, gate)
    fleet.on("from the phone", "Back on the phone.")

    with Terminal([AGEND, "attach", "web"], fleet.env) as terminal:
        terminal.expect("Teapot noted.")
        fleet.say("web", "from the phone")
        fleet.expect("web", "open in a terminal")
        terminal.type("run the tests")
        terminal.expect("run the tests")
        terminal.submit(lambda: fleet.requests("run the tests"))
        fleet.expect("web", "Test: make test")
        gate.open()
        terminal.expect("Tested at the desk.")
        fleet.wait_for(lambda: fleet.cadence("web") == (2, 2), "the desk work to count")
        assert fleet.requests("from the phone") == []

    fleet.expect("web", "Back on the phone.")
    assert "run the tests" in fleet.requests("from the phone")[0].text
    fleet.wait_for(lambda: fleet.cadence("web") == (3, 2), "each to count once")


def test_work_done_while_agend_was_down_is_counted_once(fleet):
    fleet.start(web={"backend": "claude-code"})
    fleet.on("first", Shell("true"), "First done.")
    fleet.say("web", "first")
    fleet.expect("web", "First done.")
    fleet.stop()
    fleet.on("by hand", TEST_RUN, "Done by hand.")
    (transcript,) = (fleet.root / "home" / ".claude" / "projects").glob("*/*.jsonl")
    arguments = ["--resume", transcript.stem, "--allowedTools=Bash", "-p", "by hand"]
    subprocess.run(
        [*program(Launch(fleet.env)), *arguments],
        env=fleet.env,
        cwd=fleet.directory("web"),
        stdin=subprocess.DEVNULL,
        check=True,
    )

    fleet.start()
    fleet.wait_for(lambda: fleet.cadence("web") == (1, 2), "the call to count")
    fleet.chat("web", "second")
    fleet.wait_for(lambda: fleet.cadence("web") == (2, 2), "nothing to count twice")


@needs_opencode
def test_a_call_in_kiros_transcript_shows_progress_and_counts(fleet):
    """OpenCode stands in for the program, and the record is written in Kiro's format."""
    stand_in = {"kiro-cli": {"command": ["opencode", "acp"]}}
    fleet.start(web={"backend": "kiro-cli", "backend_options": stand_in})
    fleet.chat("web", "hello there")
    call = {"toolUseId": "t1", "name": "shell", "input": {"command": "cargo test"}}
    content = [{"kind": "toolUse", "data": call}]
    record = {"version": "v1", "kind": "AssistantMessage", "data": {"content": content}}

    path = (
        fleet.root / "home/.kiro/sessions/cli" / f"{fleet.conversation('web')['session_id']}.jsonl"
    )
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(record) + "\n")

    fleet.expect("web", "Test: cargo test")
    fleet.wait_for(lambda: fleet.cadence("web") == (1, 1), "the call to count")
