"""Kiro's extensions, against a scripted agent. `kiro-cli` is never run."""

import asyncio
import os
import signal

import pytest

from adapters.acp.prompts import MAX_IMAGE_BYTES, unwrap
from adapters.events import (
    ApprovalRequested,
    AssistantText,
    Category,
    Cause,
    Compacted,
    ContextUsed,
    Outcome,
    QuestionAsked,
    RequestWithdrawn,
    Spent,
    SteerDelivered,
    TextDelta,
    ToolFinished,
    ToolStarted,
    TurnEnded,
)
from adapters.kiro import session as kiro_session
from adapters.session import Access, Decision, Permissions, Prompt
from tests.support.acp import (
    END,
    SESSION,
    V3,
    eventually,
    info,
    is_gone,
    notice,
    only,
    pid_in,
    say,
    turn,
    until,
    update,
)

QUEUED = {"_session/steer": [[{"result": {"queued": True}}]]}
CLEARED = {"_session/steer/clear": [[{"result": {}}]]}
STEERED = {"after": "_session/steer"}
ON_CANCEL = [{"after": "session/cancel"}, {"result": {"stopReason": "cancelled"}}]
SHELL = update("tool_call", toolCallId="t", kind="execute", rawInput={"command": "make"})


def permission(title, *kinds):
    options = [{"optionId": f"#{n}", "name": f"No. {n}", "kind": k} for n, k in enumerate(kinds)]
    call = {"toolCallId": "t", "title": title}
    return {"id": "p", **notice("session/request_permission", toolCall=call, options=options)}


def v2_echo(text, kind="AgentExecutionSteeringInjected"):
    return update(kind, "_kiro.dev/session/update", content=text)


def compaction(status, **more):
    return notice("_kiro.dev/compaction/status", status={"type": status, **more})


async def test_v2_gives_each_call_once_with_context_and_credits(kiro):
    def call(call_id, kind, tool, arguments):
        meta = {"kiro": {"toolName": tool}}
        return update("tool_call", toolCallId=call_id, kind=kind, rawInput=arguments, _meta=meta)

    made = {"Json": {"exit_status": "exit status: 0", "stdout": "built\n", "stderr": ""}}
    credits = [{"value": 0.25, "unit": "credit"}, {"value": 0.5, "unit": "credit"}]
    play = [
        update("tool_call_chunk", "_kiro.dev/session/update", toolCallId="t", kind="execute"),
        call("t", "execute", "shell", {"command": "make"}),
        permission("Running: make", "allow_once", "allow_always", "reject_once"),
        call("r", "read", "read", {"operations": [{"mode": "Line", "path": "ship/SKILL.md"}]}),
        update("tool_call_update", toolCallId="r", status="failed"),
        update("tool_call_update", toolCallId="t", status="completed", rawOutput={"items": [made]}),
        *(say("It "), say("builds.")),
        notice("_kiro.dev/metadata", contextUsagePercentage=12.5, meteringUsage=credits),
        END,
    ]
    events = await turn(await kiro.open({"session/prompt": [play]}), reply=Decision.ALLOW_ALWAYS)
    started = [(call.name, call.subject) for call in only(events, ToolStarted)]
    assert started == [("shell", "make"), ("read", "ship")]
    assert only(events, ToolFinished) == [
        ToolFinished("r", False),
        ToolFinished("t", True, "built\n"),
    ]
    assert [asked.detail for asked in only(events, ApprovalRequested)] == ["make"]
    assert kiro.outcomes() == [{"outcome": "selected", "optionId": "#0"}]
    assert only(events, ContextUsed) + only(events, Spent) == [
        ContextUsed(0.125),
        Spent(credits=0.75),
    ]
    assert events[-1] == TurnEnded(Outcome.COMPLETED, "It builds.")


