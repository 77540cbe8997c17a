"""Several entries in `channels`, with one bot or two. Each fails alone."""

import math

import pytest

from agend.errors import UserError
from agend.messaging.address import GeneralThread, general_of
from tests.support.telegram import GENERAL_TOPIC, GROUP, OWNER, SECOND_GROUP, LoopbackTelegram
from tests.support.telegram_channel import WEB
from tests.support.telegram_chat import Topic

LEAD, DOCS = 2002, 21
OTHER_TOKEN = "7000000002:" + "second-bots_token" * 2 + "x"


@pytest.fixture
def two(bridge, telegram):
    """One bot, in two groups."""
    first = bridge.settings.pop("channel")
    second = first | {"id": "team", "group_id": SECOND_GROUP, "access": {"allowed_users": [LEAD]}}
    bridge.settings["channels"] = [first, second]
    bridge.settings["instances"]["docs"] = {"topic_id": DOCS, "channel_id": "team"}
    telegram.other_groups.add(SECOND_GROUP)
    telegram.topics[DOCS] = Topic("docs", chat=SECOND_GROUP)
    return bridge


@pytest.fixture
def other_bot(two):
    """The second group has a bot of its own."""
    with LoopbackTelegram(token=OTHER_TOKEN, group=SECOND_GROUP, topics={DOCS: "docs"}) as other:
        two.settings["channels"][1] |= {"bot_token_env": "TEAM", "telegram_api_root": other.url}
        two.secrets["TEAM"] = OTHER_TOKEN
        yield other


async def test_one_poller_serves_both_and_each_has_its_own_people(two, telegram):
    two.start()
    for user in (OWNER, LEAD):
        telegram.say("hi", WEB, user=user)
        telegram.say("hi", DOCS, user=user)
    telegram.say("/status", user=LEAD, chat=SECOND_GROUP)
    heard = [(m.address.thread.value, m.person.id, m.person.sees_all) for m in await two.heard(3)]
    assert heard == [
        ("web", str(OWNER), True),
        ("docs", str(LEAD), False),
        (GeneralThread("team").value, str(LEAD), False),
    ]
    assert [(one.channel_id, one.user) for one in two.fleet.strangers] == [
        ("team", str(OWNER)),
        ("", str(LEAD)),
    ]
    two.post("For the team.", general_of("team"))
    await telegram.aio.expect("For the team.", GENERAL_TOPIC, chat=SECOND_GROUP)
    assert not [call for call in telegram.calls if call.status == 409]


async def test_each_has_its_own_allowance_even_after_a_restart(two, telegram):
    telegram.writes_per_minute = 3
    for channel in two.settings["channels"]:
        channel["messages_per_minute"] = 3
    two.start()
    for number in range(5):
        two.post(f"first {number}")
    await telegram.aio.expect("first 2")
    await two.restart()
    for number in range(3):
        two.post(f"second {number}", "docs")
    await telegram.aio.expect("second 2", DOCS)
    assert (len(telegram.sent(chat=GROUP)), telegram.floods) == (3, [])


async def test_together_they_keep_to_the_bots_thirty_a_second(two, telegram):
    telegram.writes_per_minute = 1000
    two.start()
    for number in range(20):
        two.post(f"first {number}")
        two.post(f"second {number}", "docs")
    await two.drained()
    assert (len(telegram.sent()), telegram.floods) == (40, [])


@pytest.mark.parametrize("kind", [429, 403, 502, "timeout"])
@pytest.mark.parametrize(("down", "up"), [("web", "docs"), ("docs", "web")])
async def test_trouble_in_one_chat_does_not_hold_up_the_other(two, telegram, kind, down, up):
    chat = GROUP if down == "web" else SECOND_GROUP
    telegram.fail(kind, chat=chat, times=math.inf, retry_after=3600)
    two.start()
    two.post("held", down)
    await two.until(lambda: telegram.writes)
    for number in range(3):
        two.post(f"passes {number}", up)
    await telegram.aio.expect("passes 2")
    assert telegram.sent(chat=chat) == []
    telegram.heal()


async def test_each_has_its_own_board(two, telegram):
    two.settings["instances"] |= {
        f"a{n}": {"topic_id": 30 + n, "channel_id": "team"} for n in range(5)
    }
    telegram.topics |= {30 + n: Topic(f"a{n}", chat=SECOND_GROUP) for n in range(5)}
    two.settings["channels"][1]["messages_per_minute"] = 20
    two.build()
    for name in ("web", *(f"a{n}" for n in range(5))):
        two.show("busy", name)
    two.start(two.channel)
    board = await telegram.aio.expect("Working: 5", GENERAL_TOPIC, chat=SECOND_GROUP)
    await telegram.aio.expect("busy", WEB)
    assert "web" not in board.text


