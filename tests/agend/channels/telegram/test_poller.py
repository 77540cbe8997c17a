import logging
import math
import sqlite3

import pytest
from structlog.testing import capture_logs

from agend.errors import UserError
from agend.messaging.address import GENERAL, Address, AgentThread
from agend.messaging.messages import KeyboardButton
from agend.messaging.people import Person, Role
from tests.support.telegram import ANONYMOUS_ADMIN, BOT_NAME, OWNER, STRANGER, TOKEN
from tests.support.telegram_channel import API, WEB

APPROVE = ((KeyboardButton("Approve", "yes:1"),),)


async def test_each_topic_reaches_its_agent_and_the_menu_is_registered(bridge, telegram):
    bridge.start()
    telegram.say("one", WEB)
    telegram.say("two", API)
    telegram.say("three", reply_to=telegram.say("in General"))
    assert [(one.address, one.text) for one in await bridge.heard(4)] == [
        (Address(AgentThread("web"), "telegram"), "one"),
        (Address(AgentThread("api"), "telegram"), "two"),
        (GENERAL.on("telegram"), "in General"),
        (GENERAL.on("telegram"), "three"),
    ]
    first = bridge.fleet.received[0]
    assert (first.person, first.quoted) == (Person(str(OWNER)), "")
    await bridge.until(lambda: telegram.commands == bridge.fleet.menu())
    assert not telegram.writes


OUTSIDERS = [
    {"user": STRANGER},
    {"user": ANONYMOUS_ADMIN},
    {"chat": -1009999},
    {"chat": STRANGER, "user": STRANGER},
]


async def test_outsiders_are_ignored_and_logged_whether_they_type_or_tap(bridge, telegram):
    bridge.start()
    bridge.post("May I?", buttons=APPROVE)
    question = await telegram.aio.expect("May I?")
    with capture_logs() as logs:
        for outsider in OUTSIDERS:
            telegram.say("/cancel", WEB, **outsider)
            assert await telegram.aio.press(question, "Approve", **outsider) == ""
    events = [entry["event"] for entry in logs]
    assert events.count("message ignored") == events.count("tap ignored") == len(OUTSIDERS)
    assert not bridge.fleet.received
    assert not bridge.fleet.taps
    assert [(one.user, one.in_private) for one in bridge.fleet.strangers] == [
        (str(STRANGER), False)
    ]
    assert len(telegram.writes) == 1


async def test_open_access_admits_people_unlisted_but_no_bot_or_channel(bridge, telegram):
    bridge.start()
    bridge.settings["channel"]["access"]["mode"] = "open"
    bridge.channel.configure(bridge.write_config())
    telegram.say("bot", WEB, extra={"from": {"id": 5, "is_bot": True, "first_name": "Other"}})
    telegram.say("channel", WEB, extra={"sender_chat": {"id": -100777, "type": "channel"}})
    telegram.say("anonymous", WEB, user=ANONYMOUS_ADMIN)
    telegram.say("guest", WEB, user=STRANGER)
    telegram.say("owner", WEB)
    heard = [(one.text, one.person.role) for one in await bridge.heard(2)]
    assert heard == [("guest", Role.GUEST), ("owner", Role.OWNER)]


async def test_edits_other_bots_commands_and_unreadable_updates_are_passed_over(bridge, telegram):
    telegram.edit(telegram.say("first", WEB), "edited")
    telegram.say("/status@some_other_bot", WEB)
    telegram.say("broken", WEB, extra={"chat": None, "date": "never"})
    telegram.say(f"/steer@{BOT_NAME.upper()}改用 pnpm", WEB)
    telegram.say("/opt/app@2 is the path", WEB)
    bridge.start()
    texts = [one.text for one in await bridge.heard(3)]
    assert texts == ["first", "/steer改用 pnpm", "/opt/app@2 is the path"]


async def test_a_tap_is_answered_during_a_pause_and_counts_even_when_too_old(bridge, telegram):
    bridge.start()
    bridge.post("May I?", buttons=APPROVE)
    question = await telegram.aio.expect("May I?")
    telegram.fail(429, retry_after=600)
    bridge.post("throttled")
    await bridge.issue("paused the bot for 10 more minutes")
    telegram.tap(question, "late", expired=True)
    assert await telegram.aio.press(question, "Approve") == "got yes:1"
    assert [tap.token for tap in bridge.fleet.taps] == ["late", "yes:1"]


