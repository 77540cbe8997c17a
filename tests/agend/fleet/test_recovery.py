import pytest

from adapters.events import Cause, Failure
from agend.fleet.work import CONTINUE_PROMPT
from agend.messaging.people import Role
from tests.support.memory_backend import Gate, Run


async def cut_off(fleet, *agents):
    await fleet.start()
    for agent in agents:
        fleet.on(f"work for {agent}", gate := Gate())
        fleet.say(agent, f"work for {agent}")
        await gate.reached.wait()
    await fleet.restart()


async def test_a_turn_that_a_restart_cut_off_runs_again_only_on_continue(fleet):
    await cut_off(fleet, "web")
    notice = await fleet.expect("web", "interrupted this turn")
    await fleet.idle()
    assert len(fleet.prompts()) == 1
    fleet.press(notice, "Continue")
    await fleet.expect("web", "OK")
    assert fleet.prompts()[-1].text == CONTINUE_PROMPT + "work for web"


async def test_a_retry_after_a_crash_allows_for_a_command_that_was_never_reported(fleet):
    await fleet.start()
    fleet.on("deploy", Run("make deploy", unseen=True), gate := Gate())
    fleet.say("web", "deploy")
    await gate.reached.wait()
    fleet.session("web").crash()
    fleet.press(await fleet.expect("web", "crashed"), "Retry")
    await fleet.expect("web", "OK")
    assert fleet.prompts()[-1].text == CONTINUE_PROMPT + "deploy"


async def test_so_does_a_turn_whose_cli_was_stopped_to_tighten_its_permissions(fleet):
    fleet.script.can_restrict = False
    await fleet.start(permissions="full")
    fleet.on("deploy", Run("make deploy", unseen=True), gate := Gate())
    fleet.say("web", "deploy")
    await gate.reached.wait()
    fleet.configure(permissions="workspace")
    await fleet.expect("web", "OK")
    assert fleet.prompts()[-1].text == CONTINUE_PROMPT + "deploy"


@pytest.mark.parametrize("fails_at", ["the start", "the provider"])
async def test_a_request_that_never_reached_the_model_is_retried_as_it_was(fleet, fails_at):
    await fleet.start()
    if fails_at == "the start":
        fleet.script.open_failures.append(Failure(Cause.CRASHED))
    else:
        fleet.on("deploy", Failure(Cause.UNREACHABLE))
    fleet.press(await fleet.answer_to("web", "deploy"), "Retry")
    await fleet.expect("web", "OK")
    assert fleet.prompts()[-1].text == "deploy"


async def test_several_share_one_message_in_which_each_button_acts_alone(fleet):
    await cut_off(fleet, "web", "api")
    notice = await fleet.expect("general", "interrupted 2 turns")
    for agent in ("web", "api"):
        fleet.press(notice, f"Continue {agent}")
        await fleet.expect(agent, "OK")


async def test_a_slow_start_keeps_the_conversation_until_the_person_gives_it_up(fleet):
    await fleet.start()
    fleet.say("web", "hello")
    await fleet.idle()
    first = fleet.session("web").id
    await fleet.restart()
    fleet.script.open_failures.append(Failure(Cause.TIMED_OUT))
    failure = await fleet.answer_to("web", "carry on")
    assert fleet.agent("web").conversation.session_id == first
    fleet.press(failure, failure.buttons[1][0].label)
    await fleet.until(lambda: fleet.prompts("carry on"))
    assert fleet.session("web").id != first


async def test_input_that_is_refused_twice_in_a_row_ends_the_conversation(fleet):
    await fleet.start()
    for text in ("first", "second"):
        assert not any("fresh" in message.text for message in fleet.posted)
        fleet.on(text, Failure(Cause.REJECTED_INPUT))
        fleet.say("web", text)
        await fleet.idle()
    await fleet.expect("web", "A fresh conversation")
    assert fleet.agent("web").conversation.session_id is None


async def test_only_a_listed_person_gives_up_a_conversation_that_will_not_start(fleet):
    await fleet.start()
    await fleet.answer_to("web", "hello")
    await fleet.restart()
    fleet.script.open_failures.append(Failure(Cause.TIMED_OUT))
    failure = await fleet.answer_to("web", "carry on")
    assert "allowed_users" in fleet.press(failure, fleet.app.text("failure.new"), by=Role.GUEST)
