"""Rich messages, forwards, replies to files, and what cannot be read."""

import json

import pytest

from agend.channels.telegram.inbound import assembler, content, rich
from agend.locales import Translator
from tests.support.telegram import OWNER, STRANGER
from tests.support.telegram_channel import WEB

NOW = {"date": 1000}
FILE = {"file_id": "x", "file_unique_id": "x"}
STICKER = FILE | {
    "type": "regular",
    "width": 1,
    "height": 1,
    "is_animated": False,
    "is_video": False,
}


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(assembler, "NEXT_PIECE_SECONDS", 0.02)


def paragraph(*text):
    return {"type": "paragraph", "text": list(text)}


def item(label, *blocks, **more):
    return {"label": label, "blocks": list(blocks)} | more


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ({"type": "heading", "size": 2, "text": {"type": "bold", "text": "Plan"}}, "## Plan"),
        (paragraph("see ", {"type": "url", "text": "#7", "url": "a.io/7"}), "see [#7](a.io/7)"),
        (paragraph("2", {"type": "superscript", "text": "10"}), "2^(10)"),
        (paragraph({"type": "strikethrough", "text": {"type": "code", "text": "rm"}}), "~~`rm`~~"),
        (paragraph({"type": "custom_emoji", "alternative_text": "👍"}), "👍"),
        ({"type": "pre", "text": "```\nls", "language": "md"}, "````md\n```\nls\n````"),
        ({"type": "blockquote", "blocks": [paragraph("hi")], "credit": "Ann"}, "> hi\nAnn"),
        ({"type": "details", "summary": "Log", "blocks": [paragraph("oops")]}, "Log\n\noops"),
        ({"type": "mathematical_expression", "expression": "x^2"}, "x^2"),
        ({"type": "photo", "caption": {"text": "Login", "credit": "QA"}}, "Login\nQA"),
        ({"type": "map", "location": {"latitude": 25.0, "longitude": 121.5}}, "25.0, 121.5"),
        ({"type": "buttons", "buttons": [{"text": "Open", "url": "a.io"}]}, "[Open](a.io)"),
        ({"type": "not_invented_yet", "text": "kept"}, "kept"),
        (
            {
                "type": "list",
                "items": [
                    item("3.", paragraph("Install"), {"type": "pre", "text": "npm ci"}),
                    item("•", paragraph("Commit"), has_checkbox=True),
                ],
            },
            "3. Install\n\n   ```\n   npm ci\n   ```\n- [ ] Commit",
        ),
        (
            {
                "type": "table",
                "caption": "Runs",
                "cells": [
                    [{"text": "Job", "is_header": True, "colspan": 2}],
                    [{}, {"text": "a|b"}],
                ],
            },
            "| Job |  |\n| --- | --- |\n|  | a\\|b |\nRuns",
        ),
    ],
)
def test_rich_blocks_become_markdown(block, expected):
    assert rich.markdown([block]) == expected


async def test_a_rich_message_arrives_with_its_photos_and_can_be_replied_to(bridge, telegram):
    photos = [{"type": "photo"} | telegram._media(data, None, None, None) for data in (b"1", b"2")]
    blocks = [paragraph("Compare"), {"type": "collage", "blocks": photos}]
    sent = telegram.say("", WEB, extra={"rich_message": {"blocks": blocks}})
    telegram.say("again", WEB, reply_to=sent)
    bridge.start()
    first, reply = await bridge.heard(2)
    assert (first.text, reply.text, reply.quoted) == ("Compare", "again", "Compare")
    for one in (first, reply):
        assert [path.read_bytes() for path in one.images] == [b"1", b"2"]
    await bridge.drained()
    assert not bridge.texts()


async def test_what_cannot_be_read_gets_a_reply_and_service_messages_do_not(bridge, telegram):
    member = {"id": 7, "is_bot": False, "first_name": "New"}
    for service in (
        {"new_chat_members": [member]},
        {"left_chat_member": member},
        {"new_chat_title": "Fleet"},
        {"forum_topic_edited": {"name": "site"}},
        {"video_chat_started": {}},
        {"general_forum_topic_unhidden": {}},
        {"boost_added": {"boost_count": 1}},
        {"community_chat_joined": {}},
        {"pinned_message": {"chat": "malformed"}},
    ):
        telegram.say("", WEB, extra=service)
    unreadable = [
        ({"sticker": STICKER}, "a sticker"),
        ({"location": {"latitude": 1, "longitude": 2}}, "a location"),
        ({"contact": {"phone_number": "1", "first_name": "A"}}, "a contact"),
        ({"poll": {"in a shape": "that the library refuses"}}, "holds something"),
        ({"hologram": {}}, "holds something"),
        ({"hologram": {}, "caption": "the caption"}, "holds something"),
        ({"rich_message": {"blocks": [paragraph("the rest"), {"type": "3d"}]}}, "holds something"),
    ]
    telegram.say("", WEB, user=STRANGER, extra={"sticker": STICKER})
    for fields, _ in unreadable:
        telegram.say("", WEB, extra=fields)
    bridge.start()
    assert [one.text for one in await bridge.heard(2)] == ["the caption", "the rest"]
    await bridge.drained()
    for (_, words), reply in zip(unreadable, bridge.texts(WEB), strict=True):
        assert words in reply


