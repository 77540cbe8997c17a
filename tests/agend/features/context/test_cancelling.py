"""/cancel, wherever it finds /new, /compact or /backend."""

import pytest

from adapters.events import Compacted, ContextUsed
from agend.fleet.agent import State
from tests.support.memory_backend import Gate, MemoryBackend, MemorySession

CANCELLED = "⏹ Cancelled. The conversation is kept."


@pytest.fixture(autouse=True)
async def conversation(fleet):
    await fleet.start()
    fleet.say("web", "We decided to use Redis.")
    await fleet.idle()


@pytest.mark.parametrize(
    ("command", "waits_for"),
    [
        ("/new", "summary"),
        ("/new", "close"),
        ("/new clean", "close"),
        ("/compact", "summary"),
        ("/compact", "compaction"),
        ("/backend codex", "probe"),
        ("/backend codex", "summary"),
        ("/backend codex", "close"),
    ],
)
async def test_a_cancelled_job_changes_nothing_and_what_waits_is_held(
    fleet, monkeypatch, command, waits_for
):
    gate, agent = Gate(), fleet.agent("web")
    before = agent.conversation.session_id
    if waits_for == "compaction":
        fleet.on("/compact", gate)
    else:
        owner, name = {
            "summary": (MemoryBackend, "ask"),
            "probe": (MemoryBackend, "probe"),
            "close": (MemorySession, "close"),
        }[waits_for]
        method = getattr(owner, name)

        async def slow(*arguments):
            await gate()
            return await method(*arguments)

        monkeypatch.setattr(owner, name, slow)
    earlier = len(fleet.posted)
    fleet.say("web", command)
    fleet.say("web", "then deploy")
    await gate.reached.wait()
    assert agent.state is State.WORKING

    held = fleet.say("web", "/cancel")
    await fleet.idle()  # with the gate still shut
    assert [message.text for message in fleet.posted[earlier:]] == [held.text, CANCELLED]
    assert fleet.prompts("then deploy") == []

    gate.open()
    fleet.press(held, "Run")
    await fleet.idle()
    session, prompt = fleet.script.prompts[-1]
    assert (session.backend, session.id, prompt.text) == ("claude-code", before, "then deploy")


async def test_a_cancel_that_comes_too_late_for_a_compaction_says_that_it_happened(fleet):
    fleet.on("/compact", Compacted(), Gate())
    fleet.say("web", "/compact")
    await fleet.until(lambda: fleet.agent("web").conversation.briefing_lost)
    fleet.say("web", "/cancel")
    await fleet.idle()
    assert [message.text for message in fleet.posted] == ["OK", "🗜 Compacted."]


async def test_a_cancel_just_before_a_compactions_turn_ends_that_turn_too(fleet):
    async def cancel_and_reply(_):
        fleet.say("web", "/cancel")  # the job gets as far as its next wait
        return "## Done\n- All"

    fleet.script.reply = cancel_and_reply
    fleet.on("/compact", Gate())
    fleet.say("web", "/compact")
    await fleet.idle()
    assert [message.text for message in fleet.posted] == ["OK", CANCELLED]


async def test_an_automatic_compaction_can_be_cancelled_and_does_not_come_back(fleet):
    fleet.on("fill", ContextUsed(0.9), "Full.")
    fleet.on("/compact", gate := Gate())
    fleet.say("web", "fill")
    await gate.reached.wait()
    fleet.say("web", "/cancel")
    await fleet.expect("web", CANCELLED)
    fleet.say("web", "go on")
    await fleet.idle()
    assert fleet.agent("web").conversation.context_used == 0.9
