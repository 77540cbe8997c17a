import math

import pytest

from agend.channels.telegram.outbound import store, topic_creation
from agend.channels.telegram.topics import writeback as saving
from agend.messaging.address import Address, AgentThread, MirrorThread
from agend.messaging.messages import Priority
from tests.support.telegram import GENERAL_TOPIC
from tests.support.telegram_channel import API, WEB
from tests.support.telegram_chat import BOT

NEW_GROUP = -1002000000002


def creations(telegram):
    return [call for call in telegram.calls if call.method == "createForumTopic"]


async def saved_topic(bridge, name, topic):
    await bridge.until(lambda: bridge.saved()["instances"][name].get("topic_id") == topic)


async def test_a_new_agent_gets_one_topic_which_is_saved_and_used(bridge, telegram):
    bridge.start()
    bridge.settings["instances"] |= {
        "docs": {"display_name": "文件"},
        "boss": {"general_topic": True},
    }
    bridge.channel.configure(bridge.write_config())
    topic = await telegram.aio.expect_topic("文件")
    await saved_topic(bridge, "docs", topic)
    telegram.say("hello", topic)
    bridge.post("from the boss", "boss")
    assert (await bridge.heard())[0].address.thread == AgentThread("docs")
    assert (await telegram.aio.expect("from the boss", GENERAL_TOPIC)).text == "from the boss"
    assert len(creations(telegram)) == 1


async def test_only_a_new_topic_is_greeted_silently_and_once(bridge, telegram):
    bridge.settings["instances"]["docs"] = {}
    bridge.start()
    topic = await telegram.aio.expect_topic("docs")
    greeting = await telegram.aio.expect("This is docs", topic)
    await bridge.drained()
    await bridge.restart()
    telegram.delete_topic(WEB)
    bridge.post("after the restart")
    answer = await telegram.aio.expect("after the restart")
    await bridge.drained()
    assert greeting.silent
    assert telegram.sent() == [greeting, answer]


async def test_greetings_wait_for_answers_and_topics_and_skip_a_topic_in_use(bridge, telegram):
    bridge.settings["instances"] |= {name: {} for name in ("a", "b", "c", "d")}
    outbox = bridge.fresh_outbox()
    for _ in range(3):
        await outbox.perform(outbox.next())
    for name in ("b", "web"):
        bridge.post(f"answer of {name}", name)
    bridge.start(bridge.channel)
    await telegram.aio.expect("This is d")
    await bridge.drained()
    said = [call.params.get("text", "topic").split(".")[0] for call in telegram.writes[3:]]
    assert said[:3] == ["answer of b", "answer of web", "topic"]
    assert sorted(said[3:]) == [f"👋 This is {name}" for name in "acd"]


async def test_a_topic_is_not_created_again_when_the_file_cannot_be_written(
    bridge, telegram, monkeypatch
):
    def read_only(*_):
        raise PermissionError("read-only file system")

    monkeypatch.setattr(saving, "set_values", read_only)
    bridge.settings["instances"]["docs"] = {}
    bridge.start()
    await bridge.issue("read-only")
    await bridge.restart()
    bridge.post("hello", "docs")
    await telegram.aio.expect("hello", await telegram.aio.expect_topic("docs"))
    assert len(creations(telegram)) == 1


async def test_a_topic_whose_creation_was_cut_off_by_a_crash_is_recognised(bridge, telegram):
    bridge.settings["instances"]["docs"] = {}
    telegram.fail("cut", "createForumTopic", applied=True)
    outbox = bridge.fresh_outbox()
    await outbox.perform(outbox.next())
    bridge.start()
    bridge.post("hello", "docs")
    await telegram.aio.expect("hello", await telegram.aio.expect_topic("docs"))
    assert len(creations(telegram)) == 1


async def test_a_creation_that_never_happened_is_repeated(bridge, telegram, monkeypatch):
    monkeypatch.setattr(topic_creation, "LISTEN_SECONDS", 0.05)
    bridge.settings["instances"]["docs"] = {}
    telegram.fail(502, "createForumTopic")
    bridge.start()
    await saved_topic(bridge, "docs", await telegram.aio.expect_topic("docs"))


async def test_an_agent_removed_from_the_file_is_not_written_back(bridge, telegram):
    bridge.settings["instances"] |= {"gone": {}, "docs": {}}
    channel = bridge.build()
    del bridge.settings["instances"]["gone"]
    bridge.write_config()
    for _ in range(2):
        await bridge.outbox.perform(bridge.outbox.next())
    bridge.start(channel)
    await saved_topic(bridge, "docs", await telegram.aio.expect_topic("docs"))
    assert "gone" not in bridge.saved()["instances"]


