import math
import random
from statistics import median

import pytest

from agend.channels.telegram.outbound.board import Row, board
from agend.channels.telegram.outbound.pacing import PendingWrite
from agend.locales import Translator
from agend.messaging.messages import KeyboardButton
from tests.support.telegram import GENERAL_TOPIC
from tests.support.telegram_channel import WEB
from tests.support.telegram_chat import Topic, utf16_length

CANCEL = ((KeyboardButton("Cancel", "stop"),),)
ROUND_TRIP_SECONDS = 0.1


class Simulation:
    """The real outbox and the loopback server at 20 writes a minute, on a clock that jumps."""

    def __init__(self, bridge, agents=24):
        self.bridge, self.telegram, self.now = bridge, bridge.telegram, 0.0
        self.names = [f"agent{number:02}" for number in range(1, agents + 1)]
        for topic, name in enumerate(self.names, 101):
            bridge.settings["instances"][name] = {"topic_id": topic}
            self.telegram.topics[topic] = Topic(name)
        bridge.settings["channel"]["messages_per_minute"] = self.telegram.writes_per_minute = 20
        bridge.clock = lambda: self.now
        self.telegram.clock = self._travel
        bridge.build()
        self._answered = {}

    def _travel(self):
        self.now += ROUND_TRIP_SECONDS
        return self.now - ROUND_TRIP_SECONDS / 2

    async def run_until(self, end):
        while self.now < end:
            step = self.bridge.outbox.next()
            if isinstance(step, PendingWrite):
                await self.bridge.outbox.perform(step)
            else:
                self.now = min(step, end)

    def answer(self, name, at):
        self._answered[f"answer of {name}"] = at
        self.bridge.post(f"answer of {name}", name)

    async def work(self, finishes):
        """Each agent's progress changes every second until its time to finish."""
        for second in range(1, max(finishes.values()) + 1):
            await self.run_until(second)
            for name, finish in finishes.items():
                if second < finish:
                    self.bridge.show(f"{second} s", name)
                elif second == finish:
                    self.bridge.show("digest", name, final=True)
                    self.answer(name, second)
        await self.run_until(self.now + 300)

    def waits(self):
        shown = {call.params.get("text"): call.at for call in self.telegram.writes}
        return [shown[text] - at for text, at in self._answered.items()]


@pytest.fixture
def simulation(bridge):
    return Simulation(bridge)


async def test_progress_is_posted_once_then_edited_through_a_429_and_a_restart(bridge, telegram):
    bridge.start()
    bridge.show("Reading", buttons=CANCEL)
    message = await telegram.aio.expect("Reading", WEB, button="Cancel")
    telegram.fail(429, retry_after=1)
    bridge.show("Throttled")
    await bridge.until(lambda: telegram.floods)
    bridge.show("Done", final=True)
    await bridge.restart()
    await telegram.aio.expect("Done", WEB)
    assert telegram.sent() == [message]
    assert [one.text for one in message.history] == ["Reading", "Done"]
    assert (message.silent, message.buttons) == (True, {})


async def test_a_quick_turn_costs_one_write(bridge, telegram):
    bridge.start()
    bridge.show("Reading")
    bridge.show("Done", final=True)
    bridge.post("answer")
    await bridge.drained()
    assert len(telegram.writes) == 1


async def test_a_digest_that_must_be_seen_comes_silently_above_a_quick_turns_answer(
    bridge, telegram
):
    bridge.start()
    bridge.show("Stopped", final=True, kept=True)
    bridge.post("answer")
    await bridge.drained()
    assert (bridge.texts(), telegram.sent()[0].silent) == (["Stopped", "answer"], True)


async def test_a_turn_that_ends_while_its_progress_is_being_posted_gets_its_digest(
    bridge, telegram
):
    telegram.fail("slow")
    bridge.start()
    bridge.show("Reading")
    await bridge.until(lambda: telegram.writes)
    bridge.show("Done", final=True)
    telegram.heal()
    await bridge.drained()
    assert bridge.texts() == ["Done"]


async def test_a_deleted_progress_message_is_posted_anew(bridge, telegram):
    bridge.start()
    bridge.show("Reading")
    (await telegram.aio.expect("Reading")).deleted = True
    bridge.show("Testing")
    assert not (await telegram.aio.expect("Testing")).deleted


async def test_one_busy_agent_gets_an_edit_every_few_seconds(simulation, telegram):
    await simulation.work({"agent01": 70})
    times = [call.at for call in telegram.writes if call.params["text"].endswith(" s")]
    assert (times[-1] - times[0]) / (len(times) - 1) == pytest.approx(60 / 17, abs=0.1)
    assert simulation.bridge.texts() == ["digest", "answer of agent01"]
    assert max(simulation.waits()) < 1


