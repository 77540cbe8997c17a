"""What an agent acts on is whole, or its sender is told."""

import json

import pytest

from adapters.events import Cause, Failure, Outcome, QuestionAsked, TurnEnded
from agend.fleet.originals import MASK_NOTE
from tests.support.still_fleet import SECRET, with_every_feature

CODE = 'RESET_PASSWORD = "auth/resetPassword"'
PASTED = "POSTGRES_PASSWORD=Zk29fjs81Lq"
FAILED = TurnEnded(Outcome.FAILED, failure=Failure(Cause.UNREACHABLE))


@pytest.fixture
def still(tmp_path):
    agents = {"web": {}, "api": {}, "careful": {"permissions": "ask"}}
    with with_every_feature(tmp_path, instances=agents, tool_set="full") as still:
        yield still


async def take_turn(still, name, *events):
    still.begin(name).sent = True
    for event in events:
        await still.agent(name).driver.hear(event)


def stored(still):
    return "\n".join(still.db._connection.iterdump())


async def test_retry_sends_the_request_whole_though_it_was_not_stored(still):
    still.say("web", f"Start it with {PASTED}")
    for _ in range(2):
        await take_turn(still, "web", FAILED)
        assert "Zk29" not in stored(still)
        still.press(still.posted[-1], "Retry")
        assert [work.text for work in still.queued("web")] == [f"Start it with {PASTED}"]


async def test_after_a_restart_both_sides_hear_what_a_retry_lacks(still):
    still.say("web", f"Start it with {PASTED}")
    await take_turn(still, "web", FAILED)
    still.restart()
    still.press(still.posted[-1], "Retry")
    assert "was not kept" in still.posted[-1].text
    assert still.queued("web")[0].text.endswith(MASK_NOTE)


def test_send_as_typed_means_as_typed(still):
    question = still.say("web", f"/stauts {PASTED}")
    assert "Zk29" not in stored(still)
    still.press(question, question.buttons[0][0].label)
    assert still.queued("web")[0].text == f"/stauts {PASTED}"


async def test_a_task_and_its_unreported_result_arrive_whole(still):
    reply = await still.call("web", "delegate_task", target_instance="api", task=f"Add {CODE}")
    assert "warning" not in json.loads(reply.text)
    assert CODE in still.queued("api")[0].text
    await take_turn(still, "api", TurnEnded(Outcome.COMPLETED, f"Added {CODE} with {SECRET}"))
    [result] = still.queued("web")
    assert f"Added {CODE} with [redacted]" in result.text
    assert MASK_NOTE in result.text
    assert "auth/reset" not in repr(still.posted)
    assert SECRET not in stored(still)


@pytest.mark.parametrize(
    ("tool", "field", "others"),
    [
        ("send_to_instance", "message", {"instance_name": "api"}),
        ("task", "description", {"action": "create", "title": "Log in"}),
        ("create_schedule", "message", {"at": "+90m"}),
    ],
)
async def test_a_sender_is_told_that_a_known_secret_was_masked(still, tool, field, others):
    reply = await still.call("web", tool, **{field: f"Use {SECRET}"}, **others)
    assert "[redacted]" in json.loads(reply.text)["warning"]
    assert SECRET not in stored(still)


async def test_tasks_and_schedules_are_whole_for_agents_and_masked_for_people(still):
    await still.call("web", "task", action="create", title=CODE)
    await still.call("web", "create_schedule", message=CODE, at="+90m")
    task = await still.call("api", "task", action="list", id=1)
    schedule = await still.call("api", "list_schedules", id=1)
    assert json.loads(task.text)["title"] == json.loads(schedule.text)["message"] == CODE
    for command in ("/tasks", "/schedules"):
        assert 'RESET_PASSWORD = "[redacted]"' in still.say("web", command).text


def test_a_person_cannot_schedule_a_secret(still):
    assert "holds a secret" in still.say("web", f"/schedules add +90m Use {SECRET}").text


async def test_a_held_message_shows_the_code_that_it_asks_for(still):
    message = 'Run DB_PASSWORD="hunter2$(date | tee stamp.txt)" true'
    await still.call("careful", "send_to_instance", instance_name="api", message=message)
    assert "[redacted]$(date | tee stamp.txt)" in still.posted[-1].details


async def test_a_masked_option_is_answered_by_its_number(still, monkeypatch):
    answers = []
    monkeypatch.setattr(
        "agend.fleet.approvals.Requests._answer", lambda _, key, reply: answers.append(reply)
    )
    still.say("web", "Choose")
    await take_turn(still, "web", QuestionAsked("1", "Which?", ("None", PASTED)))
    still.press(still.posted[-1], "POSTGRES_PASSWORD=[redacted]")
    assert answers == ["Option 2: POSTGRES_PASSWORD=[redacted]"]


async def test_reply_sends_a_test_file_and_tells_of_a_mask_in_its_text(still):
    test = still.agent("web").settings.working_directory / "test_login.py"
    test.write_text('assert not login(password="wrong")\n')
    reply = await still.call("web", "reply", text=PASTED, files=test.name)
    assert "[redacted]" in reply.text
    assert still.posted[-1].files[0].read_text() == test.read_text()
    test.write_text(PASTED)
    assert "hold a secret" in await still.refusal("web", "reply", files=test.name)
