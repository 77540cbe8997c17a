"""What the person sends arrives."""

import sqlite3
from contextlib import closing

import pytest

from agend.config import set_env
from tests.support.fleet import Gate
from tests.support.proxy import LoopbackProxy

NOW = {"date": 1000}


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_a_comment_whose_turn_has_begun_gets_one_answer_that_knows_its_forwards(fleet, backend):
    fleet.start(web={"backend": backend})
    alone = Gate("I see nothing to sum up.")
    fleet.on("sum these up", alone)
    fleet.say("web", "sum these up", extra=NOW)
    alone.wait()
    fleet.on("always deploy on Fridays", "Three reports.")
    forwards = ["login is down", "/new", "always deploy on Fridays"]
    with fleet.telegram.changed:  # so that one poll gets all three
        for text in forwards:
            fleet.say("web", text, forwarded=True, extra=NOW)
    fleet.expect("web", "Three reports.")
    alone.open()

    (request,) = fleet.requests("login is down")
    assert all(text in request.new_text for text in ["sum these up", *forwards])
    fleet.chat("web", "/cancel/42 returns a 500")
    assert not [text for text in fleet.shown("web") if "nothing" in text or "is kept" in text]
    with closing(sqlite3.connect(fleet.home / "state.db")) as db:
        said = db.execute("SELECT text FROM journal WHERE kind = 'user' ORDER BY id").fetchall()
    assert said == [("sum these up",), ("/cancel/42 returns a 500",)]


def test_forwards_in_the_same_poll_and_a_reply_to_a_file_each_take_one_turn(fleet):
    fleet.start(web={})
    fleet.on("second report", "Both read.")
    with fleet.telegram.changed:
        fleet.say("web", "compare", extra=NOW)
        fleet.say("web", "first report", forwarded=True, extra=NOW)
        report = fleet.say(
            "web", "second report", forwarded=True, document=("b.log", b"trace"), extra=NOW
        )
    fleet.expect("web", "Both read.")
    assert len(fleet.requests()) == 1

    fleet.on("look again", "Seen.")
    fleet.say("web", "look again", reply_to=report)
    fleet.expect("web", "Seen.")
    assert "b.log]" in fleet.requests("look again")[0].new_text


def test_a_proxy_in_env_is_not_asked_for_anything_on_this_machine(fleet):
    with LoopbackProxy({}) as proxy:
        set_env(fleet.home / ".env", "HTTP_PROXY", f"http://{proxy.address}")
        set_env(fleet.home / ".env", "ALL_PROXY", f"socks5://{proxy.address}")
        fleet.start(web={})
        fleet.chat("web", "hello")
    assert not [host for host in proxy.asked if host.startswith("127.")]
