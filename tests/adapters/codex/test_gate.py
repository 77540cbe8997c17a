import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from adapters.codex import hook, hook_input, settings
from adapters.codex.transcript import CodexReader
from adapters.events import (
    ApprovalRequested,
    Outcome,
    SubagentFinished,
    ToolFinished,
    ToolStarted,
    TurnEnded,
)
from adapters.scripted.script import HostCall, NativeCall, Refusal, Shell, WriteFile
from adapters.session import Access, Permissions, Prompt, SessionSpec, ToolCall
from adapters.tools.classify import Classifier
from tests.adapters.codex.test_session import BOTH_MODES, DONE, echo_tool, only
from tests.support.clis import AWKWARD_NAME
from tests.support.machine import MCP_SERVER

REASON = "我自己 push."
SPAWN = NativeCall(
    "collaboration.spawn_agent", {"task_name": "scout", "message": "Look.", "fork_turns": "none"}
)


class Gate:
    """Stops what has "stop" in it, and waits for the test over what has "wait"."""

    def __init__(self):
        self.calls = []
        self.waits = asyncio.Queue()

    async def __call__(self, call):
        self.calls.append(call)
        words = " ".join([call.name, call.command, *(path.name for path in call.writes)])
        if "crash" in words:
            raise RuntimeError("a bug")
        if "blank" in words:
            return " "
        if "wait" in words:
            self.waits.put_nowait(verdict := asyncio.get_running_loop().create_future())
            return await verdict
        return REASON if "stop" in words else None


@pytest.fixture
def gate(codex):
    codex.spec = replace(codex.spec, gate=Gate(), guarded=True)
    return codex.spec.gate


def script(source, yield_ms=600_000):
    return NativeCall("exec", f'// @exec: {{"yield_time_ms": {yield_ms}}}\n{source}')


def results(events):
    return [call.ok for call in only(ToolFinished, events)]


def made(codex):
    return sorted(path.name for path in codex.work.iterdir() if path.is_file())


def written(session):
    reader = CodexReader(Classifier())
    records = map(json.loads, session.transcript.read_text().splitlines())
    return [event for record in records for event in reader.read(record)]


def assert_rollout_agrees(session, events):
    def calls(events):
        started = [call.call_id for call in only(ToolStarted, events)]
        return started, [(call.call_id, call.ok) for call in only(ToolFinished, events)]

    assert calls(written(session)) == calls(events)


@BOTH_MODES
async def test_every_kind_of_call_is_asked_about_and_can_be_stopped(codex, model, gate, name):
    listed = {"tools": [{"name": "stop-all", "inputSchema": {"type": "object"}}]}
    (server := codex.home / "db.py").write_text(MCP_SERVER.replace('{"tools": []}', str(listed)))
    with codex.config.open("a") as config:
        config.write(f'[mcp_servers.prod-db]\ncommand = "{sys.executable}"\n')
        config.write(f'args = ["{server}", "true"]\nomit_tools_from = ["deferred"]\n')
    (codex.work / "app").mkdir()
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+stop\n*** End Patch\nE"
    tools = (echo_tool("stop_now"), replace(echo_tool("stop_later"), deferred=True))
    session = await codex.open(model=name, tools=tools)
    events = await codex.turn(
        session,
        Shell("touch stop"),
        WriteFile("app/../stop.txt", "x"),
        NativeCall("exec_command", {"cmd": patch, "workdir": "app"}),
        HostCall("stop_now", {"word": "hi"}),
        HostCall("stop_later", {"word": "hi"}),
        NativeCall("mcp__prod_db.stop_all" if name else "mcp__prod_db__stop_all"),
        Shell("touch crash"),
        Shell("touch blank"),
        Shell("touch fine"),
    )

    assert gate.calls[:6] == [
        ToolCall("exec_command", "touch stop"),
        ToolCall("apply_patch", writes=(codex.work / "stop.txt",)),
        ToolCall("exec_command", patch, (codex.work / "app" / "a",)),
        ToolCall("mcp__agend__stop_now"),
        ToolCall("mcp__agend__stop_later"),
        ToolCall("mcp__prod-db__stop-all"),
    ]
    assert all(REASON in request.tool_results[0] for request in model.requests[1:7])
    assert (results(events), events[-1]) == ([False] * 8 + [True], DONE)
    assert (made(codex), session.gate_problem) == (["fine"], "")
    await session.close()
    assert_rollout_agrees(session, events)


