from adapters.events import Category, QuestionAsked, ToolStarted
from agend.messaging.people import Role

WHICH = QuestionAsked("1", "Which database?", ("SQLite", "Postgres"), ("One file", ""))
CHECKS = QuestionAsked("1", "Which checks?", ("Lint", "Types", "Tests"), multiple=True)


async def card_for(fleet, question):
    await fleet.start()
    fleet.on("go", question, "Finished.")
    fleet.say("web", "go")
    return await fleet.expect("web", "❓")


async def answer(fleet):
    await fleet.expect("web", "Finished.")
    return fleet.session("web").answers["1"].result()


async def test_options_keep_their_descriptions_and_anyone_may_choose(fleet):
    card = await card_for(fleet, WHICH)
    assert card.text == "❓ Which database?\n\n• SQLite — One file\n• Postgres"
    fleet.press(card, "Postgres", by=Role.GUEST)
    assert await answer(fleet) == "Postgres"


async def test_what_was_said_to_prepare_a_question_comes_with_it_and_not_again(fleet):
    findings = "I compared them:\n- **SQLite** needs no server\n- **Postgres** takes more writers"
    await fleet.start()
    fleet.on(
        "go", "Looking.", ToolStarted("2", "Read", Category.READ), findings, WHICH, "Finished."
    )
    fleet.say("web", "go")
    card = await fleet.expect("web", "❓")
    assert [(one.text, one.buzz) for one in fleet.posted] == [(findings, False), (card.text, True)]
    assert "❓ Which database?" in fleet.say("general", "/status").text
    fleet.press(card, "SQLite")
    assert (await fleet.expect("web", "Finished.")).text == "Finished."


async def test_labels_lose_their_markup_and_keep_their_signs(fleet):
    card = await card_for(fleet, QuestionAsked("1", "Which?", ("> 100 rows", "- 5%", "**All**")))
    assert [row[0].label for row in card.buttons] == ["> 100 rows", "- 5%", "All"]


async def test_a_multiple_choice_takes_taps_on_buttons_not_yet_redrawn_and_then_done(fleet):
    card = await card_for(fleet, CHECKS)
    assert fleet.press(card, "Done") == "Choose at least one, or type your answer."
    toasts = [fleet.press(card, f"☐ {label}") for label in ("Tests", "Types", "Lint", "Types")]
    assert toasts[-2:] == ["☑ Lint, Types, Tests", "☑ Lint, Tests"]
    redrawn = fleet.posted[-1]
    assert [row[0].label for row in redrawn.buttons] == ["☑ Lint", "☐ Types", "☑ Tests", "Done"]
    assert (redrawn.key, redrawn.buzz) == (card.key, False)

    assert fleet.press(card, "Done") == "✅ Lint, Tests"
    assert await answer(fleet) == ("Lint", "Tests")


async def test_words_join_what_was_ticked(fleet):
    fleet.press(await card_for(fleet, CHECKS), "☐ Lint")
    fleet.say("web", "and spelling")
    assert await answer(fleet) == ("Lint", "and spelling")


async def test_a_question_with_no_options_is_answered_in_words(fleet):
    card = await card_for(fleet, QuestionAsked("1", "What name?", ()))
    fleet.say("web", "Ada")
    assert (await answer(fleet), fleet.footers[card.key]) == ("Ada", "✅ Ada")
