"""When summaries are written, and what /context, /new and a loop's alert do with them."""

import errno

import pytest
from structlog.testing import capture_logs

from adapters.events import Category, Cause, ContextUsed, Failure, ToolFinished, ToolStarted
from agend.services.task_board import Task
from memory.summaries import Section
from tests.support.memory_backend import Gate

DECISION = "We decided to use Redis."
NO_SPACE = "The summary could not be updated: No space left on device"


@pytest.fixture(autouse=True)
def model(fleet):
    async def summarise(_):
        return "\n".join(
            f"## {fleet.app.text(f'context.{key}')}\n- By the model" for key in Section
        )

    fleet.script.reply = summarise


async def run(fleet, *texts):
    for text in texts:
        fleet.say("web", text)
        await fleet.idle()
    return fleet.posted[-1]


async def test_a_summary_is_written_silently_every_so_many_messages_with_the_task_board(fleet):
    await fleet.start(context={"every_messages": 4})
    fleet.app.task_board.save(Task("Ship the cache", "web"))
    await run(fleet, DECISION, "second")
    await fleet.until((fleet.home.agent("web") / "context-summary.md").exists)
    [query] = fleet.script.queries
    assert DECISION in query.text
    assert "Ship the cache" in query.text
    assert [message.text for message in fleet.posted] == ["OK", "OK"]


async def test_a_filling_context_is_summarised_then_compacted_and_given_the_summary(fleet):
    await fleet.start()
    fleet.on("fill", ContextUsed(0.9), "Full.")
    await run(fleet, "fill")
    await fleet.until(lambda: fleet.agent("web").conversation.briefing_lost)
    await run(fleet, "carry on")
    assert "By the model" in fleet.prompts()[-1].context
    assert [message.text for message in fleet.posted] == ["Full.", "OK"]


async def test_context_shows_the_summary_in_the_present_language_and_offers_to_compact(fleet):
    await fleet.start()
    await run(fleet, DECISION)
    shown = await fleet.answer_to("web", "/context")
    assert "## Key decisions\n- By the model" in shown.appendix
    fleet.press(shown, "Compact now")
    await fleet.expect("web", "Compacted.")
    fleet.configure(locale="zh-TW")
    await run(fleet, "more")
    assert "## 關鍵決策" in (await fleet.answer_to("web", "/context")).appendix


async def test_new_resumes_from_the_summary_and_new_clean_does_not(fleet):
    await fleet.start()
    assert "By the model" in (await run(fleet, DECISION, "/new")).appendix
    assert (await run(fleet, "what next")).appendix == ""
    assert "By the model" in fleet.prompts()[-1].context
    assert "without the summary" in (await run(fleet, "/new clean")).text
    assert "nothing to compact" in (await run(fleet, "/compact")).text
    await run(fleet, "another subject")
    assert "<work_summary>" not in fleet.prompts()[-1].context
    assert len({session.id for session, _ in fleet.script.prompts}) == 3


async def test_the_resume_block_waits_for_the_first_answer(fleet):
    await fleet.start()
    fleet.on("slow", gate := Gate())
    fleet.on("doomed", Failure(Cause.UNREACHABLE))
    fleet.say("web", "slow")
    await gate.reached.wait()
    await run(fleet, "/cancel", "doomed", "hello", "again")
    fresh = "📋 No previous session summary found. Starting fresh."
    assert [message.appendix for message in fleet.posted] == ["", "", fresh, ""]
    assert not any(message.preface for message in fleet.posted)


async def test_a_resume_block_that_was_never_shown_goes_with_its_conversation(fleet):
    await fleet.start()
    fleet.on("doomed", Failure(Cause.UNREACHABLE))
    assert (await run(fleet, "doomed", "/new clean", "hello")).appendix == ""


async def test_a_loop_gets_one_alert_whose_button_leaves_the_conversation(fleet):
    await fleet.start(context={"alert_on": ["repeated_tool_call"]})
    steps = []
    for call in "abcdef":
        started = ToolStarted(call, "Bash", Category.OTHER, "make", detail="make")
        steps += [started, ToolFinished(call, False, "No rule to make target")]
    fleet.on("build", *steps, gate := Gate())
    fleet.say("web", "build")
    await gate.reached.wait()
    fleet.press(await fleet.expect("web", "repeated_tool_call"), "New conversation")
    await fleet.expect("web", "Resume from previous session")
    assert sum("🚨" in message.text for message in fleet.posted) == 1
    assert fleet.agent("web").conversation.session_id is None


def fill_the_disk(monkeypatch, module):
    def write(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"{module}.write_atomically", write)


async def test_on_a_full_disk_a_summary_stays_due_and_new_keeps_the_conversation(
    fleet, monkeypatch
):
    await fleet.start(context={"every_messages": 4})
    await run(fleet, DECISION)
    await fleet.answer_to("web", "/context")
    conversation = fleet.agent("web").conversation.session_id
    fill_the_disk(monkeypatch, "memory.summaries")
    with capture_logs() as logs:
        await run(fleet, "second", "We decided on Postgres too.")
        await fleet.until(lambda: [line for line in logs if line["log_level"] != "info"])
        assert (await run(fleet, "/new")).text == NO_SPACE
        assert (await fleet.answer_to("web", "/context")).footer == NO_SPACE
    assert not [line for line in logs if line.get("exc_info")]
    assert fleet.agent("web").conversation.session_id == conversation

    monkeypatch.undo()
    await fleet.restart()
    await fleet.until((fleet.home.agent("web") / "summaries").exists)


async def test_gatekeeper_mode_names_a_full_disk_and_keeps_the_conversation(fleet, monkeypatch):
    await fleet.start(context={"mode": "gatekeeper"})
    fill_the_disk(monkeypatch, "agend.features.context.gatekeeper")
    assert (await run(fleet, DECISION)).text == NO_SPACE
    assert fleet.agent("web").conversation.session_id
