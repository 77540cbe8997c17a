from tests.support.memory_backend import Gate


async def steer_a_turn(fleet, *steps):
    await fleet.start()
    fleet.on("work", gate := Gate(), *steps)
    fleet.say("web", "work")
    await gate.reached.wait()
    fleet.say("web", "/steer use pnpm")
    await fleet.until(lambda: fleet.session("web").offered)
    return gate


async def test_a_steer_that_gets_in_is_not_run_again(fleet):
    (await steer_a_turn(fleet, "Done.")).open()
    await fleet.idle()
    assert fleet.session("web").steers == ["use pnpm"]
    assert fleet.prompts("pnpm") == []


async def test_a_steer_that_comes_too_late_runs_next(fleet):
    (await steer_a_turn(fleet)).open()
    await fleet.idle()
    assert fleet.session("web").steers == []
    assert len(fleet.prompts("pnpm")) == 1
    await fleet.expect("web", "ended before your steer")


async def test_a_cancel_holds_a_steer_that_has_not_got_in(fleet):
    await steer_a_turn(fleet)
    fleet.say("web", "/cancel")
    fleet.press(await fleet.expect("web", "use pnpm"), "Discard")
    assert fleet.agent("web").inbox.count() == 0


async def test_so_does_a_restart(fleet):
    await steer_a_turn(fleet)
    await fleet.restart()
    assert "Held" in (await fleet.expect("web", "use pnpm")).text
