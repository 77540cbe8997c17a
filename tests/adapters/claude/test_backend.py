import asyncio
import json
import subprocess
import sys

import psutil
import pytest

from adapters.claude import command, errors
from adapters.events import Cause, ToolFinished
from adapters.scripted.script import Refusal, Shell, Structured
from adapters.session import Access, BackendError, Launch, Permissions, Query, SessionSpec
from tests.adapters.claude.rig import Held, only

SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string"}},
    "required": ["verdict"],
    "additionalProperties": False,
}


async def test_a_query_has_no_tools_no_memory_and_leaves_no_history(rig):
    config = rig.root / "home" / ".claude"
    config.mkdir(exist_ok=True)
    (config / "CLAUDE.md").write_text("PERSONAL RULES")
    backend = rig.backend()
    rig.script(Structured({"verdict": "不用"}), "A summary.")
    reply = await backend.ask(Query("You review.", f"/clear @{config}/CLAUDE.md", SCHEMA))
    assert json.loads(reply.text) == {"verdict": "不用"}
    assert reply.spent.input_tokens == 100
    assert reply.spent.cost_usd > 0
    assert rig.request.tools == ("StructuredOutput",)
    assert "You review." in rig.request.text
    assert "PERSONAL RULES" not in rig.request.text

    assert (await backend.ask(Query("You summarise.", "text"))).text == "A summary."
    assert rig.request.tools == ()
    assert not list(config.rglob("*.jsonl"))


async def test_a_query_that_fails_or_is_cancelled_leaves_nothing_running(rig):
    before = set(psutil.Process().children())
    rig.script(then=Refusal(401))
    with pytest.raises(BackendError) as raised:
        await rig.backend().ask(Query("Review.", "text"))
    assert raised.value.failure.cause is Cause.NOT_LOGGED_IN

    rig.script(held := Held("late"))
    asking = asyncio.ensure_future(rig.backend().ask(Query("Review.", "text")))
    await held.asked()
    asking.cancel()
    await asyncio.wait([asking])
    held.release()
    assert set(psutil.Process().children()) <= before


async def test_the_probe_tells_missing_from_logged_out_without_a_model_request(rig):
    probe = await rig.backend().probe()
    assert (probe.version.count("."), probe.failure) == (2, None)
    assert (await rig.backend("no-such-claude").probe()).failure.cause is Cause.NOT_INSTALLED
    del rig.env["ANTHROPIC_API_KEY"]
    failure = (await rig.backend().probe()).failure
    assert (failure.cause, failure.fix) == (Cause.NOT_LOGGED_IN, "claude auth login")
    assert not rig.model.requests


async def test_the_cli_gets_leading_arguments_and_only_the_launch_environment(rig, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "leaked")
    (claude,) = command.program(Launch(rig.env))
    await rig.open("env", "WRAPPED=yes", claude, access=Access(Permissions.FULL))
    (call,) = only(ToolFinished, await rig.turn(Shell('echo "$WRAPPED/$BOT_TOKEN/"')))
    assert call.output == "yes//"


def test_programs_are_looked_for_on_the_launch_path(rig):
    rig.env["PATH"] = str(rig.root)
    spec = SessionSpec(rig.directory, resume="abc", model="opus")
    assert "_bundled" in rig.backend().attach_command(spec)[0]
    for name in "claude", "socat":
        (rig.root / name).touch(0o755)
    attach = [str(rig.root / "claude"), "--resume=abc", "--model=opus"]
    assert rig.backend().attach_command(spec) == attach


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs packages")
async def test_the_probe_names_the_packages_that_the_sandbox_lacks(rig):
    rig.env["PATH"] = str(rig.root)
    (rig.root / "socat").touch(0o755)
    await (backend := rig.backend()).probe()
    assert backend.sandbox_problem(Permissions.WORKSPACE).missing == ("bubblewrap",)
    assert backend.sandbox_problem(Permissions.ASK) is None


async def test_the_probe_leaves_a_saved_login_alone(rig):
    asked = rig.root / "asked"
    backend = rig.backend("sh", "-c", f'echo "$@" >> {asked}; echo 9.0.0', "claude")
    config = rig.root / "home" / ".claude"
    config.mkdir(exist_ok=True)
    (config / ".credentials.json").write_text('{"claudeAiOauth": {"accessToken": "made-up"}}')
    assert (await backend.probe()).failure is None
    assert asked.read_text() == "--version\n"


async def test_a_cli_that_starts_but_is_too_old_is_refused(rig, monkeypatch):
    monkeypatch.setattr(errors, "OLDEST_VERSION", "99.0.0")
    with pytest.raises(BackendError) as raised:
        await rig.open()
    assert (raised.value.failure.cause, raised.value.failure.needed) == (Cause.TOO_OLD, "99.0.0")


def test_the_adapter_never_imports_the_sdk():
    code = (
        "import sys, adapters.claude.transcript, adapters.claude.backend as b;"
        "b.command.program(b.Launch({'PATH': ''})); print('claude_agent_sdk' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
