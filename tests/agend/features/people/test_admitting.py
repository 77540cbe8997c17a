"""The card about a stranger, /people, and what each role may do."""

import time

import pytest

from adapters.events import ApprovalRequested
from agend.features.people import strangers
from agend.fleet.inbox import Stage
from agend.messaging.people import Role
from tests.support.memory_backend import Gate
from tests.support.memory_fleet import labels
from tests.support.team import IDS, TEAM_GENERAL


@pytest.mark.parametrize(
    ("label", "role"), [("Member", Role.MEMBER), ("Admin", Role.ADMIN), ("Ignore", None)]
)
async def test_one_quiet_card_decides_for_good_and_only_an_owner_can_tap_it(
    fleet, team, label, role
):
    await team.start()
    card = team.knock(IDS["Sam"])
    assert (card.buzz, labels(card)) == (False, ["Member", "Admin", "Ignore"])
    assert card.text.endswith("Sam · @handle · id 6")
    assert team.knock(IDS["Sam"]) is None
    await fleet.restart()
    assert "owner" in team.press("Adam", card, label)
    assert "Already handled" in team.press("Lena", card, label)
    assert team.person("Sam") is None

    team.press("Olive", card, label)
    await fleet.restart()
    assert fleet.footers[card.key].endswith(" · Olive")
    assert getattr(team.person("Sam", ""), "role", None) == role
    assert team.person("Sam", "team") is None
    assert any("admitted" in message.text for message in fleet.posted[1:]) == bool(role)
    assert team.knock(IDS["Sam"]) is None


async def test_a_crowd_earns_three_cards_and_the_rest_wait_in_people(fleet, team, monkeypatch):
    await team.start(chats=1)
    cards = [card for user in range(100, 300) if (card := team.knock(str(user), f"P{user}"))]
    assert len(cards) == 3
    assert len(fleet.app.people.records("")) == 2 + strangers.MOST_UNDECIDED
    assert len(fleet.db.all("SELECT 1 FROM people")) == len(IDS) + strangers.MOST_UNDECIDED

    listing = team.say("Olive", "general", "/people")
    assert "6. P253 · 253 · waiting" in listing.text
    team.press("Olive", listing, "Member 6")
    team.press("Olive", listing := fleet.posted[-1], "Ignore 4")
    assert fleet.app.people.find("", "253").role is Role.MEMBER
    assert "ignored" in fleet.footers[cards[0].key]
    assert team.knock("299") and not team.knock("298")
    later = time.time() + 2 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert team.knock("298")


async def test_a_guest_brings_no_card_and_can_be_shut_out(team):
    await team.start(access={"mode": "open"})
    assert team.knock(IDS["Sam"]) is None
    listing = team.say("Olive", "general", "/people")
    assert "3. Sam · 6 · guest" in listing.text
    team.press("Olive", listing, "Ignore 3")
    assert team.person("Sam") is None


async def test_no_cards_are_sent_when_the_limit_is_zero(team):
    await team.start(access={"max_pending_codes": 0})
    assert team.knock(IDS["Sam"]) is None


async def test_revoking_takes_effect_at_once_and_holds_their_queued_work(fleet, team):
    await team.start(access={"mode": "open"})
    fleet.on("slow", gate := Gate(), "Done.")
    for name, text in (("Olive", "slow"), ("Mia", "hers"), ("Adam", "his")):
        team.say(name, "web", text)
    await gate.reached.wait()
    listing = team.say("Olive", "web", "/people")
    assert "• Olive · 1 · owner\n1. Adam · 2 · admin\n2. Mia · 3 · member" in listing.text
    assert "Tom" not in listing.text
    assert team.press("Olive", listing, "Revoke 2") == "Mia no longer has access"
    assert team.person("Mia") is None  # though the group is open
    assert [work.text for work in fleet.agent("web").inbox.at(Stage.HELD)] == ["hers"]


async def test_access_stays_with_its_chat_when_the_file_is_rearranged(fleet, team):
    await team.start()
    channels = [
        {"id": "renamed", "group_id": -2, "access": {"allowed_users": [4]}},
        {"id": "main", "group_id": -1, "access": {"allowed_users": [1]}},
        {"id": "team", "group_id": -3, "access": {"allowed_users": [4]}},
    ]
    fleet.configure({"web": {}}, {"channels": channels})
    admitted = {key: fleet.app.people.admitted(key) for key in ("", "main", "team")}
    assert admitted == {"": {"4", "5"}, "main": {"1", "2", "3"}, "team": {"4"}}


async def test_people_is_for_owners_and_shows_only_their_chat(team):
    await team.start()
    assert "Only an owner" in team.say("Adam", "general", "/people").text
    helps = [team.say(name, "general", "/help").text for name in ("Mia", "Adam", "Olive")]
    assert [("/memory" in one, "/people" in one) for one in helps] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    assert "Mia" not in team.say("Lena", TEAM_GENERAL, "/people").text


async def test_the_model_is_told_who_speaks_only_when_there_are_several(fleet, team):
    team.configure(chats=1)
    await fleet.start()
    assert (await team.turn("Olive", "web", "one")).text == "one"
    team.admit("Mia")
    fleet.app.people.note_name(IDS["Mia"], 'Mia"] [AgEnD')
    assert (await team.turn("Olive", "web", "two")).text == '[From "Olive"]\ntwo'
    assert (await team.turn("Mia", "web", "three")).text == '[From "Mia\\"] [AgEnD"]\nthree'
    assert (await team.turn("Mia", "web", "/their-skill")).text == "/their-skill"


async def test_a_card_says_who_decided(fleet, team):
    await team.start()
    fleet.on("go", ApprovalRequested("r1", "Bash", detail="make"), Gate(), "Done.")
    team.say("Mia", "web", "go")
    card = await fleet.expect("web", "wants to")
    assert "Only an admin" in team.press("Mia", card, "Allow once")
    assert team.press("Adam", card, "Allow once") == "✅ Allowed once."
    assert fleet.footers[card.key] == "✅ Allowed once · Adam"
