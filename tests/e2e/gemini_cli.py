"""The real Gemini CLI. `make test-gemini` runs these: the file's name keeps them out of `test`."""

import json
import os
from pathlib import Path

import pytest

from adapters.gemini.backend import GeminiBackend
from adapters.scripted.script import HostCall, NativeCall, Refusal, Shell, WriteFile
from adapters.session import Launch, SessionSpec
from tests.support.clis import AGEND, PROJECT
from tests.support.gemini_api import SETTINGS, ScriptedGemini
from tests.support.terminal import Terminal

PROGRAMS = Path(PROJECT, os.environ.get("GEMINI_PREFIX", ".tools/gemini"), "node_modules", ".bin")
GEMINI = {"backend": "gemini-cli"}


@pytest.fixture
def model():
    with ScriptedGemini() as server:
        yield server


@pytest.fixture(autouse=True)
def _on_path(fleet):
    assert (PROGRAMS / "gemini").exists(), "Gemini CLI is missing: run `make gemini`"
    fleet.env["PATH"] += f"{os.pathsep}{PROGRAMS}"


def results(fleet):
    return "\n".join(result for request in fleet.requests() for result in request.tool_results)


def test_it_edits_freely_asks_for_commands_and_has_the_fleet_tools(fleet):
    fleet.start(web=GEMINI)
    work = fleet.directory("web")
    fleet.on(
        "go on",
        WriteFile(str(work / "app.py"), "print(1)\n"),
        HostCall("list_instances"),
        Shell("touch allowed.txt"),
        Shell(f"cat {fleet.home}/.env"),
        NativeCall("read_file", {"file_path": str(fleet.home / ".env")}),
        WriteFile(str(work / ".gemini" / "settings.json"), '{"pear": 1}\n'),
        "Finished.",
    )
    fleet.say("web", "go on")

    fleet.press(fleet.expect("web", "touch allowed.txt", button="Allow once"), "Allow once")
    fleet.press(fleet.expect("web", "/.env", button="Deny"), "Deny")
    fleet.press(fleet.expect("web", "pear", button="Deny"), "Deny")
    fleet.expect("web", "Finished.")

    assert sorted(path.name for path in work.iterdir()) == [".git", "allowed.txt", "app.py"]
    assert "general" in results(fleet)
    assert "AGEND_BOT_TOKEN=" not in results(fleet)
    fleet.say("web", "/status")
    fleet.expect("web", "Gemini CLI · workspace")


def test_cancel_ends_the_command_and_a_restart_resumes_the_conversation(fleet):
    fleet.start(web=GEMINI | {"permissions": "full", "model": "gemini-unlisted"})
    fleet.on("build it", Shell("touch begun; sleep 987"), "Built.")
    fleet.say("web", "build it")
    fleet.wait_for((fleet.directory("web") / "begun").exists, "the command")

    fleet.say("web", "/cancel")
    fleet.expect("web", "Cancelled. The conversation is kept.")
    fleet.wait_for(lambda: not fleet.children("sleep 987"), "the command to end")
    fleet.chat("web", "the word is plum")
    first = fleet.conversation("web")["session_id"]
    fleet.stop()
    fleet.start()

    request = fleet.chat("web", "which word?")
    assert "the word is plum" in request.text.removesuffix(request.new_text)
    assert (request.model, fleet.conversation("web")["session_id"]) == ("gemini-unlisted", first)


def test_a_summary_has_no_tools_and_sessions_goes_back_to_the_earlier_conversation(fleet):
    fleet.start(web=GEMINI)
    fleet.on("name the shop", "Plum Corner.")
    fleet.say("web", "name the shop")
    fleet.expect("web", "Plum Corner.")
    first = fleet.conversation("web")["session_id"]
    fleet.say("web", "/new")
    fleet.chat("web", "something else")
    assert {r.tools for r in fleet.model.requests if fleet.is_background(r)} == {()}

    fleet.say("web", "/sessions")
    listed = fleet.expect("web", "Continue which conversation?")
    (label,) = listed.buttons
    fleet.press(listed, label)

    announcement = fleet.expect("web", "Continuing “name the shop”").text
    assert "You: name the shop" in announcement
    assert "Plum Corner." in announcement
    assert fleet.conversation("web")["session_id"] == first


