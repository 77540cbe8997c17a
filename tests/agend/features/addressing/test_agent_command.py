import pytest

from agend.messaging.address import GENERAL
from tests.support.memory_fleet import labels


@pytest.fixture
def owner(fleet):
    agents = {"web": {}, "api": {"display_name": "Shop API"}} | {f"z{n:02}": {} for n in range(11)}
    fleet.configure(agents, {"channel": {"chat_id": 1}})
    return fleet.app.people.find("", "1")


async def test_a_name_or_a_button_chooses_and_the_choice_is_kept(fleet, owner):
    said = fleet.say("web", "/agent web", by=owner)
    assert (said.text, said.address.thread) == ("💬 You are talking to web.", GENERAL.thread)
    await fleet.restart()
    menu = fleet.say("api", "/agent", by=owner)
    assert labels(menu)[:2] == ["Shop API", "✓ web"]
    fleet.press(menu, labels(menu)[-1], by=owner)
    assert "z10" in fleet.press(fleet.posted[-1], "z10", by=owner)
    assert (fleet.posted[-1].key, labels(fleet.posted[-1])[0]) == (menu.key, "✓ z10")
    assert fleet.app.addressees.of(owner).name == "z10"


async def test_an_unknown_name_changes_nothing_and_a_group_is_pointed_to_topics(fleet, owner):
    assert "no agent named wbe" in fleet.say("web", "/agent wbe", by=owner).text
    assert fleet.app.addressees.of(owner).name == "api"
    assert "topic" in fleet.say("web", "/agent api").text
