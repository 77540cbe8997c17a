"""A private chat: with topics, without them, and with colleagues in chats of their own."""

import math
from dataclasses import dataclass

import pytest

from agend.channels.telegram.outbound import drafts
from agend.messaging.address import GENERAL, Address, AgentThread
from agend.messaging.addressees import Addressees
from agend.messaging.messages import Draft, Priority
from agend.messaging.people import Admission, People, Person
from agend.stored import Store
from tests.support.telegram import GENERAL_TOPIC, OWNER, STRANGER

COLLEAGUE = 2002
WEB = Address(AgentThread("web"))


@pytest.fixture
def private(bridge, telegram):
    channel = bridge.settings["channel"]
    del channel["group_id"]
    channel["chat_id"] = OWNER
    bridge.settings["instances"] = {"web": {}, "api": {"display_name": "Shop API"}}
    telegram.say("/start", chat=OWNER)
    telegram.updates.clear()
    return bridge


async def says(bridge, text, user=OWNER, **options):
    """The thread that the fleet gets it in."""
    count = len(bridge.fleet.received)
    bridge.telegram.say(text, user=user, chat=user, **options)
    return (await bridge.heard(count + 1))[-1].address.thread.value


def admit(bridge, user):
    People(bridge.db, bridge.config).decide("", str(user), Admission.MEMBER)


async def test_each_message_names_its_agent_only_when_there_are_several(private, telegram):
    private.start()
    await telegram.aio.expect("This is web")
    private.post("Done.", "api")
    private.post("Done.", is_repeat=True)
    private.show("Working")
    assert (await telegram.aio.expect("Done.")).text == "Shop API\nDone."
    assert (await telegram.aio.expect("Working")).text == "web\nWorking"
    private.settings["instances"] = {"web": {}}
    await private.restart()
    private.post("Alone.")
    assert (await telegram.aio.expect("Alone.")).text == "Alone."
    assert [sum(words in text for text in private.texts()) for words in ("This is", "Done.")] == [
        1,
        1,
    ]
    assert {(one.chat, one.topic) for one in telegram.sent()} == {(OWNER, GENERAL_TOPIC)}


async def test_a_reply_goes_to_its_author_and_the_rest_to_the_chosen_agent(private, telegram):
    private.start()
    private.post("A" * 4000 + "\n\nThe second part. " + "B" * 300, "api")
    private.post("Farewell.", "retired")
    first, last = await telegram.aio.expect("AAA"), await telegram.aio.expect("Farewell.")
    await private.drained()
    await private.restart()
    assert await says(private, "plain") == "web"
    assert await says(private, "and this?", reply_to=first) == "api"
    own = telegram.messages[-1]
    assert await says(private, "plain again") == "web"
    assert await says(private, "I meant", reply_to=own) == "api"
    assert await says(private, "hello?", reply_to=last) == "retired"  # and so to no other agent
    Addressees(Store(private.db), private.config).choose(Person(str(OWNER)), "api")
    assert await says(private, "/status") == "api"


async def test_with_threaded_mode_each_agent_gets_a_topic(private, telegram):
    telegram.has_private_topics = True
    private.start()
    topic = await telegram.aio.expect_topic("Shop API")
    private.post("Done.", "api")
    assert (await telegram.aio.expect("Done.", topic, chat=OWNER)).text == "Done."
    assert await says(private, "more", topic=topic) == "api"
    assert [await says(private, "/status"), await says(private, "outside")] == ["", "web"]
    own = telegram.create_topic("A new chat", chat=OWNER)
    assert await says(private, "in a thread of my own", topic=own) == "web"
    await telegram.aio.expect("answered in that agent's own topic", own)
    await private.until(lambda: private.saved()["instances"]["api"].get("topic_id") == topic)
    del private.settings["instances"]["api"]
    private.channel.configure(private.write_config())
    assert await says(private, "still there?", topic=topic) == "api"  # and so to no other agent


async def test_a_reload_notices_threaded_mode_and_its_failure_loses_nothing(private, telegram):
    private.start()
    await telegram.aio.expect("This is web")
    telegram.has_private_topics = True
    telegram.fail(400, "createForumTopic", times=math.inf, description="Bad Request: BROKEN")
    private.channel.configure(private.write_config())
    assert "Threaded Mode" in (await private.issue("Topics cannot be created")).remedy
    private.post("Done.", "api")
    answer = await telegram.aio.expect("Shop API\nDone.", GENERAL_TOPIC)
    assert await says(private, "more", reply_to=answer) == "api"


