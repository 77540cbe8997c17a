import asyncio
import json
from dataclasses import replace

import pytest

from adapters.codex.thread import Thread
from adapters.codex.transcript import CodexReader
from adapters.events import (
    AssistantText,
    Category,
    Cause,
    Compacted,
    ContextUsed,
    LimitReported,
    Outcome,
    PlanStep,
    PlanUpdated,
    QuestionAsked,
    RequestWithdrawn,
    Spent,
    SteerDelivered,
    SubagentFinished,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    UserMessage,
)
from adapters.scripted.responses import KEY_VARIABLE
from adapters.scripted.script import Ask, HostCall, NativeCall, Refusal, Reply, Shell, WriteFile
from adapters.session import HostTool, Prompt, ToolReply
from adapters.tools.classify import Classifier

DONE = TurnEnded(Outcome.COMPLETED, "Done.")
BOTH_MODES = pytest.mark.parametrize("name", [None, "gpt-5.5"], ids=["code mode", "direct"])


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def echo_tool(name):
    async def call(arguments):
        return ToolReply(f"{name} got {arguments['word']}")

    schema = {"type": "object", "properties": {"word": {"type": "string"}}}
    return HostTool(name, f"The {name} tool.", schema, call)


@BOTH_MODES
async def test_the_stream_and_the_rollout_tell_the_same_turn(codex, model, name):
    session = await codex.open(model=name, instructions="Be brief.", tools=(echo_tool("echo"),))
    context = "記憶 " * 6000 + "the end"
    events = await codex.turn(
        session,
        Reply(("Looking.", Shell(f"echo key=${KEY_VARIABLE}. $OPENAI_API_KEY; exit 3"))),
        WriteFile(str(codex.work / "a.txt"), "one\n"),
        HostCall("echo", {"word": "hi"}),
        NativeCall("update_plan", {"plan": [{"step": "Look", "status": "completed"}]}),
        prompt=Prompt("Fix it.", context),
    )

    assert events[-1] == DONE
    assert context in model.requests[0].new_text
    assert "Be brief." in model.requests[0].text
    assert ("exec" in model.requests[0].tools) == (name is None)
    assert (codex.work / "a.txt").read_text() == "one\n"
    started, finished = only(ToolStarted, events), only(ToolFinished, events)
    assert [call.name for call in started] == ["exec_command", "apply_patch", "echo"]
    assert started[0].detail.startswith("echo key=")
    assert started[1].category is Category.EDIT
    assert [(call.ok, call.output) for call in finished] == [
        (False, "key=.\n"),
        (True, ""),
        (True, "echo got hi"),
    ]
    assert only(PlanUpdated, events) == [PlanUpdated((PlanStep("Look", done=True),))]
    assert only(Spent, events) == [Spent(100, 20)] * 5
    assert 0 < only(ContextUsed, events)[-1].fraction < 0.01

    await session.close()
    reader = CodexReader(Classifier())
    records = map(json.loads, session.transcript.read_text().splitlines())
    written = [event for record in records for event in reader.read(record)]
    for kind in (ToolStarted, ToolFinished, AssistantText, Spent, TurnEnded):
        assert only(kind, written) == only(kind, events)
    assert only(UserMessage, written) == [UserMessage("Fix it.")]


async def test_a_thread_keeps_calling_a_tool_that_has_since_been_deferred(codex, model):
    first = await codex.open(tools=(echo_tool("echo"),))
    await codex.turn(first)
    await first.close()

    second = await codex.open(resume=first.id, tools=(replace(echo_tool("echo"), deferred=True),))
    await codex.turn(second, NativeCall("echo", {"word": "hi"}))

    assert "echo got hi" in model.requests[-1].tool_results[0]
    assert model.requests[-1].text.count("<agend_instructions version") == 1


