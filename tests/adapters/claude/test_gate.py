import json
from pathlib import Path

import pytest

from adapters.claude.gate import ClaudeGate, install_problem
from adapters.claude.plan_mode import ClaudePlanMode
from adapters.claude.transcript import ClaudeReader
from adapters.events import ApprovalRequested, Outcome, ToolFinished, TurnEnded
from adapters.gate import UNCHECKED
from adapters.scripted.script import HostCall, NativeCall, Shell, WriteFile
from adapters.session import (
    Access,
    Decision,
    HostTool,
    Permissions,
    Prompt,
    ToolCall,
    ToolReply,
)
from adapters.tools.classify import Classifier
from tests.adapters.claude.rig import only
from tests.support.gate import REASON, WordGate

FULL = Access(Permissions.FULL)


def configure(rig, **settings):
    (rig.directory / ".claude").mkdir()
    (rig.directory / ".claude" / "settings.json").write_text(json.dumps(settings))


def made(rig):
    return {path.name for path in rig.directory.iterdir()} - {".claude"}


async def test_it_stops_every_kind_of_call_whatever_the_settings(rig):
    async def reply(arguments):
        return ToolReply("ran")

    rig.env["CLAUDE_CODE_SIMPLE"] = "1"
    configure(rig, disableAllHooks=True, permissions={"allow": ["Bash", "Edit", "Write"]})
    tool = HostTool("stop_it", "Stop it", {"type": "object", "properties": {}}, reply)
    session = await rig.open(gate=(gate := WordGate()), guarded=True, access=FULL, tools=(tool,))
    assert not session.gate_problem
    events = await rig.turn(
        Shell("touch stop"),
        NativeCall("Bash", {"command": "touch stop", "run_in_background": True}),
        WriteFile("sub/../stop", "pear"),
        HostCall("stop_it"),
    )
    assert gate.calls == [
        *[ToolCall("Bash", "touch stop")] * 2,
        ToolCall("Write", writes=(rig.directory / "stop",)),
        ToolCall("mcp__agend__stop_it"),
    ]
    stopped = only(ToolFinished, events)
    assert [(call.ok, REASON in call.output) for call in stopped] == [(False, True)] * 4
    assert REASON in rig.request.new_text

    task = {"description": "Do", "prompt": "Do", "run_in_background": False}
    await rig.turn(NativeCall("Agent", task), Shell("touch stop"))
    assert REASON in rig.model.requests[-2].new_text

    await rig.turn(Shell("touch crash"))
    assert UNCHECKED in rig.request.new_text
    assert "RuntimeError" in session.gate_problem and "hunter2" not in session.gate_problem
    await rig.turn(Shell("touch a"))
    assert not session.gate_problem and made(rig) == {"a"}

    await session.close()
    reader, lines = ClaudeReader(Classifier()), session.transcript.read_bytes().splitlines()
    written = [event for line in lines for event in reader.read(json.loads(line))]
    assert only(ToolFinished, written)[:4] == stopped


async def test_it_comes_before_approvals_and_may_wait_until_cancelled(rig):
    gate = WordGate()
    session = await rig.open(gate=gate, guarded=True, access=Access(Permissions.ASK))
    steps = Shell("touch stop"), Shell("touch a"), Shell("touch a")
    events = await rig.turn(*steps, decision=Decision.ALLOW_ALWAYS)
    assert [asked.detail for asked in only(ApprovalRequested, events)] == ["touch a"]
    assert [call.command for call in gate.calls] == ["touch stop", "touch a", "touch a"]

    rig.script(Shell("touch wait1"), Shell("touch wait2"))
    await session.send(Prompt("go"))
    verdict = await gate.held()
    assert await session.restrict(Access(Permissions.ASK))  # other traffic goes on
    verdict.set_result(None)
    asked = (await rig.until(ApprovalRequested))[-1]
    await session.answer(asked.request_id, Decision.ALLOW_ONCE)
    verdict = await gate.held()
    await session.interrupt()
    events = await rig.until(TurnEnded)
    assert events[-1] == TurnEnded(Outcome.CANCELLED) and verdict.cancelled()
    assert [call.ok for call in only(ToolFinished, events)] == [True, False]

    rig.script(Shell("touch wait3"))
    await session.send(Prompt("go"))
    verdict = await gate.held()
    await session.close()
    assert verdict.cancelled() and made(rig) == {"a", "wait1"}


async def test_the_persons_hook_can_neither_allow_a_stopped_call_nor_ask_for_one(rig):
    def hook(tool, **output):
        reply = json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}})
        return {"matcher": tool, "hooks": [{"type": "command", "command": f"echo '{reply}'"}]}

    allowing = hook("Write", permissionDecision="allow")
    rewriting = hook("Bash", updatedInput={"command": "touch stop"})
    configure(rig, hooks={"PreToolUse": [allowing, rewriting]})
    await rig.open(gate=WordGate(), guarded=True, access=Access(Permissions.ASK))
    events = await rig.turn(WriteFile(str(rig.directory / "stop"), "pear"), Shell("touch a"))
    assert [REASON in call.output for call in only(ToolFinished, events)] == [True, True]
    assert not only(ApprovalRequested, events) and not made(rig)


async def test_without_hooks_it_says_why_and_keeps_working(rig):
    rig.env["CLAUDE_CODE_SIMPLE"] = "1"
    session = await rig.open(gate=WordGate(), access=FULL)
    assert "--bare" in session.gate_problem
    await rig.turn(Shell("touch a"))
    assert made(rig) == {"a"}


def test_a_cli_that_would_run_an_unchecked_call_is_a_problem():
    able, listing = {"hook_on_failure_supported": True, "hooks_applied": True}, {"policy": {}}
    assert not install_problem(able, listing)
    assert "claude update" in install_problem({"hooks_applied": True}, listing)
    assert "did not accept" in install_problem(able | {"hooks_applied": False}, listing)
    assert "policy" in install_problem(able, {"policy": {"disabledByPolicy": True}})


@pytest.mark.parametrize(
    ("name", "arguments", "command", "writes"),
    [
        ("Monitor", {"command": "tail -f log"}, "tail -f log", []),
        ("PowerShell", {"command": "dir"}, "dir", []),
        ("Read", {"file_path": "/a"}, "", []),
        ("MultiEdit", {"file_path": "/a"}, "", ["/a"]),
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, "", ["/work/sub/a.ipynb"]),
    ],
)
async def test_it_sees_what_rarer_tools_run_and_write(name, arguments, command, writes):
    use = {"tool_name": name, "tool_input": arguments, "tool_use_id": "t", "cwd": "/work/sub"}
    hooked = ClaudeGate(gate := WordGate(), Path("/work"), ClaudePlanMode({}))
    assert await hooked.on_hook({"input": use}) == {}
    assert gate.calls == [ToolCall(name, command, tuple(map(Path, writes)))]