async def test_without_the_right_to_create_topics_the_agent_speaks_in_general(bridge, telegram):
    telegram.can_manage_topics = False
    bridge.settings["instances"]["docs"] = {}
    bridge.start()
    bridge.post("hello", "docs")
    await telegram.aio.expect("docs\nhello", GENERAL_TOPIC)
    assert "Manage Topics" in (await bridge.issue("cannot be created")).remedy
    telegram.can_manage_topics = True
    bridge.channel.configure(bridge.write_config())
    await telegram.aio.expect_topic("docs")
    await bridge.until(lambda: not bridge.channel.issues())


async def test_a_deleted_topic_is_recreated_and_saved(bridge, telegram):
    bridge.start()
    for round_ in range(2):
        telegram.delete_topic(await telegram.aio.expect_topic("web"))
        bridge.post(f"one {round_}")
        bridge.post(f"two {round_}")
        topic = await telegram.aio.expect_topic("web")
        await bridge.drained()
        assert bridge.texts(topic) == [f"one {round_}", f"two {round_}"]
        await saved_topic(bridge, "web", topic)


async def test_topics_that_keep_disappearing_are_not_created_for_ever(bridge, telegram):
    lost = "Bad Request: message thread not found"
    telegram.fail(400, "sendMessage", times=1 + topic_creation.MAX_RECREATIONS, description=lost)
    bridge.start()
    bridge.post("hello")
    await telegram.aio.expect("web\nhello", GENERAL_TOPIC)
    assert len(creations(telegram)) == topic_creation.MAX_RECREATIONS


async def test_late_news_of_a_topic_that_is_gone_does_not_bring_it_back(bridge, telegram):
    telegram.delete_topic(WEB)
    telegram.fail("slow", "createForumTopic")
    bridge.start()
    bridge.post("hello")
    await bridge.until(lambda: creations(telegram))
    with telegram.changed:
        created = {"name": "web", "icon_color": 0}
        telegram._announce(WEB, BOT, message_id=WEB, forum_topic_created=created)
    telegram.say("after the news", API)
    await bridge.heard()
    (chat,) = bridge.channel.chats.values()
    assert WEB in chat.topics.deleted
    telegram.heal()
    await telegram.aio.expect("hello", await telegram.aio.expect_topic("web"))


async def test_a_closed_topic_holds_only_its_own_output_within_a_bound(
    bridge, telegram, monkeypatch
):
    monkeypatch.setattr(store, "MAX_WAITING_PER_DESTINATION", 3)
    telegram.close_topic(WEB)
    bridge.start()
    bridge.post("answer 1")
    await bridge.issue("web is closed")
    for number in range(3):
        bridge.post(f"notice {number}", priority=Priority.NOTICE)
    bridge.post("answer 2")
    bridge.post("elsewhere", "api")
    await telegram.aio.expect("elsewhere", API)
    assert len(telegram.writes) == 2
    telegram.reopen_topic(WEB)
    await bridge.drained()
    assert bridge.texts(WEB) == ["answer 1", "answer 2", "notice 2"]
    assert not bridge.channel.issues()


@pytest.mark.parametrize("announced", [True, False])
async def test_an_upgraded_group_is_followed_and_saved(bridge, telegram, announced):
    telegram.migrate(NEW_GROUP, announce=announced)
    bridge.start()
    if not announced:
        bridge.post("hello")
        assert (await telegram.aio.expect("hello", WEB)).chat == NEW_GROUP
    telegram.say("from the new group", WEB)
    await bridge.heard()
    await bridge.until(lambda: bridge.saved()["channel"]["group_id"] == NEW_GROUP)


async def test_ids_are_saved_into_a_list_of_channels_too(bridge, telegram):
    entry = bridge.settings.pop("channel") | {"mirror_topic_id": 99}
    bridge.settings["channels"] = [{"type": "discord"}, entry]
    telegram.migrate(NEW_GROUP, announce=False)
    bridge.start()
    bridge.post("copy", Address(MirrorThread()))
    topic = (await telegram.aio.expect("copy")).topic
    wanted = entry | {"group_id": NEW_GROUP, "mirror_topic_id": topic}
    await bridge.until(lambda: bridge.saved()["channels"][1] == wanted)


async def test_a_bot_that_was_removed_says_so_and_keeps_its_messages(bridge, telegram):
    telegram.fail(403, times=math.inf, description="Forbidden: bot was kicked")
    bridge.start()
    bridge.post("kept")
    assert "admin" in (await bridge.issue("kicked")).remedy
    telegram.heal()
    await telegram.aio.expect("kept", WEB)
