"""Kiro has no hook to rely on, so the gate gets only the calls that it asks permission for."""

from adapters.events import ApprovalRequested, Outcome, SteerDelivered, TurnEnded
from adapters.registry import BACKENDS, enforces_guards
from adapters.session import Access, Decision, Permissions, Prompt, ToolCall
from tests.support.acp import END, notice, only, turn, until, update
from tests.support.gate import REASON, WordGate

KINDS = ("allow_once", "reject_once")
ALLOWED, REJECTED = ({"outcome": "selected", "optionId": kind} for kind in KINDS)


def asks_to_run(command):
    options = [{"optionId": kind, "kind": kind} for kind in KINDS]
    call = {"toolCallId": command}
    meta = {"kiro": {"toolName": "shell"}}
    return [
        update("tool_call", **call, kind="execute", rawInput={"command": command}, _meta=meta),
        {"id": command, **notice("session/request_permission", toolCall=call, options=options)},
    ]


def test_only_kiro_and_gemini_cannot_enforce():
    assert [name for name in BACKENDS if not enforces_guards(name)] == ["kiro-cli", "gemini-cli"]


async def test_a_request_passes_the_gate_before_the_person_and_a_steer_gives_the_reason(kiro):
    echo = update("AgentExecutionSteeringInjected", "_kiro.dev/session/update", content="")
    play = [*asks_to_run("ls"), *asks_to_run("stop"), echo, *asks_to_run("crash"), echo, END]
    script = {"session/prompt": [play], "_session/steer": [[{"result": {"queued": True}}]]}
    session = await kiro.open(script, gate=(gate := WordGate()), guarded=True)
    events = await turn(session, reply=Decision.ALLOW_ONCE)
    assert gate.calls == [ToolCall("shell", line) for line in ("ls", "stop", "crash")]
    assert [asked.detail for asked in only(events, ApprovalRequested)] == ["ls"]
    assert kiro.outcomes() == [ALLOWED, REJECTED, REJECTED]
    assert REASON in kiro.received("_session/steer")[0]["message"]
    assert not only(events, SteerDelivered) and not session.gate_problem


async def test_a_cancel_ends_the_wait_and_without_steering_the_reason_comes_later(kiro):
    cancelled = {"result": {"stopReason": "cancelled"}}
    play = [*asks_to_run("stop"), *asks_to_run("wait"), cancelled]
    gate = WordGate()
    script = {"session/prompt": [play, [END]]}
    session = await kiro.open(script, gate=gate, access=Access(Permissions.FULL))
    await session.send(Prompt("Go"))
    verdict = await gate.held()
    await session.interrupt()
    assert (await until(session, TurnEnded))[-1] == TurnEnded(Outcome.CANCELLED)
    assert verdict.cancelled()
    assert kiro.outcomes() == [REJECTED, {"outcome": "cancelled"}]
    await turn(session)
    assert REASON in kiro.prompts()[1]
