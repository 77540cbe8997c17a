import errno
import json
import math
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from agend.channels.telegram.destination import ChatKey
from agend.channels.telegram.outbound import outbox, store
from agend.messaging.address import GENERAL, Address, AgentThread, MirrorThread
from agend.messaging.messages import KeyboardButton, Priority
from tests.support.telegram import GENERAL_TOPIC, LoopbackTelegram
from tests.support.telegram_channel import API, WEB

APPROVE = ((KeyboardButton("Approve", "yes:1"),),)
PNG = b"\x89PNG\r\n\x1a\n..."
THREE_PARTS = "\n\n".join(letter * 3000 for letter in "abc")


async def test_stored_messages_survive_a_restart_and_go_by_priority_then_age(bridge):
    bridge.build()
    for text, priority in [
        ("notice", Priority.NOTICE),
        ("answer 1", Priority.ANSWER),
        ("reply", Priority.REPLY),
        ("answer 2", Priority.ANSWER),
        ("approval", Priority.APPROVAL),
    ]:
        bridge.post(text, priority=priority)
    with suppress(RuntimeError), bridge.db.transaction():
        bridge.post("rolled back")
        raise RuntimeError
    bridge.start()
    await bridge.drained()
    assert bridge.texts(WEB) == ["approval", "reply", "answer 1", "answer 2", "notice"]


async def test_a_message_shows_its_styles_and_buzzes_only_when_asked(bridge, telegram):
    bridge.start()
    bridge.post("😀 **done** https://example.com", markdown=True, code="rm -rf *_x_*", buzz=True)
    bridge.post("*as is* <b>", GENERAL, asks_for_text=True)
    loud, quiet = await telegram.aio.expect("done", WEB), await telegram.aio.expect("*as is* <b>")
    assert (loud.styled("bold"), loud.styled("pre")) == (["done"], ["rm -rf *_x_*"])
    assert (loud.silent, loud.previews) == (False, False)
    assert (quiet.silent, quiet.force_reply, quiet.topic) == (True, True, GENERAL_TOPIC)


async def test_a_key_replaces_in_place_whether_unsent_sent_or_restarted(bridge, telegram):
    bridge.build()
    bridge.post("draft", key="k")
    bridge.post("later")
    bridge.post("first", key="k")
    bridge.start()
    await bridge.drained()
    await bridge.restart()
    for text in ("second", "second"):  # Telegram refuses the repeat as "not modified"
        bridge.post(text, key="k")
        await bridge.drained()
    keyed, later = telegram.sent()
    assert ([one.text for one in keyed.history], later.text) == (["first", "second"], "later")

    keyed.deleted = True
    bridge.post("third", key="k")
    assert (await telegram.aio.expect("third")) is not keyed


async def test_amending_takes_the_buttons_off_and_is_free_before_the_send(bridge, telegram):
    bridge.start()
    bridge.post("Run it?", code="make", buttons=APPROVE, key="sent")
    sent = await telegram.aio.expect("Run it?")
    bridge.amend("sent", "Allowed")
    bridge.post("And this?", buttons=APPROVE, key="unsent")
    bridge.amend("unsent", "Expired")
    bridge.amend("unknown", "Nothing")
    await bridge.drained()
    assert (sent.text, sent.buttons, sent.styled("pre")) == (
        "Run it?\n\nmake\n\nAllowed",
        {},
        ["make"],
    )
    assert bridge.texts()[1] == "And this?\n\nExpired"
    assert len(telegram.writes) == 3


async def test_nothing_is_written_during_a_429_even_after_a_restart(bridge, telegram):
    telegram.fail(429, retry_after=1)
    bridge.start()
    bridge.post("one")
    bridge.post("two", "api")
    await bridge.until(lambda: telegram.floods)
    await bridge.restart()
    await bridge.drained()
    refused, *accepted = telegram.writes
    assert bridge.texts() == ["one", "two"]
    assert min(call.at for call in accepted) >= refused.at + 1