async def test_v3_gives_context_credits_and_the_echo_of_a_steer(kiro):
    play = [
        STEERED,
        info("context_usage", usagePercentage=12.5),
        info("steering_queued", content="No docs"),
        info("turn_completion", promptTurnSummaries=[{"unit": "credit", "usage": 0.25}]),
        info("steering_injected", content="No docs"),
        info("turn_end", stopReason="end_turn"),
        END,
    ]
    session = await kiro.open(V3 | QUEUED | {"session/prompt": [play]})
    await session.send(Prompt("Go"))
    await session.steer("1", "No docs")
    assert await until(session, TurnEnded) == [
        ContextUsed(0.125),
        Spent(credits=0.25),
        SteerDelivered("1"),
        TurnEnded(Outcome.COMPLETED),
    ]


@pytest.mark.parametrize("kind", ["AgentExecutionSteeringInjected", "steering_consumed"])
async def test_only_an_echoed_steer_is_delivered_and_the_rest_are_cleared(kiro, kind):
    play = [STEERED, STEERED, v2_echo("add tests", kind), END]
    session = await kiro.open(QUEUED | CLEARED | {"session/prompt": [play]})
    assert not await session.steer("idle", "too early")
    await session.send(Prompt("Go"))
    assert await session.steer("short", "add") and await session.steer("long", "add tests")
    assert only(await until(session, TurnEnded), SteerDelivered) == [SteerDelivered("long")]
    assert len(kiro.received("_session/steer/clear")) == 1
    assert not await session.steer("late", "too late")


async def test_a_steer_that_cannot_be_cleared_ends_the_process(kiro):
    session = await kiro.open(QUEUED | {"session/prompt": [[STEERED, say("Done"), END]]})
    await session.send(Prompt("Go"))
    await session.steer("1", "More")
    assert [event async for event in session.events()][-1] == TurnEnded(Outcome.COMPLETED, "Done")
    assert is_gone(kiro.log[0]["pid"])


async def test_an_old_kiro_takes_no_steer_and_no_compaction(kiro):
    session = await kiro.open({"session/prompt": [[STEERED, END]]})
    await session.send(Prompt("Go"))
    assert not await session.steer("1", "More")
    await until(session, TurnEnded)
    await session.compact()
    assert await until(session, TurnEnded) == [TurnEnded(Outcome.COMPLETED)]


async def test_cancelling_withdraws_requests_clears_steers_and_ends_the_command(kiro, tmp_path):
    server = [{"shell": "echo $$ > server; exec sleep 300"}, END]
    command = {"shell": "trap '' TERM; echo $$ > pid; exec sleep 300"}
    play = [SHELL, command, permission("make", "allow_once", "reject_once"), *ON_CANCEL]
    session = await kiro.open(QUEUED | CLEARED | {"session/prompt": [server, play, [END]]})
    await turn(session)
    await session.interrupt()
    await session.send(Prompt("Go"))
    asked = (await until(session, ApprovalRequested))[-1]
    pid, server_pid = await pid_in(tmp_path / "pid"), await pid_in(tmp_path / "server")
    await session.steer("1", "More")
    await session.interrupt()
    assert await until(session, TurnEnded) == [
        RequestWithdrawn(asked.request_id),
        ToolFinished("t", ok=False),
        TurnEnded(Outcome.CANCELLED),
    ]
    await eventually(lambda: is_gone(pid))
    assert kiro.outcomes() == [{"outcome": "cancelled"}] and kiro.received("_session/steer/clear")
    await session.answer(asked.request_id, Decision.ALLOW_ONCE)
    await session.close()
    await eventually(lambda: is_gone(server_pid))


@pytest.mark.parametrize("stop", ["interrupt", "close"])
async def test_a_frozen_agent_is_killed_with_its_command(kiro, tmp_path, stop):
    play = [SHELL, {"shell": "echo $$ > pid; exec sleep 300"}]
    session = await kiro.open({"session/prompt": [play]})
    await session.send(Prompt("Go"))
    pids = [await pid_in(tmp_path / "pid"), kiro.log[0]["pid"]]
    os.kill(pids[1], signal.SIGSTOP)
    await getattr(session, stop)()
    assert [event async for event in session.events()][-1] == TurnEnded(Outcome.CANCELLED)
    await eventually(lambda: all(map(is_gone, pids)))