async def test_new_topics_are_made_in_their_own_chat_and_all_are_saved(two, telegram):
    two.settings["instances"] |= {"here": {}, "there": {"channel_id": "team"}}
    two.start()
    made = {name: await telegram.aio.expect_topic(name) for name in ("here", "there")}
    assert [telegram.topics[topic].chat for topic in made.values()] == [None, SECOND_GROUP]
    await two.until(lambda: made == {n: two.saved()["instances"][n].get("topic_id") for n in made})


def leave_output_waiting(two):
    two.build()
    for to in ("web", general_of("")):
        two.post("first", to)
    for to in ("docs", general_of("team")):
        two.post("team", to)


def delivered(telegram):
    return sorted((one.chat, one.text.splitlines()[-1]) for one in telegram.sent())


@pytest.mark.parametrize("restart", [False, True])
async def test_what_waits_stays_with_its_chat_when_the_list_is_reordered(two, telegram, restart):
    leave_output_waiting(two)
    two.settings["channels"].reverse()
    two.settings["defaults"] = {"channel_id": "telegram"}
    if not restart:
        two.channel.configure(two.write_config())
    two.start(None if restart else two.channel)
    await two.drained()
    assert delivered(telegram) == [(SECOND_GROUP, "team")] * 2 + [(GROUP, "first")] * 2


async def test_what_waits_for_a_chat_that_is_removed_waits_for_its_return(two, telegram):
    leave_output_waiting(two)
    whole = two.settings
    two.settings = {"channels": whole["channels"][1:], "instances": {"docs": {"topic_id": DOCS}}}
    two.start()
    await two.until(lambda: len(telegram.sent()) == 2 and two.outbox.next() == math.inf)
    assert delivered(telegram) == [(SECOND_GROUP, "team")] * 2
    two.settings = whole
    await two.restart()
    await two.drained()
    assert delivered(telegram)[2:] == [(GROUP, "first")] * 2


async def test_what_waits_for_an_agent_follows_it_to_another_chat(two, telegram):
    two.build()
    two.post("Moved.")
    two.settings["instances"]["web"] = {"channel_id": "team"}
    two.start()
    await telegram.aio.expect("Moved.", chat=SECOND_GROUP)


async def test_a_rejected_token_stops_only_its_chat_until_it_is_replaced(two, telegram, other_bot):
    two.secrets["TEAM"] = "7000000002:revoked"
    two.start()
    two.post("Kept.", "docs")
    assert "set TEAM in" in (await two.issue("team: Telegram rejected")).remedy
    await telegram.aio.expect("team: Telegram rejected", GENERAL_TOPIC)
    telegram.say("still here", WEB)
    await two.heard()

    two.secrets["TEAM"] = OTHER_TOKEN
    two.channel.configure(two.write_config())
    await other_bot.aio.expect("Kept.", DOCS)
    other_bot.say("back", DOCS, user=LEAD)
    await two.heard(2)
    assert (two.channel.issues(), len(other_bot.sent())) == ([], 1)


async def test_the_run_ends_only_when_every_token_is_rejected(two, telegram, other_bot):
    two.token = "7000000001:revoked"
    two.start()
    await two.issue("telegram: Telegram rejected")
    other_bot.say("still here", DOCS, user=LEAD)
    await two.heard()
    other_bot.token = "7000000002:replaced"
    other_bot.cut_connections()
    running, two.running = two.running, None
    with pytest.raises(UserError, match="rejected"):
        await running


async def test_a_chat_is_added_and_removed_while_the_other_runs(two, telegram, other_bot):
    whole = two.settings
    two.settings = {"channels": whole["channels"][:1], "instances": {"web": {"topic_id": WEB}}}
    first_only = two.settings
    two.start()
    two.settings, two.secrets["TEAM"] = whole, ""
    two.channel.configure(two.write_config())
    assert "TEAM=TOKEN" in (await two.issue("team: The bot's token is missing")).remedy
    two.secrets["TEAM"] = OTHER_TOKEN
    two.channel.configure(two.write_config())
    other_bot.say("hello", DOCS, user=LEAD)
    await two.heard()
    two.settings = first_only
    two.channel.configure(two.write_config())
    other_bot.say("unheard", DOCS, user=LEAD)
    telegram.say("heard", WEB)
    assert [one.text for one in await two.heard(2)] == ["hello", "heard"]


async def test_two_bots_in_one_group_keep_to_their_own_topics(two, telegram, other_bot):
    other_bot.group = two.settings["channels"][1]["group_id"] = GROUP
    two.settings["channels"][1]["access"] = {"allowed_users": [OWNER]}
    telegram.topics[DOCS].chat = None
    two.start()
    for topic in (WEB, GENERAL_TOPIC, DOCS):
        for bot in (telegram, other_bot):
            bot.say("hi", topic)
    await two.heard(3)
    await telegram.aio.wait_until_polling()
    await other_bot.aio.wait_until_polling()
    assert sorted(one.address.thread.value for one in two.fleet.received) == ["", "docs", "web"]
    assert not two.db.all("SELECT 1 FROM telegram_outbox") + telegram.sent() + other_bot.sent()
