from adapters.events import Cause, Failure


async def test_a_lasting_failure_is_unhealthy_until_a_turn_completes(fleet):
    await fleet.start()
    fleet.on("first", Failure(Cause.NOT_LOGGED_IN))
    for text, healthy in (("first", False), ("second", True)):
        fleet.say("web", text)
        await fleet.idle()
        assert fleet.request("health")["instances"]["web"]["healthy"] is healthy
