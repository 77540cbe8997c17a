import base64
import json

import pytest

from adapters.claude.transcript import ClaudeReader
from adapters.events import (
    AssistantText,
    Category,
    Compacted,
    ContextUsed,
    Outcome,
    PlanStep,
    PlanUpdated,
    Spent,
    SteerDelivered,
    SubagentFinished,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    TurnStarted,
    UserMessage,
)
from adapters.scripted.script import HostCall, NativeCall, Reply, Shell, WriteFile
from adapters.session import Access, HostTool, Permissions, Prompt, ToolReply
from adapters.tools.classify import Classifier
from tests.adapters.claude.rig import Held, eventually, only

FULL = Access(Permissions.FULL)
LONG_CONTEXT = "\n".join(
    f"Rule {n}: 不要推遠端 🙂, and keep each commit small." for n in range(900)
)
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def read_transcript(path):
    reader = ClaudeReader(Classifier())
    return [e for line in path.read_bytes().splitlines() for e in reader.read(json.loads(line))]


async def test_the_stream_and_the_transcript_tell_the_same_turn(rig):
    rig.directory = rig.directory.rename(rig.root / "專案 🙂")
    session = await rig.open(access=FULL)
    foretold = session.transcript
    todos = [
        {"content": "Write", "status": "completed", "activeForm": "Writing"},
        {"content": "Test", "status": "pending", "activeForm": "Testing"},
    ]
    events = await rig.turn(
        Reply(("Starting.", WriteFile(str(rig.directory / "a.py"), "x = 1\n"))),
        Shell("echo broken; exit 3"),
        NativeCall("TodoWrite", {"todos": todos}),
        Reply(("Done.",), input_tokens=100_000),
        prompt=Prompt("Write a.py", context=LONG_CONTEXT),
    )
    assert events[-1] == TurnEnded(Outcome.COMPLETED, "Done.")
    assert LONG_CONTEXT in rig.model.requests[0].new_text
    assert only(AssistantText, events) == [AssistantText("Starting."), AssistantText("Done.")]
    assert only(ToolStarted, events)[0].category is Category.EDIT
    assert [call.ok for call in only(ToolFinished, events)] == [True, False, True]
    plan = (PlanStep("Write", True), PlanStep("Test", False))
    assert only(PlanUpdated, events) == [PlanUpdated(plan)]
    at_the_end = read_transcript(foretold)

    await session.close()
    events += [event async for event in rig.events]
    assert only(ContextUsed, events)[-1] == ContextUsed(0.25)
    assert not rig.processes()
    written = read_transcript(session.transcript)
    assert written == at_the_end
    assert only(UserMessage, written) == [UserMessage("Write a.py")]
    for kind in ToolStarted, ToolFinished, PlanUpdated, AssistantText, TurnEnded:
        assert only(kind, written) == only(kind, events)


async def test_a_resume_keeps_the_history_takes_new_settings_and_counts_nothing_twice(rig):
    async def greet(arguments):
        return ToolReply(f"Hello, {arguments['name']}", ok=arguments["name"] != "nobody")

    await rig.open(instructions="OLD RULES")
    first = only(Spent, await rig.turn(prompt="remember the plum"))
    assert first == [Spent(100, 20, first[0].cost_usd)]
    assert first[0].cost_usd > 0
    assert only(Spent, await rig.turn()) == [Spent(100, 20, pytest.approx(first[0].cost_usd))]

    tool = HostTool("greet", "Greets", {"type": "object"}, greet)
    instructions = "NEW RULES " * 20_000  # more than one argument of a command line may hold
    await rig.reopen(instructions=instructions, tools=(tool,), access=Access(Permissions.ASK))
    assert only(Spent, await rig.turn()) == [Spent(100, 20, pytest.approx(first[0].cost_usd))]
    assert "remember the plum" in rig.request.text
    assert instructions.strip() in rig.request.text
    assert "OLD RULES" not in rig.request.text
    (offered,) = [t for t in rig.request.body["tools"] if t["name"] == "mcp__agend__greet"]
    assert not offered.get("defer_loading")

    events = await rig.turn(*(HostCall("greet", {"name": name}) for name in ("美玲", "nobody")))
    results = [(call.ok, call.output) for call in only(ToolFinished, events)]
    assert results == [(True, "Hello, 美玲"), (False, "Hello, nobody")]

    await rig.reopen(model="claude-sonnet-4-6", effort="low")
    await rig.turn()
    assert rig.request.model == "claude-sonnet-4-6"
    assert rig.request.body["output_config"]["effort"] == "low"