async def test_a_restart_does_not_refill_the_allowance(bridge, telegram):
    bridge.settings["channel"]["messages_per_minute"] = 2
    bridge.start()
    for text in "abc":
        bridge.post(text)
    await bridge.until(lambda: len(bridge.texts()) == 2)
    await bridge.stop()
    assert telegram.writes[0].at + 59 < bridge.fresh_outbox().next() <= time.monotonic() + 60


@pytest.mark.parametrize("fault", [502, "cut", 403])
async def test_a_failed_send_is_retried_in_order(bridge, telegram, fault):
    telegram.fail(fault, times=2)
    bridge.start()
    bridge.post("one")
    bridge.post("two")
    await bridge.drained()
    assert bridge.texts() == ["one", "two"]


async def test_a_send_whose_answer_was_lost_is_repeated_rather_than_risked(bridge, telegram):
    telegram.fail("timeout", seconds=0.05, applied=True)
    bridge.start()
    bridge.post("twice")
    await bridge.drained()
    assert bridge.texts() == ["twice", "twice"]


async def test_output_waits_out_a_network_that_is_down_at_the_start(bridge):
    bridge.settings["channel"]["messages_per_minute"] = 1  # failed connections must not spend it
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        port = refusing.getsockname()[1]
        bridge.settings["channel"]["telegram_api_root"] = f"http://127.0.0.1:{port}"
        bridge.start()
        bridge.post("patient", GENERAL)
        await bridge.issue("cannot be sent")
    with LoopbackTelegram(port=port) as telegram:
        await telegram.aio.expect("patient")


async def test_delivered_parts_are_not_repeated_after_a_failure_and_a_restart(bridge, telegram):
    bridge.build()
    bridge.post(THREE_PARTS, buttons=APPROVE, buzz=True, key="k")
    await bridge.outbox.perform(bridge.outbox.next())
    telegram.fail(502)
    bridge.start()
    await bridge.drained()
    parts = telegram.sent()
    assert "\n\n".join(part.text for part in parts) == THREE_PARTS
    assert [(part.silent, bool(part.buttons)) for part in parts] == [
        (False, False),
        (True, False),
        (True, True),
    ]


async def test_a_full_disk_does_not_make_a_delivered_message_go_again(bridge, telegram):
    bridge.start()
    bridge.post("once")
    bridge.db.execute("PRAGMA query_only = ON")
    await bridge.until(lambda: bridge.db.write_errors)
    bridge.db.execute("PRAGMA query_only = OFF")
    await bridge.drained()
    assert bridge.texts() == ["once"]


async def test_refused_messages_are_sent_in_a_plainer_form(bridge, telegram):
    async def refused(reason, text, times=1, **fields):
        before = len(telegram.sent())
        telegram.fail(400, times=times, description=f"Bad Request: {reason}")
        bridge.post(text, **fields)
        await bridge.drained()
        return telegram.sent()[before:]

    bridge.start()
    (plain,) = await refused("can't parse entities", "**a** [b](https://c.de)", markdown=True)
    assert (plain.text, plain.entities) == ("a b (https://c.de)", [])
    halves = await refused("message is too long", "x" * 3000)
    assert [len(half.text) for half in halves] == [1501, 1499]
    (file,) = await refused("who knows", "odd words")
    assert file.file.data == b"odd words"
    (bare,) = await refused("", "bad button", 0, buttons=((KeyboardButton("Go", "x" * 65),),))
    assert (bare.text, bare.buttons) == ("bad button", {})
    assert not await refused("who knows", "hopeless", times=3)
    bridge.post("next")
    await telegram.aio.expect("next")