async def test_the_gate_holds_after_a_revert_a_restriction_and_a_resume(
    codex, model, gate, monkeypatch
):
    first = await codex.open(gate=None)
    await codex.turn(first)
    await first.close()

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        (awkward := Path(short, AWKWARD_NAME)).mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(awkward))
        session = await codex.open(resume=first.id)
        assert session._thread.socket.path.is_relative_to(awkward)
        swallowing = script('try { await tools.exec_command({cmd: "touch stop"}) } catch {}')
        assert results(await codex.turn(session, swallowing)) == [False]
        assert REASON in model.requests[-1].new_text

        assert (await codex.turn(session, Refusal(400)))[-1].failure.dropped
        assert results(await codex.turn(session, Shell("touch stop"))) == [False]

        assert await session.restrict(Access(Permissions.ASK))
        events = await codex.turn(session, Shell("touch stop"), until=ApprovalRequested | TurnEnded)
        assert (results(events), events[-1]) == ([False], DONE)
        assert (made(codex), len(gate.calls)) == ([], 3)
        await session.close()
        assert not list(awkward.glob("agend-*"))


async def test_a_subagent_is_stopped_and_told_why(codex, model, gate):
    session = await codex.open(access=Access(Permissions.WORKSPACE))
    call, steps = Shell("touch wait"), iter([SPAWN])
    model.script = lambda r: call if "NEW_TASK\n" in r.new_text else next(steps, "Done.")
    await session.send(Prompt("Delegate."))
    events = await codex.until(session)
    (await gate.waits.get()).set_result(REASON)  # the end of the agent's turn left it waiting
    events += await codex.until(session, SubagentFinished)

    assert REASON in model.requests[-1].new_text
    assert ([call.name for call in only(ToolStarted, events)], made(codex)) == (["spawn_agent"], [])


@BOTH_MODES
async def test_a_call_that_waits_is_withdrawn_by_an_interrupt_and_by_closing(codex, gate, name):
    session = await codex.open(model=name)
    events = []
    for end in (session.interrupt, session.close):
        codex.play(Shell("touch wait"))
        await session.send(Prompt("Go."))
        verdict = await gate.waits.get()
        await end()
        events += await codex.until(session)
        assert verdict.cancelled()
        assert events[-1] == TurnEnded(Outcome.CANCELLED)
        await codex.eventually(lambda: not codex.processes("-I", "-S"))
    assert (results(events), made(codex), session.gate_problem) == ([False, False], [], "")
    assert_rollout_agrees(session, events)


async def test_a_call_that_waits_holds_the_model_back_and_never_runs_late(codex, model, gate):
    session = await codex.open()
    # The timer marks a moment long after the script would have yielded to the model.
    timer = 'setTimeout(() => tools.exec_command({cmd: "touch later"}), 1500);'
    codex.play(script(timer + 'await tools.exec_command({cmd: "touch wait"})', yield_ms=1000))
    await session.send(Prompt("Go."))
    verdict = await gate.waits.get()
    await codex.eventually(lambda: made(codex))
    assert len(model.requests) == 1
    model.script = lambda request: Shell("until [ -e wai? ]; do sleep 0.05; done")
    verdict.set_result(None)
    await codex.eventually(lambda: made(codex) == ["later", "wait"])
    await session.interrupt()
    await codex.until(session)

    codex.play(Shell("touch wait2"))
    await session.send(Prompt("Go."))
    verdict = await gate.waits.get()
    await session.steer("s", "Leave that.")  # which the model gets at once, and ends its turn
    events = await codex.until(session)
    await codex.eventually(lambda: not codex.processes("-I", "-S"))
    assert (results(events)[-1], events[-1]) == (False, DONE)
    assert verdict.cancelled()
    assert made(codex) == ["later", "wait"]


@BOTH_MODES
async def test_a_call_that_cannot_be_checked_does_not_run(codex, model, gate, name):
    session = await codex.open(model=name)
    shutil.rmtree(session._thread.socket.path.parent)
    events = await codex.turn(session, Shell("touch lost"))
    assert "could not reach AgEnD" in session.gate_problem
    assert hook.UNREACHABLE in model.requests[1].tool_results[0]

    events += await codex.turn(session, Shell("touch found"))
    assert (results(events), made(codex), session.gate_problem) == ([False, True], ["found"], "")
    await session.close()
    assert_rollout_agrees(session, events)


async def test_a_hook_that_codex_gives_up_on_ends_a_guarded_turn(codex, model, gate):
    session = await codex.open()
    steps = iter([Shell("echo wait")])
    model.script = lambda request: next(steps, None) or codex.hold(request)
    await session.send(Prompt("Go."))
    await gate.waits.get()
    codex.processes("-I", "-S")[0].parent().kill()
    codex.processes("-I", "-S")[0].kill()
    assert (await codex.until(session))[-1] == TurnEnded(Outcome.CANCELLED)
    assert "let a call through" in session.gate_problem