async def test_a_crash_fails_the_turn_though_a_command_holds_the_pipes(kiro):
    noise = {"stderr": "noise\n" * 50_000 + "panic: out of pears"}
    session = await kiro.open({"session/prompt": [[{"shell": "sleep 300"}, noise, {"exit": 1}]]})
    await session.send(Prompt("Go"))
    (ended,) = [event async for event in session.events()]
    assert ended.failure.cause is Cause.CRASHED and ended.failure.detail.endswith("out of pears")
    assert (await turn(session))[-1].failure.cause is Cause.CRASHED
    assert not await session.steer("1", "More")
    await session.interrupt()


@pytest.mark.parametrize(
    "script",
    [
        {"_kiro.dev/commands/execute": [[{"result": {"success": True}}, compaction("completed")]]},
        V3 | {"_kiro/session/compact": [[info("summarization_completed"), {"result": {}}]]},
    ],
)
async def test_instructions_go_once_and_again_after_a_compaction(kiro, script):
    session = await kiro.open(script, instructions="Be terse")
    await turn(session)
    await turn(session)
    await session.compact()
    assert await until(session, TurnEnded) == [Compacted(), TurnEnded(Outcome.COMPLETED)]
    await turn(session)
    assert ["Be terse" in prompt for prompt in kiro.prompts()] == [True, False, True]
    assert Compacted() in await turn(session, "/compact")


async def test_a_failed_compaction_fails_its_turn(kiro):
    play = [{"result": {"success": True}}, compaction("failed", error="too short")]
    session = await kiro.open({"_kiro.dev/commands/execute": [play]})
    await session.compact()
    (ended,) = await until(session, TurnEnded)
    assert ended.failure.detail == "too short"


FILTERED = "Tool uses were interrupted, waiting for the next user prompt"


@pytest.mark.parametrize("then", [ON_CANCEL, []], ids=["obeys the cancel", "stays silent"])
async def test_the_security_filter_ends_the_turn(kiro, then):
    session = await kiro.open({"session/prompt": [[SHELL, say(FILTERED), *then]]})
    events = await turn(session)
    assert events[-1].failure.cause is Cause.FILTERED
    assert only(events, ToolFinished) == [ToolFinished("t", ok=False)]


async def test_a_quotation_of_the_filter_s_words_is_an_answer(kiro):
    session = await kiro.open({"session/prompt": [[say(f"It says: {FILTERED}"), END]]})
    assert (await turn(session))[-1] == TurnEnded(Outcome.COMPLETED, f"It says: {FILTERED}")


@pytest.mark.parametrize("then", [ON_CANCEL, [END]], ids=["silence", "an empty reply"])
async def test_a_compaction_that_fails_in_mid_turn_ends_it(kiro, monkeypatch, then):
    monkeypatch.setattr(kiro_session, "STALL_SECONDS", 0)
    session = await kiro.open({"session/prompt": [[compaction("failed", error="too big"), *then]]})
    assert (await turn(session))[-1].failure.detail == "too big"


async def test_a_turn_may_go_on_after_a_failed_compaction(kiro):
    session = await kiro.open({"session/prompt": [[compaction("failed"), say("Done"), END]]})
    assert (await turn(session))[-1] == TurnEnded(Outcome.COMPLETED, "Done")


async def test_a_steer_s_receipt_is_not_part_of_the_answer(kiro):
    chunks = ("See a[0].\n\n[STEER", "ING steer-c523-d76d: used\nb[1] instead]")
    session = await kiro.open({"session/prompt": [[*map(say, chunks), END]]})
    assert (await turn(session))[-1].answer == "See a[0]."


async def test_memory_is_restored_after_a_compaction_in_mid_turn(kiro):
    play = [compaction("completed"), STEERED, v2_echo(""), END]
    session = await kiro.open(QUEUED | {"session/prompt": [play]}, recall=lambda: "Never push")
    assert await turn(session) == [Compacted(), TurnEnded(Outcome.COMPLETED)]
    (steer,) = kiro.received("_session/steer")
    assert "Never push" in steer["message"] and unwrap(steer["message"]) == ""