async def test_a_message_that_always_fails_lets_later_ones_pass(bridge, telegram, monkeypatch):
    monkeypatch.setattr(outbox, "FAILURES_BEFORE_PASSED", 2)
    telegram.fail(500, "sendDocument", times=math.inf)
    bridge.start()
    bridge.post("x" * 50_000)
    bridge.post("behind it")
    await telegram.aio.expect("behind it")
    telegram.heal()
    assert (await telegram.aio.expect("in the file")).file.data == b"x" * 50_000


async def test_a_hanging_write_holds_up_only_its_own_topic(bridge, telegram, monkeypatch):
    monkeypatch.setattr(outbox, "SLOW_WRITE_SECONDS", 0.05)
    telegram.fail("slow")
    bridge.start()
    bridge.post("stuck")
    await bridge.until(lambda: telegram.writes)
    bridge.post("behind it")
    bridge.post("elsewhere", "api")
    await telegram.aio.expect("elsewhere", API)
    telegram.heal()
    await bridge.drained()
    assert bridge.texts(WEB) == ["stuck", "behind it"]


async def test_a_clean_stop_lets_the_write_under_way_finish(bridge, telegram, monkeypatch):
    settle = outbox.Outbox.settle

    async def answer_during_the_stop(self):
        telegram.heal()
        await settle(self)

    monkeypatch.setattr(outbox.Outbox, "settle", answer_during_the_stop)
    telegram.fail("slow")
    bridge.start()
    bridge.post("once")
    await bridge.until(lambda: telegram.writes)
    await bridge.restart()
    await bridge.drained()
    assert bridge.texts() == ["once"]
    assert len(telegram.writes) == 1


