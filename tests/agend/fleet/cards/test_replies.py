"""Words that answer a card reach the model once, whatever happens in between."""

import asyncio
from pathlib import Path

import pytest

from adapters.events import ApprovalRequested, QuestionAsked, RequestWithdrawn
from agend.fleet.inbox import Stage
from agend.messaging.people import Role
from memory.journal import EntryKind
from tests.support.memory_backend import Gate, Run
from tests.support.memory_fleet import SECRET

PUSH = ApprovalRequested("1", "Bash", detail="git push")
WHICH = QuestionAsked("1", "Which database?", ("SQLite", "Postgres"))
WORDS = "never push to main"


async def card_for(fleet, *steps, **settings):
    await fleet.start(**settings)
    fleet.on("go", *steps, "Finished.")
    fleet.say("web", "go")
    await fleet.until(lambda: fleet.agent("web").waiting_for)
    return fleet.posted[-1]


async def undelivered_reply(fleet):
    """The CLI is handed the words, and has yet to say that it has them."""

    async def ask(session):
        session.emit(PUSH)
        session.answer = handed

    handed, turn = Gate(), Gate()
    card = await card_for(fleet, ask, turn)
    fleet.say("web", WORDS, replies_to=card.key)
    await handed.reached.wait()
    return turn


async def outcome(fleet):
    """What the request got, and each turn's prompt."""
    await fleet.idle()
    assert fleet.agent("web").inbox.count() == 0
    reply = fleet.session("web").answers.get("1")
    return reply and reply.result(), [prompt.text for prompt in fleet.prompts()]


def typed(fleet):
    return [entry.text for entry in fleet.app.journal.read("web", kinds=[EntryKind.USER])]


@pytest.mark.parametrize("words", [WORDS, "allow_once", "/tmp is the place"])
async def test_a_reply_denies_an_approval_with_its_words_in_the_same_turn(fleet, words):
    card = await card_for(fleet, PUSH)
    fleet.say("web", words, replies_to=card.key, quoted=card.text)
    assert await outcome(fleet) == (words, ["go"])
    assert fleet.footers[card.key] == f"🚫 Denied: “{words}”"
    assert typed(fleet) == ["go", words]


async def test_a_reply_denies_a_guards_card_and_the_model_is_told_why(fleet):
    guards = [{"command": "git push", "action": "ask"}]
    card = await card_for(fleet, push := Run("git push"), guards=guards)
    fleet.say("web", WORDS, replies_to=card.key)
    assert await outcome(fleet) == (None, ["go"])
    assert not push.ran and push.refusal.endswith(f"denied it, and said:\n{WORDS}")
    assert typed(fleet) == ["go", WORDS]


async def test_plain_text_answers_a_question_with_what_is_attached(fleet):
    await card_for(fleet, WHICH)
    fleet.say("web", "this one", files=(Path("/uploads/a.db"),))
    assert await outcome(fleet) == ("this one\n\n[Attached file: /uploads/a.db]", ["go"])
    assert typed(fleet) == ["go", "this one"]


async def test_several_questions_are_answered_in_order_unless_a_reply_says_which(fleet):
    async def interview(session):
        await asyncio.gather(*(session.ask(QuestionAsked(n, f"Q{n}", ("a",))) for n in "123"))

    await card_for(fleet, interview)
    fleet.say("web", "second", replies_to=(await fleet.expect("web", "Q2")).key)
    await fleet.expect("web", "Q3")
    fleet.say("web", "first")
    fleet.say("web", "third")
    await fleet.idle()
    answers = fleet.session("web").answers
    assert [answers[n].result() for n in "123"] == ["first", "second", "third"]


