from adapters.events import ApprovalRequested, QuestionAsked
from adapters.session import Decision
from agend.fleet.agent import State

PUSH = ApprovalRequested("1", "Bash", detail="git push", network=True)
WHICH = QuestionAsked("1", "Which database?", ("SQLite", "Postgres"))


async def ask(fleet, request, text):
    await fleet.start()
    fleet.on("go", request, "Done.")
    fleet.say("web", "go")
    return await fleet.expect("web", text)


async def test_a_listed_persons_tap_decides_once(fleet):
    card = await ask(fleet, PUSH, "Allow Bash?")
    assert (card.code, card.buzz, fleet.agent("web").state) == ("git push", True, State.WAITING)
    assert "allowed_users" in fleet.press(card, "Allow once", listed=False)
    assert fleet.press(card, "Deny") == "🚫 Denied."
    assert "Already handled" in fleet.press(card, "Allow once")
    await fleet.expect("web", "Done.")
    assert fleet.session("web").answers["1"].result() is Decision.DENY
    assert fleet.footers[card.key] == "🚫 Denied."


async def test_anyone_may_choose_an_option(fleet):
    fleet.press(await ask(fleet, WHICH, "Which database?"), "Postgres", listed=False)
    await fleet.expect("web", "Done.")
    assert fleet.session("web").answers["1"].result() == "Postgres"


async def test_a_reply_answers_a_question_and_is_no_turn(fleet):
    card = await ask(fleet, WHICH, "Which database?")
    fleet.say("web", "DuckDB", replies_to=card.key)
    await fleet.idle()
    assert fleet.session("web").answers["1"].result() == "DuckDB"
    assert len(fleet.prompts()) == 1


async def test_a_restart_retires_the_card(fleet):
    card = await ask(fleet, PUSH, "Allow Bash?")
    await fleet.restart()
    assert fleet.footers[card.key] == "No longer needed."