async def test_files_go_even_if_since_removed_or_with_a_reason(bridge, telegram, tmp_path):
    contents = {
        "報告.txt": b"report",
        "shot.png": PNG,
        "fake.png": b"text",
        "empty": b"",
        "huge": b"",
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(51 * 1024 * 1024)
    bridge.build()
    await bridge.post_files(*(tmp_path / name for name in [*contents, "missing"]))
    (tmp_path / "報告.txt").unlink()
    bridge.start()
    await bridge.drained()
    sent = telegram.sent(WEB)
    assert [(m.file.kind, m.file.name, m.file.data) for m in sent[:3]] == [
        ("document", "報告.txt", b"report"),
        ("photo", "shot.png", PNG),
        ("document", "fake.png", b"text"),
    ]
    for message, reason in zip(sent[3:], ["empty", "50 MB", "No such file"], strict=True):
        assert reason in message.text
    assert not list((tmp_path / "outgoing").iterdir())


async def test_a_large_file_is_neither_copied_nor_handed_over_whole(
    bridge, telegram, tmp_path, monkeypatch
):
    """Either would stall the event loop, for as long as the file is large."""
    sizes, handle = [], httpx.AsyncHTTPTransport.handle_async_request

    async def note_sizes(transport, request):
        sizes.extend([len(piece) async for piece in request.stream])
        return await handle(transport, request)

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", note_sizes)
    (file := tmp_path / "large.bin").write_bytes(data := bytes(range(256)) * 8192)
    bridge.build()
    await bridge.post_files(file)
    (spooled,) = (tmp_path / "outgoing").iterdir()
    assert spooled.samefile(file)
    telegram.fail(502, "sendDocument")
    bridge.start()
    await bridge.drained()
    assert [message.file.data == data for message in telegram.sent(WEB)] == [True]
    assert max(sizes) <= 64 * 1024
    assert file.read_bytes() == data


async def test_without_hard_links_a_file_is_copied_off_the_event_loop(
    bridge, telegram, tmp_path, monkeypatch
):
    def refuse(*_):
        assert threading.current_thread() is not threading.main_thread()
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    (file := tmp_path / "a.txt").write_bytes(b"report")
    (tmp_path / "outgoing").mkdir()
    (stray := tmp_path / "outgoing" / "stray").touch()
    channel = bridge.build()
    await channel.stage([file])
    file.unlink()
    bridge.start(channel)
    await bridge.until(lambda: not stray.exists(), "a sweep, which must spare the staged copy")
    bridge.post("", files=(file,))
    await bridge.drained()
    assert [message.file.data for message in telegram.sent(WEB)] == [b"report"]


async def test_what_release_0_1_0_left_in_the_outbox_is_delivered(bridge, telegram, tmp_path):
    def part(text, **fields):
        body = {"text": text, "spans": [{"style": "bold", "start": 0, "end": 1, "detail": ""}]}
        flags = dict.fromkeys(("buzz", "asks_for_text", "last_resort"), False)
        return {"body": body, "file": None, "buttons": []} | flags | fields

    bridge.settings["channel"]["mirror_topic_id"] = mirror = telegram.create_topic("mirror")
    unassigned = telegram.create_topic("chatter")
    (tmp_path / "outgoing").mkdir()
    (tmp_path / "outgoing" / "0f").write_bytes(b"kept")
    file = {"name": "a.txt", "copy": "0f", "content": "", "photo": False}
    waiting = {
        "web": part("ask", buttons=[[{"label": "Approve", "token": "yes:1"}]]),
        "": part("file", file=file),
        "/mirror": part("copy"),
        f"/{unassigned}": part("hint"),
    }
    for position, (place, one) in enumerate(waiting.items()):
        sql = "INSERT INTO telegram_outbox VALUES (NULL, ?, ?, 'message', 2, NULL, 0, ?, '')"
        bridge.db.execute(sql, position, place, json.dumps([one]))
    bridge.start()
    await bridge.drained()
    sent = telegram.sent()
    assert [(one.topic, one.text, one.styled("bold")) for one in sent] == [
        (WEB, "ask", ["a"]),
        (GENERAL_TOPIC, "file", ["f"]),
        (mirror, "copy", ["c"]),
        (unassigned, "hint", ["h"]),
    ]
    assert (sent[0].buttons, sent[1].file.data) == ({"Approve": "yes:1"}, b"kept")


async def test_a_very_long_answer_is_one_file_whose_caption_can_be_amended(bridge, telegram):
    answer = "# Findings\n\n" + "A line of the report.\n" * 2000
    bridge.start()
    bridge.post(answer, markdown=True, buttons=APPROVE, key="k")
    message = await telegram.aio.expect("Findings", WEB, button="Approve")
    assert (message.file.name, message.file.data.decode()) == ("answer.md", answer)
    bridge.amend("k", "Approved")
    await bridge.drained()
    assert (message.text.endswith("Approved"), message.buttons) == (True, {})


async def test_output_with_no_topic_of_its_own_goes_to_general_or_nowhere(bridge, telegram):
    bridge.start()
    assert not bridge.channel.serves(MirrorThread())
    assert bridge.channel.serves(AgentThread("removed"))
    bridge.post("last words", "removed")
    await bridge.drained()
    bridge.settings["channel"]["mirror_topic_id"] = mirror = telegram.create_topic("mirror")
    bridge.channel.configure(bridge.write_config())
    assert bridge.channel.serves(MirrorThread())
    bridge.post("copy", Address(MirrorThread()))
    await bridge.drained()
    shown = [(message.topic, message.text) for message in telegram.sent()]
    assert shown == [(GENERAL_TOPIC, "removed\nlast words"), (mirror, "copy")]


async def test_old_keys_are_forgotten(bridge, monkeypatch):
    monkeypatch.setattr(store, "MAX_KEYS", 2)
    bridge.start()
    for key in "abc":
        bridge.post(key, key=key)
    await bridge.drained()
    keys = store.OutboxStore(bridge.db, ChatKey())
    keys.prune_keys(time.time())
    assert [key for key in "abc" if keys.shown(key, bridge.telegram.group)] == ["b", "c"]
    keys.prune_keys(time.time() + store.KEY_RETENTION_SECONDS)
    assert not keys.shown("c", bridge.telegram.group)