async def test_someone_unlisted_answers_a_question_but_decides_no_approval(fleet):
    await card_for(fleet, WHICH, ApprovalRequested("2", "Bash"))
    fleet.say("web", "DuckDB", by=Role.GUEST)
    card = await fleet.expect("web", "🔐")
    notice = fleet.say("web", WORDS, replies_to=card.key, by=Role.GUEST)
    assert "allowed_users" in fleet.press(notice, "Deny, and send this now", by=Role.GUEST)
    fleet.press(card, "Allow once")
    assert await outcome(fleet) == ("DuckDB", ["go", WORDS])
    assert typed(fleet) == ["go"]


async def test_plain_text_behind_an_approval_is_told_so_and_runs_after_it(fleet):
    card = await card_for(fleet, PUSH)
    notice = fleet.say("web", "then update the docs")
    assert notice.text.startswith("📥 Queued (1). web is waiting for your approval")
    fleet.press(card, "Allow once")
    assert (await outcome(fleet))[1] == ["go", "then update the docs"]
    assert "Already handled" in fleet.press(notice, "Deny, and send this now")


async def test_one_tap_denies_with_all_the_text_that_waits(fleet):
    await card_for(fleet, PUSH)
    first, _, last = (fleet.say("web", text) for text in ("no", "/review", "use a branch"))
    assert first.key == last.key and "(3)" in last.text
    fleet.press(last, "Deny, and send this now")
    assert await outcome(fleet) == ("no\n\nuse a branch", ["go", "/review"])
    assert typed(fleet) == ["go", "no", "use a branch"]


async def test_a_steer_behind_a_card_is_told_so_too(fleet):
    await card_for(fleet, WHICH)
    notice = fleet.say("web", "/steer be quick")
    assert "waiting for your answer" in notice.text and not notice.buttons


async def test_a_reply_to_an_expired_card_is_a_message_and_answers_no_other(fleet):
    old = await card_for(fleet, PUSH, QuestionAsked("2", "Which?", ("This",)))
    fleet.press(old, "Deny")
    question = await fleet.expect("web", "Which?")
    assert "Queued (1)" in fleet.say("web", WORDS, replies_to=old.key).text
    fleet.press(question, "This")
    assert (await outcome(fleet))[1] == ["go", WORDS]


@pytest.mark.parametrize("withdrawn", [True, False])
async def test_words_that_come_too_late_run_next_once(fleet, withdrawn):
    turn = await undelivered_reply(fleet)
    if withdrawn:
        fleet.session("web").emit(RequestWithdrawn("1"))
    turn.open()
    await fleet.expect("web", "ended before your reply got in, so it runs next")
    assert await outcome(fleet) == (None, ["go", WORDS])
    assert typed(fleet) == ["go", WORDS]


@pytest.mark.parametrize("killed", [True, False])
async def test_after_a_kill_or_a_cancel_the_person_decides_what_becomes_of_them(fleet, killed):
    await undelivered_reply(fleet)
    if killed:
        await fleet.restart()
    else:
        fleet.say("web", "/cancel")
    held = await fleet.expect("web", f"Held, not run (1):\n• {WORDS}")
    assert len(fleet.agent("web").inbox.at(Stage.HELD)) == 1
    fleet.press(held, "Run")
    assert await outcome(fleet) == (None, ["go", WORDS])


async def test_words_reach_a_subagent_that_asks_between_turns(fleet):
    await fleet.start()
    await fleet.answer_to("web", "go")
    session = fleet.session("web")
    session.has_background_work = True
    asking = asyncio.create_task(session.ask(PUSH))
    fleet.say("web", WORDS, replies_to=(await fleet.expect("web", "🔐")).key)
    await asking
    await fleet.until(lambda: not fleet.agent("web").inbox.count())
    assert await outcome(fleet) == (WORDS, ["go"])


async def test_a_secret_in_a_reply_reaches_the_model_and_nothing_else(fleet):
    await card_for(fleet, WHICH)
    fleet.say("web", f"use {SECRET}")
    assert await outcome(fleet) == (f"use {SECRET}", ["go"])
    assert SECRET not in fleet.dump()
