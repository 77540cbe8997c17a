from agend.channels.telegram.followers import Followers
from agend.fleet.events import TurnBegan
from agend.messaging.people import Admission
from agend.stored import Store
from tests.support.memory_backend import Gate, UseTool


async def test_work_is_followed_by_whoever_asked_for_it_through_every_agent(fleet):
    await fleet.start({"web": {}, "api": {}}, {"channel": {"chat_id": 1}})
    people, seen = fleet.app.people, []
    followers = Followers(Store(fleet.db), people)
    fleet.app.bus.subscribe(TurnBegan, followers.begin_turn)
    fleet.app.bus.subscribe(
        TurnBegan, lambda b: seen.append((b.agent.name, set(followers.of(b.agent.address.thread))))
    )
    for user in "23":
        people.decide("", user, Admission.MEMBER)
    fleet.on("ask", UseTool("delegate_task", target_instance="api", task="Count."), "Asked.")
    fleet.on("Count.", gate := Gate(), "Nine.")
    fleet.say("web", "ask", by=people.find("", "2"))
    await gate.reached.wait()
    fleet.say("web", "hello", by=people.find("", "3"))
    await fleet.expect("web", "OK")
    gate.open()
    await fleet.idle()
    await fleet.turn("api", "the owner's")
    assert seen == [("web", {"2"}), ("api", {"2"}), ("web", {"3"}), ("web", {"2"}), ("api", set())]
