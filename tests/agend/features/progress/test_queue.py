"""A message sent during a turn: its acknowledgement, and Steer now."""

import asyncio

import pytest

from adapters.events import ApprovalRequested, Category, ToolStarted
from agend.features.progress import messages
from agend.fleet.work import Origin, Work
from tests.support.memory_backend import Gate

READ = ToolStarted("1", "Read", Category.READ, "cart.py")


async def busy(fleet, *later_steps):
    await fleet.start()
    fleet.on("work", READ, gate := Gate(), *later_steps)
    fleet.say("web", "work")
    await showing(fleet, "cart.py")
    return gate


async def showing(fleet, text):
    views = fleet.channel.views
    return await fleet.until(lambda: views and text in views[-1].text and views[-1])


async def queue(fleet, *texts):
    for text in texts:
        assert fleet.say("web", text) is None
    return await showing(fleet, f"📥 {len(texts)} queued")


def labels(view):
    return [button.label for row in view.buttons for button in row]


def turns(fleet):
    return [prompt.text for prompt in fleet.prompts()]


async def test_one_tap_steers_all_that_is_queued_in_order_and_costs_no_message(fleet):
    gate = await busy(fleet, "Done.")
    view = await queue(fleet, "use pnpm")
    assert labels(view) == ["Steer now", "Cancel"]
    fleet.say("web", "and node 22")  # before the screen is redrawn

    assert "next step" in fleet.press(view, "Steer now")
    assert "Already handled" in fleet.press(view, "Steer now")
    pending = await showing(fleet, "next step")
    assert (labels(pending), "📥" in pending.text) == (["Cancel"], False)
    await fleet.until(lambda: len(fleet.session("web").offered) == 2)
    gate.open()
    await fleet.idle()

    assert (fleet.session("web").steers, turns(fleet)) == (["use pnpm", "and node 22"], ["work"])
    assert [message.text for message in fleet.posted] == ["Done."]
    assert fleet.channel.views[-1].text.endswith("↪️ Steer delivered ×2")


async def test_a_cancel_button_drawn_earlier_still_works_and_holds_what_was_steered(fleet):
    await busy(fleet)
    earlier = fleet.channel.views[-1]
    view = await queue(fleet, "use pnpm")
    fleet.press(view, "Steer now")
    fleet.say("web", "and node 22")
    assert fleet.press(earlier, "Cancel") == "Cancelling…"
    assert "Already handled" in fleet.press(view, "Steer now")
    await fleet.expect("web", "Held, not run (2)")
    assert turns(fleet) == ["work"]


async def test_steers_that_the_turn_ends_ahead_of_run_next_once_each(fleet):
    gate = await busy(fleet)
    fleet.press(await queue(fleet, "one", "two"), "Steer now")
    gate.open()
    await fleet.idle()
    assert turns(fleet) == ["work", "one", "two"]
    assert sum("ended before your steer" in message.text for message in fleet.posted) == 1


async def test_a_late_tap_does_not_steer_the_next_turn(fleet):
    gate = await busy(fleet)
    fleet.on("one", READ, second := Gate())
    view = await queue(fleet, "one", "two")
    gate.open()
    await second.reached.wait()
    assert "Already handled" in fleet.press(view, "Steer now")
    assert [work.text for work in fleet.queued("web")] == ["two"]


@pytest.mark.parametrize("tapped", [False, True])
async def test_a_restart_loses_nothing_and_retires_the_button(fleet, tapped):
    await busy(fleet)
    view = await queue(fleet, "use pnpm")
    if tapped:
        fleet.press(view, "Steer now")
    await fleet.restart()
    assert "Already handled" in fleet.press(view, "Steer now")
    if tapped:
        fleet.press(await fleet.expect("web", "use pnpm"), "Run")
    await fleet.idle()
    assert turns(fleet) == ["work", "use pnpm"]


async def test_a_cli_that_cannot_be_steered_is_not_offered_it(fleet):
    await busy(fleet)
    fleet.session("web").can_steer = False
    assert labels(await queue(fleet, "use pnpm")) == ["Cancel"]


async def test_a_turn_that_waits_for_an_approval_is_not_offered_it(fleet):
    gate = await busy(fleet, ApprovalRequested("1", "Bash", detail="rm -r build"))
    view = await queue(fleet, "use pnpm")
    gate.open()
    assert labels(await showing(fleet, "Waiting for you")) == ["Cancel"]
    fleet.press(view, "Steer now")
    assert [work.text for work in fleet.queued("web")] == ["use pnpm"]


async def test_refused_steers_keep_their_places(fleet):
    gate = await busy(fleet)
    fleet.press(await queue(fleet, "one", "two"), "Steer now")
    fleet.session("web").can_steer = False
    await fleet.expect("web", "cannot take a steer")
    await showing(fleet, "📥 2 queued")
    gate.open()
    await fleet.idle()
    assert turns(fleet) == ["work", "one", "two"]


@pytest.mark.parametrize("barrier", ["/new", "/plan the cart"])
async def test_only_a_persons_plain_words_for_this_conversation_become_steers(fleet, barrier):
    await busy(fleet)
    fleet.agent("web").submit(Work(Origin.AGENT, "from api"))
    for text in ("/security-review", "use pnpm", barrier, "another subject"):
        fleet.say("web", text)
    fleet.press(await showing(fleet, "📥"), "Steer now")
    assert labels(await showing(fleet, "next step")) == ["Cancel"]
    await fleet.until(lambda: fleet.session("web").offered)
    assert [text for _, text in fleet.session("web").offered] == ["use pnpm"]


async def test_a_message_behind_silent_work_brings_its_progress_out(fleet, monkeypatch):
    monkeypatch.setattr(messages, "FIRST_SHOWN_SECONDS", 0)
    await fleet.start()
    fleet.on("chore", READ, gate := Gate())
    fleet.agent("web").submit(Work(Origin.SCHEDULE, "chore", silent=True))
    await gate.reached.wait()
    assert fleet.channel.views == []
    assert labels(await queue(fleet, "are you there?")) == ["Steer now", "Cancel"]


async def test_waiting_shows_what_for_and_costs_no_writes(fleet, monkeypatch):
    monkeypatch.setattr(messages, "FIRST_SHOWN_SECONDS", 0)
    monkeypatch.setattr(messages, "TICK_SECONDS", 0.001)
    asked = ApprovalRequested("1", "Bash", detail="rm -r build", kind=Category.COMMAND)
    (await busy(fleet, asked)).open()
    view = await showing(fleet, "Waiting for you")
    await asyncio.sleep(0.05)
    assert fleet.channel.views[-1] is view and view.line == "🔐 Run: rm -r build"
    assert fleet.say("web", "/status").text.startswith("web · 🔐 Run: rm -r build")