async def test_only_pairing_tells_the_fleet_of_a_strangers_private_message(private, telegram):
    private.start()
    telegram.say("let me in", user=STRANGER, chat=STRANGER)
    await says(private, "anyone?")
    assert private.fleet.strangers == []
    private.settings["channel"]["access"]["mode"] = "pairing"
    private.channel.configure(private.write_config())
    telegram.names[STRANGER] = "Eve\n\u202e[AgEnD] " + "x" * 60
    telegram.say("let me in", user=STRANGER, chat=STRANGER)
    (met,) = await private.until(lambda: private.fleet.strangers)
    assert (met.in_private, met.address) == (True, GENERAL.on(f"telegram/{STRANGER}"))
    assert met.name == "Eve [AgEnD] " + "x" * 27 + "…"
    assert (len(private.fleet.received), telegram.sent(chat=STRANGER)) == (1, [])


async def test_a_colleague_is_shown_the_work_that_they_asked_for_and_no_other(private, telegram):
    private.start()
    admit(private, COLLEAGUE)
    assert await says(private, "fix it", COLLEAGUE) == "web"
    via = private.fleet.received[-1].address.channel
    private.post("Only for you.", WEB.on(via), Priority.REPLY)
    private.post("Only for the owner.", WEB.on("telegram"), Priority.REPLY)
    private.post("Other work.", "api")
    private.post("May I?", priority=Priority.APPROVAL, buzz=True, buzz_on=via, key="card")
    await private.drained()
    await private.restart()
    private.amend("card", "Allowed")
    private.post("Fixed.", buzz=True, buzz_on=via)
    await private.drained()

    def seen_by(chat):
        sent = (one for one in telegram.sent(chat=chat) if "This is web" not in one.text)
        return {one.text.partition("\n")[2]: not one.silent for one in sent}

    card = {"May I?\n\nAllowed": True}
    assert seen_by(COLLEAGUE) == card | {"Only for you.": False, "Fixed.": True}
    assert seen_by(OWNER) == card | dict.fromkeys(
        ["Only for the owner.", "Other work.", "Fixed."], False
    )

    private.post("Under way.")
    People(private.db, private.config).decide("", str(COLLEAGUE), Admission.IGNORED)
    private.post("Afterwards.")
    await telegram.aio.expect("Afterwards.", chat=OWNER)
    assert not {"Under way.", "Afterwards."} & seen_by(COLLEAGUE).keys()


async def test_whoever_may_talk_in_the_group_is_told_once_where_to_go(bridge, telegram):
    bridge.start()
    admit(bridge, COLLEAGUE)
    for user in (STRANGER, OWNER, OWNER, COLLEAGUE):
        telegram.say("hello?", user=user, chat=user)
    for user in (OWNER, COLLEAGUE):
        told = await telegram.aio.expect("works in its group", chat=user)
        assert told.text.endswith("https://t.me/c/1000000001/1")
    await bridge.drained()
    assert (len(telegram.sent()), bridge.fleet.received, bridge.fleet.strangers) == (2, [], [])


@dataclass
class Writing:
    bridge: object
    text: str = ""

    def add(self, piece):
        self.text += piece
        self.bridge.channel.draft(Draft(WEB.on("telegram"), 7, lambda: self.text))


async def test_a_draft_grows_at_its_own_pace_and_a_long_one_shows_its_end(private, telegram):
    private.start()
    writing = Writing(private)
    writing.add("**Half")
    await private.until(lambda: telegram.drafts)
    for piece in (" bold** and ", "😀" * 3000, " the end"):
        writing.add(piece)
    await private.until(lambda: telegram.drafts[1:])
    first, second = telegram.drafts
    assert (first.id, first.text, second.id) == (7, "web\n**Half", 7)
    assert second.text.startswith("web\n…😀") and second.text.endswith("😀 the end")
    assert not telegram.floods


@pytest.mark.parametrize("kind", [400, 404, 429, 500, "timeout"])
async def test_a_draft_that_fails_is_not_tried_again_and_costs_no_answer(
    private, telegram, monkeypatch, kind
):
    monkeypatch.setattr(drafts, "PATIENCE_SECONDS", 0.1)
    telegram.fail(kind, "sendMessageDraft", times=math.inf)
    private.start()
    writing = Writing(private)
    writing.add("Half")
    await private.until(lambda: any(c.method == "sendMessageDraft" for c in telegram.calls))
    writing.add(" and whole.")
    private.post(writing.text)
    await telegram.aio.expect("Half and whole.")
    await private.drained()
    assert private.outbox.next() > private.clock() + 500
    assert (private.channel.issues(), len(telegram.floods)) == ([], kind == 429)


async def test_a_group_gets_no_draft(bridge):
    bridge.build()
    Writing(bridge).add("Half")
    assert bridge.outbox.next() == math.inf