async def test_an_agent_works_without_the_hook_and_says_why(codex, gate, monkeypatch):
    troubles = [
        (hook, "_trust_hash", lambda handler: "sha256:0", "does not trust"),
        (sys, "executable", "/gone/python", "/gone/python"),
    ]
    for *where, words in troubles:
        with monkeypatch.context() as patch:
            patch.setattr(*where)
            session = await codex.open(guarded=False)
        assert words in session.gate_problem
        assert results(await codex.turn(session, Shell("true"))) == [True]
    assert not gate.calls


async def test_only_a_guarded_agent_gives_up_interactive_commands(codex, gate):
    terminal = NativeCall("exec_command", {"cmd": "test -t 0", "tty": True})
    for guarded in (False, True):
        session = await codex.open(guarded=guarded)
        assert (results(await codex.turn(session, terminal)) == [True]) is not guarded


async def test_the_person_s_hooks_run_only_as_they_did_before(codex, gate):
    def declare(name):
        return {"type": "command", "command": f"touch {name}", "timeout": 9, "async": False}

    project = codex.work / ".codex"
    for folder, names in ((codex.config.parent, ("trusted", "untrusted")), (project, ("theirs",))):
        folder.mkdir(exist_ok=True)
        hooks = {"PreToolUse": [{"hooks": [declare(name)]} for name in names]}
        (folder / "hooks.json").write_text(json.dumps({"hooks": hooks}))
    with codex.config.open("a") as config:
        config.write(f'[hooks.state."{codex.config.parent}/hooks.json:pre_tool_use:0:0"]\n')
        config.write(f'trusted_hash = "{hook._trust_hash(declare("trusted"))}"\n')
    usual = codex.config.read_text()

    for switch, ran in (("hooks = false, ", []), ("", ["trusted"])):
        codex.config.write_text(usual.replace("features = { ", "features = { " + switch))
        session = await codex.open()
        assert results(await codex.turn(session, Shell("true"), Shell("stop"))) == [True, False]
        assert made(codex) == ran


async def test_a_stop_is_no_success_in_a_rollout_of_the_older_form(codex, gate, monkeypatch):
    usual = settings.agent_thread
    monkeypatch.setattr(
        settings, "agent_thread", lambda *given: usual(*given) | {"historyMode": "legacy"}
    )
    for name, step in (
        (None, Shell("stop")),
        ("gpt-5.5", HostCall("stop_now", {"word": "hi"})),
    ):
        session = await codex.open(model=name, tools=(echo_tool("stop_now"),))
        events = await codex.turn(session, step)
        await session.close()
        assert results(events) == results(written(session)) == [False]


@pytest.mark.parametrize("shell", list(filter(shutil.which, ["sh", "bash", "zsh"])))
def test_a_relay_that_cannot_start_stops_even_a_long_call(shell, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / AWKWARD_NAME))
    command = [shell, "-c", hook.command(tmp_path / "socket")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdin.write(b"x" * 200_000)  # Codex runs the call if this fails
        running.stdin.close()
        assert running.stderr.read().decode().endswith(f"{hook.UNREACHABLE}\n")
    assert running.returncode == 2


@pytest.mark.parametrize(
    ("tool", "text", "writes"),
    [
        ("apply_patch", "*** Update File: a\r\n*** Move to: ../b c\r\n", ["/w/a", "/b c"]),
        ("apply_patch", "  *** Delete File: /x/商店 \n*** Add File: ./d", ["/x/商店", "/w/d"]),
        ("apply_patch", "*** Add File: a\n+*** Add File: b", ["/w/a"]),
        ("Bash", "cd 'my app' && apply_patch <<E\n*** Add File: a\nE", ["/w/my app/a"]),
        ("Bash", "apply_patch '*** Begin Patch\n*** Delete File: a\n*** End Patch'", ["/w/a"]),
        ("Bash", "cat >notes.md <<E\napply_patch\n*** Add File: a\nE", []),
    ],
)
def test_a_patch_names_every_file_that_it_would_change(tool, text, writes):
    asked = {"tool_name": tool, "tool_input": {"command": text}, "cwd": "/w"}
    asked |= {"session_id": "thread", "tool_use_id": "call"}
    pending = hook_input.read(asked, SessionSpec(Path("/elsewhere")))
    assert pending.call.writes == tuple(map(Path, writes))


@pytest.mark.parametrize(("listed", "words"), [("/", "too old"), ("/w", "policy")])
def test_a_hook_that_is_not_listed_is_put_down_to_age_or_to_policy(listed, words):
    assert words in hook.listing_problem({"data": [{"cwd": listed, "hooks": []}]}, "/w")
