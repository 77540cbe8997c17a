import pytest

from agend.fleet.agent import State
from tests.support.memory_backend import Gate

AGENTS = {"web": {}, "api": {"display_name": "Shop API"}, "docs": {}}


@pytest.fixture
async def busy(fleet):
    """web and api are in a turn."""
    await fleet.start(AGENTS)
    for name in ("web", "api"):
        fleet.on("work", gate := Gate())
        fleet.say(name, "work")
        await gate.reached.wait()
    return fleet


def cancelled(fleet):
    return [name for name, one in fleet.app.agents.items() if one.running and one.running.cancelled]


@pytest.mark.parametrize(
    ("where", "command", "stopped", "reply"),
    [
        ("web", "/cancel api", ["api"], "⏹ Cancelled: api"),
        ("web", "/cancel @api", ["api"], "⏹ Cancelled: api"),
        ("general", "/stop shop api", ["api"], "⏹ Cancelled: api"),
        ("general", "/cancel Web, docs", ["web"], "⏹ Cancelled: web\nNothing is running: docs"),
        ("docs", "/cancel All", ["api", "web"], "⏹ Cancelled: api, web"),
        ("general", "/cancel 全部", ["api", "web"], "⏹ Cancelled: api, web"),
        ("general", "/cancel", [], "Which agent? Send /cancel NAME, or /cancel all."),
        ("web", "/stop!", ["web"], None),
    ],
)
async def test_cancel_stops_those_named_and_says_which(busy, where, command, stopped, reply):
    said = busy.say(where, command)
    assert (cancelled(busy), said and said.text) == (stopped, reply)


@pytest.mark.parametrize("command", ["cancel web", "stop", "pause web", "wake", "restart"])
async def test_an_unknown_name_is_refused_and_nothing_is_done(busy, command):
    assert busy.say("web", f"/{command} wbe").text.startswith("There is no agent named wbe.")
    assert not cancelled(busy)
    assert not busy.agent("web").holds


async def test_all_pause_and_resume_without_starting_every_cli(busy):
    assert busy.say("general", "/pause all").text.startswith(
        "⏸ Paused: docs\n⏸ Pausing after this turn: api, web\n"
    )
    assert busy.say("general", "/wake api").text == "api · 🟢 Awake."
    assert busy.say("general", "/wake all").text == "🟢 Resumed: docs, web"
    assert busy.agent("docs").state is State.SLEEPING
    assert busy.say("general", "/wake all").text == "No agent is paused."


@pytest.mark.parametrize("command", ["wake", "restart"])
async def test_an_agent_started_from_elsewhere_reports_there(fleet, command):
    await fleet.start()
    assert (await fleet.answer_to("web", f"/{command} api")).text.startswith("api · ")
    assert (fleet.agent("web").state, fleet.agent("api").state) == (State.SLEEPING, State.IDLE)


async def test_an_agent_that_is_named_all_is_meant_by_its_name(fleet):
    await fleet.start({"all": {}, "web": {}})
    fleet.say("general", "/pause all")
    assert [one.state for one in fleet.app.agents.values()] == [State.PAUSED, State.SLEEPING]


@pytest.mark.parametrize("command", ["cancel", "pause"])
async def test_a_bare_command_in_general_says_how_to_reach_the_others(busy, command):
    busy.configure(AGENTS | {"lead": {"general_topic": True}})
    assert f"for lead only. For the others, send /{command} NAME" in (
        busy.say("general", f"/{command}").text
    )
    assert not cancelled(busy)


@pytest.mark.parametrize("command", ["status", "permissions"])
async def test_a_name_is_found_as_a_phone_types_it(busy, command):
    assert "web · " in busy.say("general", f"/{command} Web").text
