from adapters.events import Cause, Failure
from tests.support.memory_backend import Gate


async def test_general_shows_the_busy_agents_first(fleet):
    await fleet.start()
    fleet.on("work", gate := Gate())
    fleet.say("api", "work")
    await gate.reached.wait()
    _, busy, asleep = fleet.say("general", "/status").text.splitlines()
    assert busy.startswith("api · ⏳ Working")
    assert asleep == "💤 Sleeping: web"


async def test_a_lasting_failure_is_unhealthy_until_a_turn_completes(fleet):
    await fleet.start()
    fleet.on("first", Failure(Cause.NOT_LOGGED_IN))
    for text, healthy in (("first", False), ("second", True)):
        fleet.say("web", text)
        await fleet.idle()
        assert fleet.request("health")["instances"]["web"]["healthy"] is healthy
