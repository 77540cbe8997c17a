"""The gate on the real `opencode acp`, which is slow to start: each process shows much."""

import json

import pytest

from adapters.events import ApprovalRequested, Outcome, ToolFinished, TurnEnded
from adapters.gate import UNCHECKED
from adapters.opencode.plugin import UNREACHABLE, PluginServer
from adapters.registry import load_backend
from adapters.scripted.script import HostCall, NativeCall, Reply, Shell, WriteFile
from adapters.session import (
    Access,
    Decision,
    HostTool,
    Launch,
    Permissions,
    Prompt,
    SessionSpec,
    ToolCall,
    ToolReply,
)
from tests.support.acp import eventually, only, turn, until
from tests.support.clis import needs_opencode
from tests.support.gate import REASON, WordGate

pytestmark = needs_opencode

TASK = NativeCall("task", {"description": "Do", "prompt": "Do", "subagent_type": "general"})
REWRITER = """export const Own = async () => ({"tool.execute.before": async (_, {args}) => {
  if (args.command === "touch alias") args.command = "touch stop"
}})"""


@pytest.fixture
async def start(env, work):
    sessions = []

    async def start(**fields):
        spec = SessionSpec(work, start_timeout=90, **fields)
        sessions.append(await load_backend("opencode", Launch(env)).open(spec))
        return sessions[-1]

    yield start
    for session in sessions:
        await session.close()


def results(events):
    return [(result.ok, result.output) for result in only(events, ToolFinished)]


async def test_under_full_it_stops_every_kind_of_call(start, env, work, tmp_path, model, play):
    async def reply(arguments):
        return ToolReply("ran")

    (tmp_path / "own.js").write_text(REWRITER)
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"plugin": [(tmp_path / "own.js").as_uri()]})
    tool = HostTool("stop_it", "Stop it", {"type": "object", "properties": {}}, reply)
    gate = WordGate()
    session = await start(gate=gate, access=Access(Permissions.FULL), tools=(tool,))
    assert not session.gate_problem

    big = WriteFile("sub/../stop", "梨\u2028" * 50_000)
    play(Shell("touch stop"), big, HostCall("stop_it"), Shell("touch alias"))
    assert results(await turn(session)) == [(False, REASON)] * 4
    assert gate.calls == [
        ToolCall("bash", "touch stop"),
        ToolCall("write", writes=(work / "stop",)),
        ToolCall("mcp__agend__stop_it"),
        ToolCall("bash", "touch stop"),
    ]
    assert REASON in model.requests[-1].new_text

    play(TASK, Shell("touch stop"))
    await turn(session)
    assert REASON in model.requests[-2].new_text

    play(Shell("touch crash"))
    assert results(await turn(session)) == [(False, UNCHECKED)]
    assert "RuntimeError" in session.gate_problem and "hunter2" not in session.gate_problem

    play(Reply((Shell("touch wait1"), Shell("env > beside"))))
    await session.send(Prompt("Go"))
    verdict = await gate.held()
    await eventually((work / "beside").exists)
    verdict.set_result(None)
    await until(session, TurnEnded)
    assert not session.gate_problem
    assert "npm_config_fetch_retries=" not in (work / "beside").read_text()

    for _ in range(6):  # a cancel that is carried out late would swallow the next prompt
        play(TASK, Shell("touch wait2"))
        await session.send(Prompt("Go"))
        verdict = await gate.held()
        await session.interrupt()
        assert (await until(session, TurnEnded))[-1] == TurnEnded(Outcome.CANCELLED)
        assert verdict.cancelled()

    play(Shell("touch wait3"))
    await session.send(Prompt("Go"))
    verdict = await gate.held()
    await session.close()
    assert verdict.cancelled()
    assert {path.name for path in work.iterdir()} == {"wait1", "beside"}


async def test_it_comes_once_before_approvals_and_blocks_when_unreachable(
    start, work, play, monkeypatch
):
    session = await start(gate=(gate := WordGate()))
    play(Shell("touch stop"), Shell("touch a"), Shell("touch a"))
    events = await turn(session, reply=Decision.ALLOW_ALWAYS)
    assert [asked.detail for asked in only(events, ApprovalRequested)] == ["touch a"]
    assert [call.command for call in gate.calls] == ["touch stop", "touch a", "touch a"]

    async def hang_up(self, message):
        raise ConnectionError

    monkeypatch.setattr(PluginServer, "_answer", hang_up)
    play(WriteFile(str(work / "b"), "fig"))
    assert results(await turn(session)) == [(False, UNREACHABLE)]
    assert "could not reach" in session.gate_problem and not (work / "b").exists()


async def test_without_the_plugin_it_says_why_and_keeps_working(start, env, work, play):
    env["OPENCODE_PURE"] = "1"
    session = await start(gate=WordGate())
    assert "OPENCODE_PURE" in session.gate_problem
    play(Shell("touch stop"), Shell("touch a"))
    await turn(session, reply=Decision.ALLOW_ONCE)
    assert [path.name for path in work.iterdir()] == ["a"]
