import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from adapters.events import SubagentFinished, TurnStarted
from agend.errors import UserError
from agend.features.lifecycle import subagents
from agend.features.lifecycle.sleeping import due_for_sleep
from agend.fleet.agent import State
from agend.fleet.work import Origin, Work
from tests.support.memory_backend import Gate


async def wake_both(fleet, **defaults):
    await fleet.start(**defaults)
    for name in ("web", "api"):
        fleet.say(name, "hello")
        await fleet.idle()


async def attach_to_web(fleet):
    await fleet.app.server.streams["attach"]({"agent": "web", "pid": os.getpid()}, None)


async def test_a_pause_holds_other_work_until_the_person_writes(fleet):
    await fleet.start()
    fleet.say("web", "/pause")
    fleet.agent("web").submit(Work(Origin.SCHEDULE, "nightly"))
    await fleet.restart()
    await fleet.idle()
    assert fleet.prompts() == []
    fleet.say("web", "hello")
    await fleet.idle()
    assert [prompt.text for prompt in fleet.prompts()] == ["nightly", "hello"]


async def test_an_agent_that_is_removed_and_put_back_is_still_paused(fleet):
    await fleet.start()
    fleet.say("web", "/pause")
    fleet.configure({"api": {}})
    await fleet.until(lambda: "web" not in fleet.app.agents)
    fleet.configure()
    assert fleet.agent("web").state is State.PAUSED


async def test_a_cli_that_keeps_crashing_stays_stopped_until_restart(fleet):
    await wake_both(fleet, restart_policy={"max_retries": 1})
    for _ in range(2):
        fleet.session("web").crash()
        await fleet.until(lambda: len(fleet.script.sessions) == 3)
    notice = await fleet.expect("web", "keeps crashing")
    assert [issue.agent for issue in fleet.app.health.issues()] == ["web"]
    fleet.press(notice, "Restart")
    await fleet.expect("web", "Restarted")
    assert fleet.app.health.issues() == []


async def test_the_longest_idle_sleeps_first_unless_it_has_background_work(fleet):
    await wake_both(fleet)
    agents = [fleet.agent("web"), fleet.agent("api")]
    assert due_for_sleep(agents, warm_cap=1, now=0) == agents[:1]
    fleet.session("web").has_background_work = True
    assert due_for_sleep(agents, warm_cap=1, now=0) == agents[1:]


async def test_a_late_result_that_a_kill_caught_is_posted_once_after_the_restart(fleet):
    await fleet.app.driver.tracker.hear(fleet.agent("web"), SubagentFinished("scout", "3 files."))
    assert fleet.posted == []
    await fleet.restart()
    await fleet.restart()
    assert [message.text for message in fleet.posted] == [
        "👥 Sub-agent finished: scout\n\n3 files."
    ]


async def test_a_late_result_is_posted_unless_its_cli_begins_a_turn_to_tell_it(fleet, monkeypatch):
    grace = Gate()
    monkeypatch.setattr(subagents, "asyncio", SimpleNamespace(sleep=grace))
    await wake_both(fleet)
    fleet.session("web").emit(SubagentFinished("scout", "3 files."))
    fleet.session("web").emit(TurnStarted())
    await fleet.until(lambda: fleet.agent("web").running)
    await grace.reached.wait()
    grace.open()

    fleet.session("api").emit(SubagentFinished("scout", "4 files."))
    await fleet.expect("api", "4 files.")
    assert not any("3 files." in message.text for message in fleet.posted)


async def test_a_conversation_from_another_directory_is_not_attached(fleet):
    await wake_both(fleet)
    web = fleet.agent("web")
    web.conversation = replace(web.conversation, directory="/old")
    with pytest.raises(UserError, match="no conversation yet"):
        await attach_to_web(fleet)


async def test_attaching_does_not_end_background_work(fleet):
    await wake_both(fleet)
    fleet.session("web").has_background_work = True
    with pytest.raises(UserError, match="in the background"):
        await attach_to_web(fleet)
    assert fleet.agent("web").state is State.WORKING
