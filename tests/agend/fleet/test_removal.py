"""An agent that leaves fleet.yaml, and a directory that leaves the disk."""

import pytest

from tests.support.memory_backend import Gate


async def test_a_removed_agents_queue_runs_only_if_the_person_says_so_when_it_is_back(fleet):
    await fleet.start()
    fleet.on("work", gate := Gate(), "Done.")
    fleet.say("web", "work")
    fleet.say("web", "drop the table")
    await gate.reached.wait()
    fleet.configure({"api": {}})
    gate.open()
    await fleet.expect("general", "web was removed with work waiting (1)")
    await fleet.expect("web", "Done.")

    fleet.configure()
    held = await fleet.expect("web", "drop the table")
    await fleet.idle()
    assert fleet.prompts("drop the table") == []
    fleet.press(held, "Run")
    await fleet.until(lambda: fleet.prompts("drop the table"))


async def test_so_does_the_queue_of_one_removed_while_the_fleet_was_down(fleet):
    fleet.say("web", "drop the table")
    await fleet.start({"api": {}})
    await fleet.restart()
    await fleet.stop()
    await fleet.start(permissions="ask")
    await fleet.restart()
    await fleet.idle()
    assert fleet.prompts() == []
    assert [len(fleet.shown(where)) for where in ("general", "web")] == [1, 1]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_renamed_directory_is_not_replaced_by_an_empty_one(fleet, restart):
    await fleet.start()
    fleet.say("web", "hello")
    await fleet.idle()
    directory = fleet.directory("web")
    moved = directory.rename(directory.with_name("moved"))
    if restart:
        await fleet.restart()
    fleet.say("web", "carry on")
    failure = await fleet.expect("web", f"{directory} is gone")
    assert not directory.exists()
    assert [issue.agent for issue in fleet.app.health.issues()] == ["web"]

    moved.rename(directory)
    fleet.press(failure, "Retry")
    await fleet.until(lambda: fleet.prompts("carry on"))


async def test_a_directory_that_never_existed_is_made_with_a_word(fleet):
    await fleet.start({"web": {"working_directory": str(fleet.root / "typo")}})
    fleet.say("web", "hello")
    await fleet.expect("web", "OK")
    assert "new, empty folder" in fleet.posted[0].text


async def test_a_default_workspace_that_is_gone_is_made_anew_with_a_word(fleet):
    workspace = fleet.home.workspace("web")
    await fleet.start({"web": {"working_directory": str(workspace)}})
    assert (await fleet.answer_to("web", "hello")).text == "OK"
    await fleet.stop()
    workspace.rename(fleet.root / "moved")
    await fleet.start()
    assert "new, empty folder" in (await fleet.answer_to("web", "carry on")).text


@pytest.mark.parametrize("command", ["/restart", "/wake"])
async def test_no_cli_is_started_for_an_agent_that_has_left(fleet, command):
    await fleet.start()
    fleet.on("work", gate := Gate())
    fleet.say("web", "work")
    await gate.reached.wait()
    web = fleet.agent("web")
    fleet.configure({"api": {}})
    fleet.say("web", command)
    gate.open()
    await fleet.until(lambda: "web" not in fleet.app.agents)
    async with web.between_turns():
        assert [session.closed for session in fleet.script.sessions] == [True]
    fleet.configure()
    assert (await fleet.answer_to("web", "hello")).text == "OK"
