import json

import pytest

from agend.features.cooperation import tasks
from agend.services import task_board
from tests.support.memory_fleet import SECRET


@pytest.fixture(autouse=True)
def three_agents(fleet):
    fleet.configure({"lead": {}, "api": {}, "web": {}})


async def task(fleet, agent, action, **arguments):
    reply = await fleet.call(agent, "task", action=action, **arguments)
    assert reply.ok, reply.text
    return json.loads(reply.text)


async def test_a_task_is_claimed_by_one_agent_once_its_dependencies_are_done(fleet):
    await task(fleet, "lead", "create", title="Schema")
    await task(fleet, "lead", "create", title="Page", depends_on=[1], priority="high")
    assert "waits for task 1" in await fleet.refusal("web", "task", action="claim", id=2)
    await task(fleet, "api", "claim", id="#1")
    for taking in ({"action": "claim"}, {"action": "update", "status": "claimed"}):
        assert "belongs to api" in await fleet.refusal("web", "task", id=1, **taking)
    await task(fleet, "api", "done", id=1, result="Migrated")
    await task(fleet, "web", "claim", id=2)

    assert (
        fleet.say("web", "/tasks").text
        == "🔧 In progress\n#2 ❗ Page · web\n\n✅ Done\n#1 Schema · api"
    )
    [done] = (await task(fleet, "lead", "list", filter_status="done"))["tasks"]
    assert done["result"] == "Migrated"
    assert "assignee" not in await task(fleet, "web", "update", id=2, status="open")


async def test_the_summaries_get_an_agents_own_tasks(fleet):
    await task(fleet, "lead", "create", title=f"Rotate\n{SECRET}", assignee="api")
    for_summary = fleet.app.task_board.for_summary
    assert for_summary(fleet.app.agents["api"]) == "- [ ] #1 Rotate [redacted] · api (open)"
    assert for_summary(fleet.app.agents["web"]) == ""


async def test_the_summaries_get_a_long_title_as_the_chat_shows_it(fleet):
    await task(fleet, "lead", "create", title="word " * 50, assignee="api")
    line = fleet.say("web", "/tasks").text.splitlines()[-1]
    assert line.endswith("… · api")
    assert fleet.app.task_board.for_summary(fleet.agent("api")) == f"- [ ] {line} (open)"


async def test_mistakes_are_named(fleet):
    assert fleet.say("web", "/tasks").text == "The task board is empty."
    assert "title" in await fleet.refusal("web", "task", action="create")
    await task(fleet, "web", "create", title="One")
    assert "no task 9" in await fleet.refusal("web", "task", action="done", id=9)
    assert "before it" in await fleet.refusal("web", "task", action="update", id=1, depends_on="1")
    assert "no task" in fleet.say("web", f"/tasks done {10**30}").text
    assert "Use /tasks" in fleet.say("web", "/tasks nonsense").text
    assert "Cancelled" in fleet.say("web", "/tasks cancel 1").text
    assert "cancelled" in await fleet.refusal("web", "task", action="claim", id=1)


async def test_the_board_is_bounded(fleet, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_UNFINISHED_TASKS", 2)
    monkeypatch.setattr(task_board, "FINISHED_TASKS_KEPT", 1)
    for title in ("One", "Two"):
        await task(fleet, "web", "create", title=title)
    assert "holds 2 tasks" in await fleet.refusal("web", "task", action="create", title="Three")
    for task_id in (1, 2):
        await task(fleet, "web", "done", id=task_id)
    assert fleet.say("web", "/tasks").text == "✅ Done\n#2 Two"


async def test_a_task_is_whole_for_agents_and_masked_for_people(fleet):
    code = 'RESET_PASSWORD = "auth/resetPassword"'
    made = await task(fleet, "web", "create", title=code, description=f"Use {SECRET}")
    assert "[redacted]" in made["warning"]
    assert SECRET not in fleet.dump()
    assert (await task(fleet, "api", "list", id=1))["title"] == code
    assert 'RESET_PASSWORD = "[redacted]"' in fleet.say("web", "/tasks").text
