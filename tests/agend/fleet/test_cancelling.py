import asyncio

from agend.fleet.agent import MAX_QUEUE_DEPTH, State
from agend.fleet.inbox import Stage
from agend.fleet.work import Job, Origin, Work
from tests.support.memory_backend import Gate


class Slow(Job, kind="slow"):
    pass


class Needed(Job, kind="needed", cancellable=False):
    pass


async def hold_a_turn(fleet):
    await fleet.start()
    fleet.on("work", gate := Gate(), "Done.")
    fleet.say("web", "work")
    await gate.reached.wait()
    return gate


async def test_a_cancel_holds_the_queue_until_the_person_says_run(fleet):
    await hold_a_turn(fleet)
    fleet.say("web", "then deploy")
    held = fleet.say("web", "/cancel")
    await fleet.expect("web", "Cancelled")
    await fleet.idle()
    assert fleet.prompts("then deploy") == []
    fleet.press(held, "Run")
    await fleet.expect("web", "OK")
    assert len(fleet.prompts("then deploy")) == 1


async def test_a_job_shows_as_work_and_a_cancel_ends_it_and_holds_the_queue(fleet):
    async def never_ends(*_):
        await asyncio.Future()

    fleet.app.jobs.add(Slow, never_ends)
    await fleet.start()
    fleet.agent("web").submit(Slow().as_work())
    fleet.say("web", "then deploy")
    await fleet.until(lambda: fleet.agent("web").state is State.WORKING)
    assert "Queued: 1" in fleet.say("web", "/status").text

    assert "then deploy" in fleet.say("web", "/cancel").text
    await fleet.expect("web", "Cancelled")
    await fleet.idle()
    assert fleet.prompts() == []
    assert fleet.agent("web").inbox.count() == fleet.agent("web").inbox.count(Stage.HELD) == 1


async def test_a_cancel_that_comes_before_the_work_has_begun_still_stops_it(fleet):
    fleet.app.jobs.add(Slow, None)
    await fleet.start()
    fleet.agent("web").submit(Slow().as_work())
    fleet.say("web", "then deploy")
    fleet.say("web", "/cancel")
    await fleet.idle()
    assert [message.text.split()[1] for message in fleet.posted] == ["Cancelled.", "Held,"]
    assert fleet.prompts() == []


async def test_a_job_that_must_finish_says_so_and_still_holds_the_queue(fleet):
    gate = Gate()

    async def needed(*_):
        await gate()

    fleet.app.jobs.add(Needed, needed)
    await fleet.start()
    fleet.agent("web").submit(Needed().as_work())
    assert "cannot be cancelled" in fleet.say("web", "/cancel").text  # before it begins
    await gate.reached.wait()
    assert "cannot be cancelled" in fleet.say("web", "/cancel").text

    fleet.say("web", "then deploy")
    assert "then deploy" in fleet.say("web", "/cancel").text
    gate.open()
    await fleet.idle()
    assert fleet.prompts() == []


async def test_with_no_work_a_cancel_says_so(fleet):
    assert fleet.say("web", "/cancel").text == "Nothing is running."


async def test_a_full_queue_still_takes_a_steer(fleet):
    gate = await hold_a_turn(fleet)
    for number in range(MAX_QUEUE_DEPTH - 1):
        fleet.say("web", f"message {number}")
    assert "Not accepted" in fleet.say("web", "one more").text
    assert fleet.say("web", "/steer use pnpm") is None
    await fleet.until(lambda: fleet.session("web").offered)
    gate.open()
    await fleet.expect("web", "Steer delivered")
    assert fleet.session("web").steers == ["use pnpm"]


async def test_work_that_is_held_again_is_offered_in_a_new_message(fleet):
    await fleet.start()
    fleet.on("work", gate := Gate())
    fleet.say("web", "work")
    first = fleet.say("web", "/cancel")
    fleet.press(first, "Run")
    await gate.reached.wait()
    fleet.say("web", "and then this")
    assert fleet.say("web", "/cancel").key != first.key


async def test_cancel_makes_room_in_the_queue_of_a_paused_agent(fleet):
    fleet.say("web", "/pause")
    for _ in range(MAX_QUEUE_DEPTH):
        fleet.agent("web").submit(Work(Origin.SCHEDULE, "check the site"))
    assert "/cancel" in fleet.say("web", "hello").text
    fleet.press(fleet.say("web", "/cancel"), "Discard")
    fleet.say("web", "hello")
    assert [work.text for work in fleet.queued("web")] == ["hello"]
