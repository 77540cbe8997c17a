"""How a turn ends, whatever its observers and channels do."""

import pytest

from adapters.events import Cause, Failure
from agend.fleet.events import TurnFinished
from agend.fleet.outcome import Addition
from agend.fleet.work import CONTINUE_PROMPT, Origin, Work
from agend.messaging import delivery
from tests.support.memory_fleet import MemoryChannel


async def test_a_message_gets_one_answer_that_notifies(fleet):
    await fleet.start()
    fleet.on("run the tests", "Let me check.", "All green.")
    fleet.say("web", "run the tests")
    answer = await fleet.expect("web", "All green.")
    assert answer.buzz
    assert fleet.posted == [answer]
    assert fleet.agent("web").inbox.count() == 0


async def test_the_answer_is_stored_before_any_observer_hears_and_outlives_a_broken_one(
    fleet, crashes
):
    stored = []

    def observer(_):
        stored.extend(fleet.app.messages.undelivered("test"))
        raise RuntimeError("a bug")

    fleet.app.bus.subscribe(TurnFinished, observer)
    fleet.app.outcomes.add("broken", lambda _: 1 / 0)
    await fleet.start()
    fleet.say("web", "hello")
    await fleet.expect("web", "OK")
    assert len(stored) == 1
    assert sum(entry["event"] == "a feature failed" for entry in crashes) == 2
    crashes.clear()


@pytest.mark.parametrize("order", ["ab", "ba"])
async def test_additions_are_joined_in_one_order_however_they_were_added(fleet, order):
    additions = {"a": Addition(preface="A"), "b": Addition(heading="Heading", preface="B")}
    for name in order:
        fleet.app.outcomes.add(f"z{name}", lambda _, name=name: additions[name])
    await fleet.start()
    fleet.say("web", "hello")
    lines = (await fleet.expect("web", "OK")).preface.splitlines()
    assert (lines[0], lines[-2:]) == ("Heading", ["A", "B"])


async def test_observers_are_told_that_a_turn_is_retried(fleet):
    told = []
    fleet.app.outcomes.retry_if("test", lambda _: "Trying again.")
    fleet.app.bus.subscribe(TurnFinished, lambda finished: told.append(finished.retried))
    await fleet.start()
    fleet.on("deploy", "Deploying.", Failure(Cause.UNREACHABLE))
    fleet.on(CONTINUE_PROMPT, "Deployed.")
    fleet.say("web", "deploy")
    await fleet.expect("web", "Deployed.")
    assert told == [True, False]
    assert not any("⚠️" in message.text for message in fleet.posted)


async def test_silent_work_speaks_only_when_it_fails(fleet):
    await fleet.start()
    fleet.on("second", Failure(Cause.UNREACHABLE))
    for text in ("first", "second"):
        fleet.agent("web").submit(Work(Origin.SCHEDULE, text, silent=True))
    await fleet.idle()
    assert ["could not reach" in message.text for message in fleet.posted] == [True]


async def test_a_channel_that_raises_loses_nothing_and_holds_up_no_other(
    fleet, crashes, monkeypatch
):
    class Broken(MemoryChannel):
        works = False

        def accept(self, outgoing):
            assert self.works
            super().accept(outgoing)

    monkeypatch.setattr(delivery, "RETRY_SECONDS", 0.001)
    broken = Broken("broken")
    fleet.app.connect(broken)
    await fleet.start()
    fleet.say("web", "hello")
    await fleet.expect("web", "OK")
    await fleet.until(fleet.app.health.issues)
    assert "broken channel has not taken 1" in fleet.app.health.issues()[0].reason

    broken.works = True
    await fleet.until(lambda: not fleet.app.health.issues())
    assert [message.text for message in broken.messages] == ["OK"]
    crashes.clear()


async def test_a_reply_goes_only_to_the_channel_that_asked_and_an_answer_buzzes_only_there(fleet):
    other = MemoryChannel("other")
    fleet.app.connect(other)
    await fleet.start()
    fleet.say("web", "/status")
    fleet.say("web", "hello")
    await fleet.until(lambda: other.messages)
    assert [(message.text, message.buzz) for message in other.messages] == [("OK", False)]


async def test_half_an_emoji_in_a_message_does_not_block_the_queue(fleet):
    await fleet.start()
    fleet.say("web", "look \ud83d")
    fleet.say("web", "and this")
    await fleet.until(lambda: len(fleet.prompts()) == 2)