async def test_a_question_takes_an_option_or_free_text_even_with_full_permissions(kiro):
    asking = [permission("Which?", "allow_once", "allow_once"), END]
    script = V3 | {"session/prompt": [asking, asking, [say("Quince it is"), END]]}
    session = await kiro.open(script, access=Access(Permissions.FULL))
    (question,) = only(await turn(session, reply="No. 1"), QuestionAsked)
    assert (question.question, question.options) == ("Which?", ("No. 0", "No. 1"))
    assert (await turn(session, reply="A quince"))[-1].answer == "Quince it is"
    assert kiro.outcomes() == [{"outcome": "selected", "optionId": "#1"}, {"outcome": "cancelled"}]
    assert kiro.prompts()[-1] == "A quince"


async def test_a_command_goes_bare_and_its_context_waits_for_the_next_prompt(kiro):
    listing = notice("_kiro.dev/commands/available", commands=[{"name": "/tools"}])
    session = await kiro.open({"session/new": [[{"result": {"sessionId": SESSION}}, listing]]})
    await turn(session, Prompt("/tools list", "Never push"))
    await turn(session)
    command, following = kiro.prompts()
    assert command == "/tools list" and "Never push" in following and unwrap(following) == "Go"


async def test_pieces_come_when_asked_for_and_without_a_receipt_or_a_subagents_text(kiro):
    inner = say("inner", _meta={"kiro": {"agentSubtaskId": "a"}})
    receipt = [say(".\n[STEER"), say("ING steer-0f3a: Used "), say("plums]")]
    script = {"session/prompt": [[say("["), say("1] is"), inner, *receipt, SHELL, say("Bye"), END]]}
    events = await turn(await kiro.open(script, streams_text=True))
    assert only(events, TextDelta | AssistantText) == [
        *(TextDelta("[1] is", first=True), TextDelta(".\n"), AssistantText("[1] is.")),
        *(TextDelta("Bye", first=True), AssistantText("Bye")),
    ]
    assert not only(await turn(await kiro.open(script)), TextDelta)


async def test_a_subagent_is_background_work_and_its_text_is_not_the_answer(kiro):
    def roster(status):
        return notice("_kiro.dev/subagent/list_update", subagents=[{"status": {"type": status}}])

    child = say("v2 inner")
    child["params"]["sessionId"] = "child"
    task = update("tool_call", toolCallId="t", title="use_subagent", rawInput={"task": "x"})
    inner = say("v3 inner", _meta={"kiro": {"agentSubtaskId": "a"}})
    plays = [[task, say("Outer"), child, inner, roster("working"), END], [roster("done"), END]]
    session = await kiro.open({"session/prompt": plays})
    events = await turn(session)
    assert only(events, AssistantText) == [AssistantText("Outer")]
    assert events[0].category is Category.SUBAGENT and session.has_background_work
    await turn(session)
    assert not session.has_background_work


async def test_failures_name_their_cause_and_the_session_goes_on(kiro, tmp_path):
    def error(data):
        return [{"error": {"code": -32603, "message": "Internal error", "data": data}}]

    plays = {
        Cause.USAGE_LIMIT: error("The monthly usage limit has been reached"),
        Cause.NOT_LOGGED_IN: error("The bearer token included in the request is invalid"),
        Cause.REJECTED_INPUT: error("Improperly formed request"),
        Cause.UNREACHABLE: error("dispatch failure"),
        Cause.RATE_LIMIT: [notice("_kiro.dev/error/rate_limit", message="Slow down"), END],
        Cause.OTHER: [{"result": {"stopReason": "refusal"}}],
    }
    session = await kiro.open({"session/prompt": list(plays.values())})
    assert [(await turn(session))[-1].failure.cause for _ in plays] == list(plays)

    (tmp_path / "text.png").write_text("not an image")
    (tmp_path / "huge.png").write_bytes(b"\x89PNG" + bytes(MAX_IMAGE_BYTES))
    for name in ("text.png", "huge.png", "absent.png"):
        failure = (await turn(session, Prompt("See", images=(tmp_path / name,))))[-1].failure
        assert failure.cause is Cause.REJECTED_INPUT and name in failure.detail
    assert len(kiro.prompts()) == len(plays)


async def test_closing_twice_at_once_ends_the_events(kiro):
    session = await kiro.open()
    await asyncio.wait_for(asyncio.gather(session.close(), session.close()), 60)
    assert [event async for event in session.events()] == []