async def test_a_resumed_thread_takes_new_instructions_tools_and_model(codex, model):
    keeper = await codex.open()  # so that the same server goes on running
    first = await codex.open(instructions="Old rule.", tools=(echo_tool("old"),))
    await codex.turn(first, prompt="Remember the walrus.")
    await first.close()

    changes = {"instructions": "New rule.", "tools": (echo_tool("new"),), "effort": "high"}
    second = await codex.open(resume=first.id, model="gpt-5.5", **changes)
    await codex.turn(second)  # Codex first has the old model compact the history
    events = await codex.turn(second, *(HostCall(name, {"word": "hi"}) for name in ("new", "old")))
    request = model.requests[-1]
    assert (request.model, request.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
    assert all(words in request.text for words in ("walrus", "New rule.", "The new tool."))
    assert [(call.ok, call.output) for call in only(ToolFinished, events)] == [
        (True, "new got hi"),
        (False, "old is not available to this agent."),
    ]
    await second.close()

    third = await codex.open(resume=first.id, model="gpt-5.5", **changes)
    assert only(Spent, await codex.turn(third)) == [Spent(100, 20)]
    assert model.requests[-1].text.count("New rule.") == 1
    assert (await codex.turn(keeper))[-1] == DONE


async def test_instructions_and_added_tools_outlast_a_compaction_wherever_it_ran(
    codex, model, monkeypatch
):
    first = await codex.open()
    await codex.turn(first)
    await first.close()
    present = {"resume": first.id, "instructions": "New rule.", "tools": (echo_tool("new"),)}

    async def resume_as_at_the_desk(thread, params):
        await thread.call("thread/resume")

    for is_at_the_desk in (False, True):
        with monkeypatch.context() as patch:
            if is_at_the_desk:
                patch.setattr(Thread, "_resume", resume_as_at_the_desk)
            session = await codex.open(**present)
        await session.compact()
        await codex.until(session)
        await session.close()

        session = await codex.open(**present)
        await codex.turn(session, HostCall("new", {"word": "hi"}))
        assert "new got hi" in model.requests[-1].tool_results[0]
        assert model.requests[-1].text.count("New rule.") == 1
        await session.close()


@BOTH_MODES
async def test_a_steer_is_delivered_or_never_seen(codex, model, name):
    session = await codex.open(model=name)
    assert not await session.steer("idle", "Too early.")

    wait = Shell("until [ -e go ]; do sleep 0.05; done")
    await codex.turn(session, wait, until=ToolStarted)
    assert await session.steer("s1", "Skip the docs.")
    (codex.work / "go").touch()
    assert SteerDelivered("s1") in await codex.until(session)
    assert "Skip the docs." in model.requests[-1].new_text

    async def cancel():
        await session.interrupt()

    async def fail():
        codex.released.set()

    for end in (cancel, fail):
        asked = len(model.requests)
        model.script = lambda request: codex.hold(request) and Refusal(401)
        await session.send(Prompt("Think."))
        await codex.eventually(lambda asked=asked: len(model.requests) > asked)
        text = f"Steered before the {end.__name__}."
        assert await session.steer(text, text)
        await end()
        delivered = SteerDelivered(text) in await codex.until(session)
        assert (await codex.turn(session))[-1] == DONE
        assert model.requests[-1].text.count(text) == delivered


async def test_questions_are_answered_or_repeated_in_the_answer(codex, model):
    session = await codex.open()
    *_, question = await codex.turn(session, Ask("Which?", ("Tea", "Ale")), until=QuestionAsked)
    assert (question.question, question.options) == ("Which?", ("Tea", "Ale"))
    await session.answer(question.request_id, "Just water")
    await session.answer(question.request_id, "Ale")
    assert (await codex.until(session))[-1] == DONE
    assert "Just water" in model.requests[-1].tool_results[0]

    *_, question = await codex.turn(session, Ask("Sure?", ("Yes", "No")), until=QuestionAsked)
    await session.interrupt()
    assert only(RequestWithdrawn, await codex.until(session)) == [
        RequestWithdrawn(question.request_id)
    ]

    questions = [{"title": "Colour?", "options": ["Red", "Blue"]}]
    aside = NativeCall("request_user_input_async", {"questions": questions})
    assert (await codex.turn(session, aside))[-1].answer == "Done.\n\nColour?\n- Red\n- Blue"

    events = await codex.turn(session, aside, Shell("sleep 600"), until=ToolStarted)
    await session.answer(only(QuestionAsked, events)[0].request_id, "Blue")
    assert (await codex.until(session))[-1] == DONE
    assert "My answer: Blue" in model.requests[-1].new_text
    assert session.has_background_work


async def test_a_subagent_that_ends_after_the_turn_still_reports(codex, model):
    keeper = await codex.open()
    session = await codex.open()
    spawn = NativeCall(
        "collaboration.spawn_agent",
        {"task_name": "scout", "message": "Look.", "fork_turns": "none"},
    )
    steps = iter([spawn])
    model.script = lambda r: codex.hold(r) if "NEW_TASK\n" in r.new_text else next(steps, "Done.")
    await session.send(Prompt("Delegate."))
    events = await codex.until(session)
    assert events[-1] == DONE
    assert [(e.category, e.subject) for e in only(ToolStarted, events)] == [
        (Category.SUBAGENT, "scout")
    ]
    assert session.has_background_work

    codex.released.set()
    events = await codex.until(session, SubagentFinished)
    assert events[-1] == SubagentFinished("scout", "Released.")
    assert not only(TurnEnded | AssistantText, events)
    assert not session.has_background_work

    await session.close()
    loaded = await keeper._server.call("thread/loaded/list")
    assert loaded["data"] == [keeper.id]


async def test_compaction_is_a_turn_and_memory_returns_in_mid_turn(codex, model, monkeypatch):
    session = await codex.open(instructions="Standing rule.", recall=lambda: "Recalled fact.")
    await codex.turn(session)
    await session.compact()
    events = await codex.until(session)
    assert only(Compacted, events)
    assert events[-1] == TurnEnded(Outcome.COMPLETED)

    tell = session._thread.tell

    async def tell_and_release(text):
        await tell(text)
        if text == "Recalled fact.":
            (codex.work / "reminded").touch()

    monkeypatch.setattr(session._thread, "tell", tell_and_release)
    full = Reply((Shell("true"),), input_tokens=250_000)
    wait = Shell("until [ -e reminded ]; do sleep 0.05; done")
    events = await codex.turn(session, full, "A summary.", wait)
    assert only(Compacted, events)
    assert events[-1] == DONE
    assert "Standing rule." in model.requests[-1].text
    assert model.requests[-1].text.count("Recalled fact.") == 1


async def test_failures_name_their_cause_and_spare_the_conversation(codex, model):
    session = await codex.open()
    *_, ended = await codex.turn(session, Refusal(400, "No."), prompt="Poison first.")
    assert ended.failure.cause is Cause.REJECTED_INPUT
    await codex.turn(session, prompt="Remember the walrus.")

    *_, ended = await codex.turn(session, Refusal(401))
    assert (ended.outcome, ended.failure.cause) == (Outcome.FAILED, Cause.NOT_LOGGED_IN)
    assert ended.failure.fix == "codex login"

    resets = 4_102_444_830
    headers = {"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300"}
    events = await codex.turn(session, Refusal(429, usage_resets_at=resets, headers=headers))
    assert events[-1].failure.cause is Cause.USAGE_LIMIT
    assert 0 <= events[-1].failure.resets_at.timestamp() - resets <= 60
    assert only(LimitReported, events) == [LimitReported("codex 5h", 1.0)]

    causes = {429: Cause.RATE_LIMIT, 500: Cause.UNREACHABLE, 413: Cause.REJECTED_INPUT}
    for status, cause in causes.items():
        prompt = "Poison again." if status == 413 else "Go."
        assert (await codex.turn(session, Refusal(status), prompt=prompt))[
            -1
        ].failure.cause is cause

    broken = codex.work / "broken.png"
    broken.write_bytes(b"not an image")
    assert (await codex.turn(session, prompt=Prompt("Odd \ud800.", images=(broken,))))[-1] == DONE
    assert "walrus" in model.requests[-1].text
    assert "Poison" not in model.requests[-1].text
    assert "Odd" in session.transcript.read_text()

    *_, ended = await codex.turn(session, prompt="x" * 2**21)
    assert ended.failure.cause is Cause.REJECTED_INPUT


async def test_the_provider_option_chooses_the_provider(codex):
    with codex.config.open("a") as config:
        config.write('[model_providers.down]\nname = "down"\nwire_api = "responses"\n')
        config.write(f'base_url = "{codex.model.url}/absent"\nstream_max_retries = 0\n')
    session = await codex.open(options={"provider": "down"})
    assert "/absent/responses" in (await codex.turn(session))[-1].failure.detail


async def test_an_interrupt_right_after_the_prompt_ends_the_turn_once(codex, model):
    session = await codex.open()
    model.script = codex.hold
    await asyncio.gather(session.send(Prompt("Go.")), session.interrupt(), session.interrupt())
    assert (await codex.until(session))[-1] == TurnEnded(Outcome.CANCELLED)
    await session.interrupt()
    assert only(TurnEnded, await codex.turn(session)) == [DONE]
