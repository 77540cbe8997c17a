"""Whoever asked hears back, once."""

import pytest

from adapters.events import Cause, Failure
from agend.fleet.inbox import Stage
from agend.fleet.retries import MASK_NOTE
from tests.support.memory_backend import Gate, UseTool
from tests.support.memory_fleet import SECRET

AGENTS = {"lead": {}, "api": {}, "web": {}}


@pytest.fixture(autouse=True)
async def started(fleet):
    await fleet.start(AGENTS)


def delegate(target, task):
    return UseTool("delegate_task", target_instance=target, task=task)


def ask_api(fleet, *steps, task="Migrate"):
    fleet.on("build it", delegate("api", task), "Asked.")
    fleet.on(task, *steps)
    fleet.say("lead", "build it")


async def heard(fleet):
    """What came back from api."""
    await fleet.until(lambda: fleet.prompts("esult from agent api"))
    await fleet.idle()
    return [prompt.text for prompt in fleet.prompts("esult from agent api")]


async def test_a_reported_result_is_not_followed_by_the_last_message(fleet):
    ask_api(fleet, UseTool("report_result", summary="Migrated"), "I have reported.")
    [result] = await heard(fleet)
    assert "> Migrated" in result


async def test_a_task_and_its_unreported_result_arrive_whole(fleet):
    code = 'RESET_PASSWORD = "auth/resetPassword"'
    ask_api(fleet, f"Added {code} with {SECRET}", task=f"Add {code}")
    [result] = await heard(fleet)
    assert f"Added {code} with [redacted]" in result
    assert MASK_NOTE in result
    assert "auth/reset" not in repr(fleet.posted)
    assert SECRET not in fleet.dump()


async def test_a_result_waits_for_a_retry_and_for_work_that_was_passed_on(fleet):
    fleet.app.outcomes.retry_if("test", lambda _: "Trying again.")
    ask_api(fleet, Failure(Cause.OTHER))
    fleet.on("Migrate", delegate("web", "Draw"), "I have asked web.")
    fleet.on("Result from agent web", "Migrated and drawn.")
    [result] = await heard(fleet)
    assert "> Migrated and drawn." in result


async def test_a_failure_is_told_once_and_the_result_follows_when_the_person_retries(fleet):
    ask_api(fleet, Failure(Cause.OTHER))
    fleet.on("Migrate", Failure(Cause.OTHER))
    fleet.on("Migrate", "Migrated.")
    for _ in range(2):
        [failure] = await heard(fleet)
        assert "Its turn failed" in failure
        fleet.press([one for one in fleet.shown("api") if one.buttons][-1], "Retry")
    assert "> Migrated." in (await heard(fleet))[1]


@pytest.mark.parametrize("note", ["The person cancelled its turn", "A restart cut its turn off"])
async def test_the_sender_is_told_of_a_turn_that_was_stopped(fleet, note):
    ask_api(fleet, gate := Gate())
    await gate.reached.wait()
    await fleet.expect("lead", "Asked.")
    if "restart" in note:
        await fleet.restart()
    else:
        fleet.say("api", "/cancel")
    [word] = await heard(fleet)
    assert note in word


async def test_a_removed_agents_delegations_are_given_up_and_the_rest_is_held(fleet):
    fleet.say("api", "/pause")
    await fleet.call("web", "send_to_instance", instance_name="api", message="For later")
    ask_api(fleet)
    await fleet.expect("lead", "Asked.")
    fleet.configure({"lead": {}, "web": {}})
    [word] = await heard(fleet)
    assert "It was removed from the fleet" in word

    fleet.configure(AGENTS)
    inbox = fleet.agent("api").inbox
    assert inbox.count() == 1
    assert "For later" in inbox.at(Stage.HELD)[0].text


async def test_only_the_answer_after_the_last_result_buzzes(fleet):
    fleet.on("build it", delegate("api", "Serve"), delegate("web", "Draw"), "Asked both.")
    fleet.on("Result from", "One is back.")
    fleet.on("Result from", delegate("api", "Log"), "One more thing.")
    fleet.on("Result from", "All built.")
    fleet.say("lead", "build it")
    await fleet.expect("lead", "All built.")
    assert [post.text for post in fleet.posted if post.buzz] == ["Asked both.", "All built."]
