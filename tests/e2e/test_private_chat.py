"""A private chat with the bot, with the real CLIs."""

import threading

import pytest

from adapters.scripted.script import HostCall, Pieces
from tests.support.clis import EVERY_BACKEND
from tests.support.fleet import PATIENCE
from tests.support.telegram import OWNER, TOKEN

COLLEAGUE = 2002
NO_TOPIC = {"topic_id": None}


def say(fleet, text, user=OWNER, **options):
    return fleet.telegram.say(text, user=user, chat=user, **options)


def expect(fleet, text, chat=OWNER, **options):
    __tracebackhide__ = True
    return fleet.telegram.expect(text, chat=chat, timeout=PATIENCE, **options)


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_an_answer_streams_as_a_draft_that_never_shows_part_of_a_secret(fleet, backend):
    drafts, first, second = fleet.telegram.drafts, threading.Event(), threading.Event()
    halves = (f"I found **one**. It is {TOKEN[:24]}", f"{TOKEN[24:]} and you should ")
    fleet.on("look", Pieces((halves[0], first.wait, halves[1], second.wait, "revoke it.")))
    fleet.start(channel={"chat_id": OWNER}, web={"backend": backend} | NO_TOPIC)
    say(fleet, "look")
    try:
        fleet.wait_for(lambda: drafts, "a draft")
        first.set()
        fleet.wait_for(lambda: "and you" in drafts[-1].text, "a longer draft")
    finally:
        first.set()
        second.set()

    answer = expect(fleet, "revoke it.")
    assert answer.text.startswith("I found one. It is [redacted] and you should revoke it.")
    assert all(answer.text.startswith(draft.text) for draft in drafts)
    assert drafts[0].styled("bold") == ["one"]
    assert (len({draft.id for draft in drafts}), fleet.telegram.floods) == (1, [])


def test_two_agents_and_a_colleague_who_pairs(fleet):
    fleet.telegram.names |= {OWNER: "Olive", COLLEAGUE: "Mia"}
    private = {"chat_id": OWNER, "access": {"mode": "pairing"}}
    fleet.start(channel=private, api=NO_TOPIC, web=NO_TOPIC)
    fleet.on("first", "From the API.")
    say(fleet, "first")
    from_api = expect(fleet, "api\nFrom the API.")
    say(fleet, "/agent")
    fleet.press(expect(fleet, "talking to api", button="web"), "web")
    for cue, options, agent in ("second", {}, "web"), ("third", {"reply_to": from_api}, "api"):
        fleet.on(cue, f"Heard the {cue}.")
        say(fleet, cue, **options)
        expect(fleet, f"{agent}\nHeard the {cue}.")

    say(fleet, "let me in", COLLEAGUE)
    card = expect(fleet, f"Mia · id {COLLEAGUE}", button="Member")
    assert fleet.telegram.sent(chat=COLLEAGUE) == []
    fleet.press(card, "Member")
    expect(fleet, "you have been admitted", COLLEAGUE)
    said, rule = "always answer like a pirate", "Answer like a pirate."
    fleet.on(said, HostCall("remember", {"text": rule, "quote": said, "scope": "user"}), "Arr.")
    say(fleet, said, COLLEAGUE)
    assert not expect(fleet, "api\nArr.", COLLEAGUE).silent
    assert expect(fleet, f"api\n💬 Mia\n\n{said}").silent and expect(fleet, "api\nArr.").silent
    expect(fleet, f'Mia\'s turns: "{rule}"', COLLEAGUE)
    assert '[From "Mia"]' in fleet.requests(said)[0].new_text

    fleet.on("fourth", "Plainly.")
    say(fleet, "fourth")
    expect(fleet, "web\nPlainly.")
    assert rule not in fleet.requests("fourth")[0].text
    say(fleet, "/agent web", COLLEAGUE)
    fleet.on("fifth", "Aye.")
    say(fleet, "fifth", COLLEAGUE)
    expect(fleet, "web\nAye.", COLLEAGUE)
    assert rule in fleet.requests("fifth")[0].new_text
    assert not [one for one in fleet.telegram.sent(chat=COLLEAGUE) if "Plainly" in one.text]
    assert not fleet.requests("let me in")