@pytest.mark.parametrize("kind", content.UNREADABLE)
def test_each_unreadable_kind_has_its_reply(kind):
    assert "cannot read" in Translator()(f"telegram.unreadable_{content.unreadable({kind: {}})}")


async def test_a_reply_carries_the_file_that_it_answers_once(bridge, telegram):
    log = telegram.say("the log", WEB, document=("app.log", b"trace"))
    telegram.say("why?", WEB, reply_to=log, quote="log")
    for data in (b"1", b"2"):
        telegram.say("", WEB, reply_to=log, photo=data, extra={"media_group_id": "a"})
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Somebody"}
    elsewhere = {"origin": origin} | telegram._media(b"far", None, None, None)
    telegram.say("from another topic", WEB, extra={"external_reply": elsewhere})
    telegram.say("/cancel", WEB, reply_to=log)
    bridge.start()
    cancel, _, why, album, external = await bridge.heard(5)
    assert (cancel.text, cancel.files) == ("/cancel", ())
    assert (why.quoted, [path.read_bytes() for path in why.files]) == ("log", [b"trace"])
    assert [path.read_bytes() for path in album.images + album.files] == [b"1", b"2", b"trace"]
    assert external.images[0].read_bytes() == b"far"


@pytest.mark.parametrize("comment", [{}, {"photo": b"mine"}], ids=["text", "photo"])
async def test_a_comment_and_its_forwards_are_one_request(bridge, telegram, comment):
    telegram.say("sum up", WEB, extra=NOW, **comment)
    telegram.say("/new@other_bot", WEB, forwarded=True, extra=NOW)
    telegram.say("", WEB, forwarded=True, extra=NOW | {"sticker": STICKER})
    telegram.say("a chart", WEB, forwarded=True, photo=b"theirs", extra=NOW)
    telegram.say("next", WEB, extra=NOW)
    telegram.say("unrelated", WEB, forwarded=True, extra={"date": 1060})
    bridge.start()
    request, following, alone = await bridge.heard(3)
    assert request.text == "sum up"
    assert request.forwards == ("From: Somebody\n/new@other_bot", "From: Somebody\na chart")
    assert request.images[-1].read_bytes() == b"theirs"
    assert (following.text, following.forwards) == ("next", ())
    assert (alone.text, alone.forwards) == ("", ("From: Somebody\nunrelated",))
    await telegram.aio.expect("a sticker", WEB)


@pytest.mark.parametrize(("first", "too_late"), [("/status", False), ("sum up", True)])
async def test_forwards_stay_together_when_they_cannot_join_what_came_first(
    bridge, telegram, first, too_late
):
    bridge.fleet.too_late = too_late
    telegram.say(first, WEB, extra=NOW)
    for text in ("one", "two"):
        telegram.say(text, WEB, forwarded=True, extra=NOW)
    bridge.start()
    heard = await bridge.heard(2)
    assert [(one.text, len(one.forwards)) for one in heard] == [(first, 0), ("", 2)]


async def test_a_straggling_forward_takes_nothing_from_those_before_it(bridge, telegram):
    for text in ("one", "two"):
        telegram.say(text, WEB, forwarded=True, extra=NOW)
    bridge.start()
    await bridge.heard()
    telegram.say("three", WEB, forwarded=True, extra=NOW)
    assert [len(one.forwards) for one in await bridge.heard(2)] == [2, 1]


async def test_a_withdrawn_comment_survives_a_restart(bridge, telegram, monkeypatch):
    monkeypatch.setattr(assembler, "NEXT_PIECE_SECONDS", 60)
    bridge.start()
    telegram.say("sum up", WEB, extra=NOW)
    await bridge.heard()
    telegram.say("one", WEB, forwarded=True, extra=NOW)
    await bridge.until(lambda: not bridge.fleet.received)
    monkeypatch.setattr(assembler, "NEXT_PIECE_SECONDS", 0.02)
    await bridge.restart()
    assert [(one.text, len(one.forwards)) for one in await bridge.heard()] == [("sum up", 1)]


async def test_messages_that_release_0_1_0_left_waiting_arrive(bridge, telegram):
    file_id = telegram._media(None, ("a.txt", b"kept"), None, None)["document"]["file_id"]
    file = {"medium": "file", "file_id": file_id, "name": "a.txt", "size": 4}
    for number, (attachment, forwarded) in enumerate([(file, False), (None, True)]):
        stored = {
            "identity": f"old{number}",
            "message_id": number,
            "date": 60 * number,
            "topic": WEB,
            "place": "web",
            "user": str(OWNER),
            "listed": True,
            "text": "hello",
            "links": "",
            "forwarded": forwarded,
            "quoted": "",
            "answers": None,
            "album": None,
            "attachment": attachment,
        }
        sql = "INSERT INTO telegram_updates VALUES (NULL, ?, ?)"
        bridge.db.execute(sql, stored["identity"], json.dumps(stored))
    bridge.start()
    own, forward = await bridge.heard(2)
    assert (own.text, own.files[0].read_bytes()) == ("hello", b"kept")
    assert (forward.text, forward.forwards) == ("", ("hello",))
