"""What an agent acts on is whole, or it is told what is missing."""

from adapters.events import Cause, Failure, QuestionAsked
from agend.fleet.retries import MASK_NOTE

PASTED = "POSTGRES_PASSWORD=Zk29fjs81Lq"
REQUEST = f"Start it with {PASTED}"


async def test_retry_sends_the_request_whole_though_it_was_not_stored(fleet):
    await fleet.start()
    for _ in range(2):
        fleet.on("Start it", Failure(Cause.UNREACHABLE))
    fleet.say("web", REQUEST)
    for _ in range(2):
        await fleet.idle()
        assert "Zk29" not in fleet.dump()
        fleet.press(fleet.posted[-1], "Retry")
        assert [work.text for work in fleet.queued("web")] == [REQUEST]


async def test_after_a_restart_both_sides_hear_what_a_retry_lacks(fleet):
    await fleet.start()
    fleet.on("Start it", Failure(Cause.UNREACHABLE))
    failure = await fleet.answer_to("web", REQUEST)
    await fleet.stop()
    fleet.press(failure, "Retry")
    assert "was not kept" in fleet.posted[-1].text
    assert fleet.queued("web")[0].text.endswith(MASK_NOTE)


def test_send_as_typed_means_as_typed(fleet):
    question = fleet.say("web", f"/stauts {PASTED}")
    assert "Zk29" not in fleet.dump()
    fleet.press(question, question.buttons[0][0].label)
    assert fleet.queued("web")[0].text == f"/stauts {PASTED}"


async def test_a_masked_option_is_answered_by_its_number(fleet):
    await fleet.start()
    fleet.on("Choose", QuestionAsked("1", "Which?", ("None", PASTED)))
    fleet.press(await fleet.answer_to("web", "Choose"), "POSTGRES_PASSWORD=[redacted]")
    assert await fleet.session("web").answers["1"] == "Option 2: POSTGRES_PASSWORD=[redacted]"