async def test_rush_hour_keeps_answers_prompt_and_shows_everyone_on_a_board(simulation, telegram):
    await simulation.work({name: 4 * n for n, name in enumerate(simulation.names, 1)})
    assert not telegram.floods
    assert median(simulation.waits()) < 1
    assert max(simulation.waits()) < 10
    (shown,) = telegram.sent(GENERAL_TOPIC)
    assert all(f"{name} · 1 s" in shown.history[0].text for name in simulation.names)
    assert len(shown.history) >= 4
    pins = [call.method for call in telegram.writes if "pin" in call.method]
    assert pins == ["pinChatMessage", "unpinChatMessage"]
    assert "rush is over" in shown.text


async def test_when_all_finish_at_once_the_last_wait_about_a_minute(simulation, telegram):
    await simulation.work(dict.fromkeys(simulation.names, 30))
    assert not telegram.floods
    assert max(simulation.waits()) < 65


async def test_three_busy_agents_need_no_board_and_all_get_their_digests(simulation, telegram):
    await simulation.work(dict.fromkeys(simulation.names[:3], 30))
    assert not telegram.sent(GENERAL_TOPIC)
    assert simulation.bridge.texts().count("digest") == 3


async def test_a_board_left_by_a_crash_is_closed_and_needs_no_right_to_pin(simulation, telegram):
    telegram.can_pin_messages = False
    for name in simulation.names[:4]:
        simulation.bridge.show("working", name)
    await simulation.run_until(60)
    simulation.bridge.build()
    await simulation.run_until(180)
    assert ["rush is over" in text for text in simulation.bridge.texts()] == [True]
    assert simulation.bridge.outbox.next() == math.inf


async def test_a_backlog_of_new_topics_and_amendments_does_not_hold_up_answers(simulation):
    bridge = simulation.bridge
    for number in range(20):
        bridge.post("May I?", buttons=CANCEL, key=f"ask{number}")
    await simulation.run_until(100)
    bridge.settings["instances"] |= {f"new{number}": {} for number in range(20)}
    bridge.channel.configure(bridge.write_config())
    for number in range(20):
        bridge.amend(f"ask{number}", "Allowed")
    for number, name in enumerate([*simulation.names[:5], "new9"]):
        await simulation.run_until(105 + 20 * number)
        simulation.answer(name, simulation.now)
    await simulation.run_until(500)
    assert max(simulation.waits()) < 1
    assert bridge.texts().count("May I?\n\nAllowed") == 20
    assert sum(topic.name.startswith("new") for topic in bridge.telegram.topics.values()) == 20


@pytest.mark.parametrize("seed", range(2))
async def test_faults_and_a_restart_lose_nothing_and_stay_within_the_allowance(simulation, seed):
    bridge, telegram, dice = simulation.bridge, simulation.telegram, random.Random(seed)
    posted = [(dice.choice(simulation.names[:3]), f"message {n}") for n in range(40)]
    for name, text in posted:
        bridge.post(text, name)
        bridge.show(text.upper(), name)
        if dice.random() < 0.2:
            telegram.fail(dice.choice([429, 502, "cut"]), retry_after=dice.randint(1, 40))
        await simulation.run_until(simulation.now + dice.choice([0, 0.1, 1, 9]))
    await simulation.run_until(simulation.now + 20)
    bridge.build()
    await simulation.run_until(simulation.now + 600)
    assert sorted(text for text in bridge.texts() if text.islower()) == sorted(t for _, t in posted)
    times = [call.at for call in telegram.writes]
    assert all(later - earlier >= 60 for earlier, later in zip(times, times[20:], strict=False))


async def test_a_queued_message_is_acknowledged_in_its_topic_while_the_board_is_open(simulation):
    bridge, first = simulation.bridge, simulation.names[0]
    for name in simulation.names:
        bridge.show("busy", name)
    for text, receipt in (("a", "1 queued"), ("b", "1 queued"), ("c", ""), ("d", "")):
        bridge.show(text, first, receipt=receipt)
        await simulation.run_until(simulation.now + 60)
    (message,) = simulation.telegram.sent(101)
    assert [revision.text for revision in message.history] == ["a", "c"]


def test_the_board_fits_one_message_however_many_are_busy():
    rows = [Row(f"agent{n}", "😀" * 200, waiting=n > 229) for n in range(240)]
    text = board(rows, Translator()).body.text
    assert utf16_length(text) <= 4096
    assert text.startswith("✋ Waiting for you: 10\nagent230 · 😀")
    assert "⏳ Working: 230\n" in text
    assert "and 180 more" in text


async def test_a_digest_that_cannot_be_stored_is_still_shown(bridge, telegram):
    bridge.start()
    bridge.show("Working", buttons=CANCEL)
    message = await telegram.aio.expect("Working")
    await bridge.until(lambda: bridge.db.all("SELECT 1 FROM telegram_keys"))
    bridge.db.execute("PRAGMA query_only = ON")
    bridge.show("Done", final=True)
    bridge.db.execute("PRAGMA query_only = OFF")
    assert await telegram.aio.expect("Done") is message
    assert message.buttons == {}
    await bridge.until(lambda: bridge.outbox.next() == math.inf, "nothing left to write")