async def test_prompts_carry_images_and_commands_but_never_read_a_mentioned_file(rig):
    private = rig.root / "private.txt"
    private.write_text("PRIVATE WORDS")
    (rig.root / "photo.jpg").write_bytes(PNG)
    commands = rig.directory / ".claude" / "commands"
    commands.mkdir(parents=True)
    (commands / "ship.md").write_text("Ship it to $ARGUMENTS")
    session = await rig.open(access=FULL)

    await rig.turn(prompt=Prompt("", images=(rig.root / "photo.jpg",)))
    assert '"media_type": "image/png"' in json.dumps(rig.request.body["messages"])
    await rig.turn(prompt=f"look at @{private} please")
    assert f"look at @{private} please" in rig.request.new_text
    await rig.turn(prompt=Prompt("plain", context=f"see @{private} too"))
    await rig.turn(prompt=Prompt(f"/ship staging @{private}", context=f"FIRST NOTE @{private}"))
    assert "Ship it to staging" in rig.request.new_text
    assert "FIRST NOTE" in rig.request.new_text

    asked = len(rig.model.requests)
    events = await rig.turn(prompt=Prompt("/cost", context="SECOND NOTE"))
    assert "cost" in events[-1].answer
    assert len(rig.model.requests) == asked
    await rig.turn()
    assert "SECOND NOTE" in rig.request.text

    rig.script(held := Held(Shell("true")))
    await session.send(Prompt("go"))
    await held.asked()
    await session.steer("s", f"and @{private}")
    held.release()
    await rig.until(TurnEnded)
    assert f"and @{private}" in rig.request.text
    assert "PRIVATE WORDS" not in rig.request.text

    before = session.id
    assert only(Compacted, await rig.turn(prompt="/clear"))
    await rig.turn()
    assert session.id != before
    assert session.transcript.stem == session.id


async def test_a_steer_joins_the_turn_during_a_command_and_during_the_final_reply(rig):
    session = await rig.open(access=FULL)
    assert not await session.steer("idle", "too early")

    rig.script(Shell("until [ -e go ]; do sleep 0.02; done"), then="Used tabs.")
    await session.send(Prompt("build"))
    await rig.until(ToolStarted)
    assert await session.steer("tabs", "Use tabs")
    (rig.directory / "go").touch()
    events = await rig.until(TurnEnded)
    assert only(SteerDelivered, events) == [SteerDelivered("tabs")]
    assert rig.request.text.count("Use tabs") == 1

    rig.script(held := Held("Built."), then="README too.")
    await session.send(Prompt("build again"))
    await held.asked()
    assert await session.steer("readme", "Update the README")
    held.release()
    events = await rig.until(TurnEnded)
    assert only(SteerDelivered, events) == [SteerDelivered("readme")]
    assert events[-1] == TurnEnded(Outcome.COMPLETED, "Built.\n\nREADME too.")
    assert not only(TurnStarted, events + await rig.turn())

    await session.close()
    said = [event.text for event in only(UserMessage, read_transcript(session.transcript))]
    assert said == ["build", "Use tabs", "build again", "Update the README", "go"]


async def test_a_background_subagent_starts_a_turn_that_a_prompt_waits_behind(rig):
    inner, report = Held("Three files."), Held("The survey found three files.")

    def play(request):
        if "<task-notification>" in request.new_text:
            return report(request)
        if "SURVEY" in request.new_text:
            return inner(request)
        if "delegate this" in request.new_text:
            return NativeCall("Agent", {"description": "Survey", "prompt": "SURVEY"})
        return "Launched." if request.tool_results else "Next."

    session = await rig.open(access=FULL)
    events = await rig.turn(then=play, prompt="delegate this")
    assert events[-1].answer == "Launched."
    assert session.has_background_work

    inner.release()
    events = await rig.until(TurnStarted)
    assert only(SubagentFinished, events) == [SubagentFinished("Survey", "Three files.")]
    assert not only(AssistantText, events)
    await session.send(Prompt("what now?"))
    report.release()
    assert (await rig.until(TurnEnded))[-1].answer == "The survey found three files."
    assert (await rig.until(TurnEnded))[-1].answer == "Next."
    assert not session.has_background_work

    await rig.turn(NativeCall("Bash", {"command": "sleep 300", "run_in_background": True}))
    assert session.has_background_work
    await eventually(lambda: rig.processes("sleep"))
    await session.close()
    assert not rig.processes()
    assert only(SubagentFinished, read_transcript(session.transcript)) == only(
        SubagentFinished, events
    )


async def test_compaction_is_reported_and_one_in_mid_turn_restores_the_context_at_once(rig):
    session = await rig.open(access=FULL, recall=lambda: LONG_CONTEXT)
    await session.compact()
    assert not only(Compacted, await rig.until(TurnEnded))  # there is no history yet

    await rig.turn()
    await session.compact()
    events = await rig.until(TurnEnded)
    assert only(Compacted, events)
    assert events[-1] == TurnEnded(Outcome.COMPLETED)
    await rig.turn()
    assert "Rule 1:" not in rig.request.text

    events = await rig.turn(Reply((Shell("true"),), input_tokens=990_000))
    assert only(Compacted, events)
    assert all(rule in rig.request.text for rule in LONG_CONTEXT.splitlines())


async def test_a_conversation_keeps_calling_a_tool_that_has_since_been_deferred(rig):
    async def greet(arguments):
        return ToolReply(f"Hello, {arguments['name']}")

    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    call = HostCall("greet", {"name": "Ada"})
    await rig.open(tools=(HostTool("greet", "Greets", schema, greet),))
    await rig.turn(call)
    await rig.reopen(tools=(HostTool("greet", "Greets", schema, greet, deferred=True),))
    await rig.turn(call)
    assert "Hello, Ada" in rig.request.tool_results[0]