def test_a_guard_stops_a_command_even_under_full(fleet):
    guard = {"command": "git push", "reason": "I push myself"}
    fleet.start(web=GEMINI | {"permissions": "full", "guards": [guard]})
    fleet.on("ship it", Shell("touch ran && git push"), "I may not.")
    fleet.say("web", "ship it")

    fleet.expect("web", "I may not.")
    assert not (fleet.directory("web") / "ran").exists()
    assert not any("This ran" in text for text in fleet.shown("web"))
    assert "I push myself" in fleet.chat("web", "why not?").new_text


def test_in_a_directory_around_the_home_it_reads_no_login_unasked(fleet):
    login = fleet.home / "credential-profiles" / "codex" / "work" / "auth.json"
    login.parent.mkdir(parents=True)
    login.write_text("the work login")
    (fleet.root / "notes.txt").write_text("plain notes")
    fleet.start(web=GEMINI | {"working_directory": str(fleet.root), "snapshots": False})
    fleet.on(
        "look around",
        NativeCall("read_file", {"file_path": str(fleet.root / "notes.txt")}),
        NativeCall("read_file", {"file_path": str(login)}),
        NativeCall("grep_search", {"pattern": "the work l.gin"}),
        Shell(f"cat {login.relative_to(fleet.root)}"),
        "Looked.",
    )
    fleet.say("web", "look around")

    fleet.press(fleet.expect("web", "auth.json", button="Deny"), "Deny")
    fleet.press(fleet.expect("web", "l.gin", button="Deny"), "Deny")
    fleet.press(fleet.expect("web", "cat agend/", button="Deny"), "Deny")
    fleet.expect("web", "Looked.")
    assert "plain notes" in results(fleet)
    assert "the work login" not in results(fleet)


def test_a_rejected_key_names_the_login_command(fleet):
    fleet.start(web=GEMINI)
    fleet.on("hello", Refusal(400, "API key not valid. Please pass a valid API key."))
    fleet.say("web", "hello")
    fleet.expect("web", "agend login gemini-cli")


async def test_with_nothing_but_a_key_it_resumes_a_conversation(fleet):
    """An address of its own counts as a chosen login, so the second start has only a proxy."""
    fleet.start(web=GEMINI)
    fleet.chat("web", "hello")
    fleet.stop()
    env = fleet.env | {"HTTPS_PROXY": fleet.env["GOOGLE_GEMINI_BASE_URL"]}
    del env["GOOGLE_GEMINI_BASE_URL"]
    spec = SessionSpec(fleet.directory("web"), resume=fleet.conversation("web")["session_id"])

    session = await GeminiBackend(Launch(env)).open(spec)
    await session.close()

    assert session.id == spec.resume
    assert json.loads((fleet.root / "home/.gemini/settings.json").read_text()) == SETTINGS


def test_attach_opens_the_conversation_in_its_own_interface(fleet):
    security = {"auth": {"selectedType": "gemini-api-key"}}
    (fleet.root / "home/.gemini/settings.json").write_text(
        json.dumps(SETTINGS | {"security": security})
    )
    fleet.start(web=GEMINI)
    fleet.on("name the shop", "Plum Corner")
    fleet.say("web", "name the shop")
    fleet.expect("web", "Plum Corner")

    with Terminal([AGEND, "attach", "web"], fleet.env, cwd=fleet.root) as terminal:
        terminal.expect("Plum Corner")
    assert "Plum Corner" in fleet.chat("web", "again").text


def test_doctor_finds_it_ready(fleet):
    fleet.configure(GEMINI, web={})
    (finding,) = [one for one in fleet.agend_json("doctor") if one["subject"] == "Gemini CLI"]
    assert finding["detail"].endswith(" is ready.")
    assert fleet.model.requests == []


def test_configuration_alone_makes_it_a_backend_under_another_name(fleet):
    fleet.start(web={"backend": "gem", "backend_options": {"gem": {"command": "gemini --acp"}}})
    fleet.on("go on", Shell("touch allowed.txt"), "Finished.")
    fleet.say("web", "go on")

    fleet.press(fleet.expect("web", "touch allowed.txt", button="Allow once"), "Allow once")
    fleet.expect("web", "Finished.")
    assert (fleet.directory("web") / "allowed.txt").exists()