async def test_a_topic_with_no_agent_gets_one_hint_even_across_a_restart(bridge, telegram):
    bridge.start()
    topic = telegram.create_topic("chat")
    telegram.say("hello?", topic)
    telegram.say("anyone?", topic)
    await telegram.aio.expect(f"topic_id: {topic}", topic)
    await bridge.restart()
    telegram.say("still nobody?", topic)
    telegram.say("hello", WEB)
    assert [one.text for one in await bridge.heard()] == ["hello"]
    await bridge.drained()
    assert len(telegram.writes) == 1


async def test_a_restart_neither_replays_old_messages_nor_skips_new_ones(bridge, telegram):
    telegram.say("before", WEB)
    unacknowledged = list(telegram.updates)
    bridge.start()
    await telegram.aio.wait_until_polling()
    await bridge.stop()
    telegram.updates[:] = unacknowledged
    telegram.say("while down", WEB)
    bridge.start()
    assert [one.text for one in await bridge.heard(2)] == ["before", "while down"]


async def test_update_ids_that_start_again_are_not_mistaken_for_old_ones(bridge, telegram):
    first_id = telegram.next_update_id
    bridge.start()
    telegram.say("last week", WEB)
    await bridge.heard()
    await telegram.aio.wait_until_polling()
    telegram.next_update_id = first_id
    telegram.cut_connections()
    await bridge.until(lambda: "offset" not in telegram.calls[-1].params)
    telegram.say("today", WEB)
    old, new = await bridge.heard(2)
    assert new.text == "today"
    assert new.id != old.id


@pytest.mark.parametrize(
    ("fault", "method", "issue"),
    [
        (409, "getUpdates", "Another program"),
        (502, "getUpdates", "cannot be fetched"),
        ("cut", "getMe", "cannot be fetched"),
    ],
)
async def test_polling_reports_lasting_trouble_and_recovers(bridge, telegram, fault, method, issue):
    telegram.fail(fault, method, times=math.inf)
    bridge.start()
    await bridge.issue(issue)
    telegram.heal()
    telegram.say("one", WEB)
    await bridge.heard(1)
    telegram.say("two", WEB)
    await bridge.heard(2)
    assert not bridge.channel.issues()


async def test_a_webhook_is_deleted_without_losing_what_waits(bridge, telegram):
    telegram.webhook = "https://example.com/hook"
    telegram.say("waiting", WEB)
    bridge.start()
    assert (await bridge.heard())[0].text == "waiting"


async def test_a_full_disk_leaves_the_message_with_telegram_until_there_is_room(bridge, telegram):
    def store_then_note(incoming):
        bridge.db.execute("INSERT INTO filler VALUES (zeroblob(100000))")
        bridge.fleet.received.append(incoming)

    bridge.db.execute("CREATE TABLE filler (data)")
    bridge.fleet.receive = store_then_note
    bridge.db.all("PRAGMA max_page_count = 1")
    bridge.start()
    telegram.say("keep me", WEB)
    assert await bridge.until(lambda: bridge.db.write_errors) == ["database or disk is full"]
    assert len(telegram.updates) == 1
    bridge.db.all("PRAGMA max_page_count = 100000")
    await telegram.aio.wait_until_polling()
    assert [one.text for one in bridge.fleet.received] == ["keep me"]
    assert not bridge.db.write_errors


async def test_a_message_that_the_fleet_chokes_on_is_reported_and_blocks_nothing(bridge, telegram):
    def receive(incoming):
        if incoming.text == "poison":
            raise sqlite3.IntegrityError("a bug")
        bridge.fleet.received.append(incoming)

    bridge.fleet.receive = receive
    bridge.start()
    telegram.say("poison", WEB)
    telegram.say("fine", WEB)
    await telegram.aio.expect("did not get that", WEB)
    assert [one.text for one in await bridge.heard()] == ["fine"]


async def test_a_rejected_token_ends_the_run_with_the_remedy(bridge):
    bridge.token = "123:revoked-token"
    with pytest.raises(UserError, match=r"BotFather.*AGEND_BOT_TOKEN") as raised:
        await bridge.build().run(bridge.fleet)
    assert "revoked-token" not in str(raised.getrepr(chain=True, style="native"))


async def test_the_token_reaches_no_log_or_issue(bridge, telegram, caplog):
    caplog.set_level(logging.DEBUG)
    telegram.fail(502, "getUpdates", times=math.inf, description=f"no route to /bot{TOKEN}/x")
    telegram.fail(502, description=f"no route to /bot{TOKEN}/x")
    with capture_logs() as logs:
        bridge.start()
        bridge.post("hello")
        reason = (await bridge.issue("no route")).reason
        await telegram.aio.expect("hello")
    assert TOKEN.partition(":")[2].lower() not in f"{reason} {logs} {caplog.text}".lower()
