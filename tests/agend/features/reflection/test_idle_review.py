from adapters.events import Category, ToolStarted
from tests.support.memory_backend import Gate


def age_journal(fleet, minutes):
    fleet.db.execute("UPDATE journal SET at = at - ?", minutes * 60)


def reviewed(fleet, agent):
    return fleet.request("reflection.overview", agent=agent).count("nothing to keep")


async def test_what_is_left_is_reviewed_once_across_restarts_while_the_cli_sleeps(fleet):
    minutes = {"web": 30, "api": 90, "docs": "off"}
    await fleet.start(
        {name: {"reflection": {"review_after_idle": m}} for name, m in minutes.items()}
    )
    fleet.on("Hello web", ToolStarted("1", "Bash", Category.COMMAND, detail="make"), "Done")
    for name in minutes:
        await fleet.answer_to(name, f"Hello {name}")
    await fleet.stop()
    age_journal(fleet, 60)
    await fleet.start()
    await fleet.until(lambda: reviewed(fleet, "web") == 2)
    await fleet.stop()
    age_journal(fleet, 60)
    await fleet.start()
    await fleet.until(lambda: reviewed(fleet, "api"))
    assert ["Hello web" in query.text for query in fleet.script.queries] == [True, True, False]
    assert not any(agent.cli for agent in fleet.app.agents.values())
    assert [message.text for message in fleet.posted] == ["Done", "OK", "OK"]


async def test_a_quiet_turn_is_not_idle_and_the_quiet_after_it_is(fleet):
    await fleet.start(reflection={"review_after_idle": 0.001})
    fleet.on("Think long", gate := Gate(), "Thought")
    fleet.say("web", "Think long")
    await gate.reached.wait()
    await fleet.answer_to("api", "Hello")
    await fleet.until(lambda: reviewed(fleet, "api"))
    assert not reviewed(fleet, "web")
    gate.open()
    await fleet.until(lambda: reviewed(fleet, "web"))
    assert "Thought" in fleet.script.queries[-1].text
