from datetime import UTC, datetime

import pytest

from adapters.events import Cause, Failure

TAIPEI, BERLIN = "Asia/Taipei", "Europe/Berlin"


@pytest.mark.parametrize(
    ("settings", "hours", "shown"),
    [
        ({"scheduler": {"default_timezone": TAIPEI}}, 2, "10:00"),
        ({"scheduler": {"default_timezone": TAIPEI}}, 50, "01-03 10:00"),
        (
            {"scheduler": {"default_timezone": TAIPEI}, "cost_guard": {"timezone": BERLIN}},
            2,
            "03:00",
        ),
    ],
)
async def test_a_reset_is_given_in_the_persons_zone_and_in_no_other(fleet, settings, hours, shown):
    await fleet.start(**settings)
    resets_at = datetime.fromtimestamp(fleet.now + hours * 3600, UTC)
    fleet.on("go", Failure(Cause.USAGE_LIMIT, "Limit hit · resets 2am (UTC)", resets_at=resets_at))
    notice = await fleet.answer_to("web", "go")
    assert f"It resets at {shown}.\n" in notice.text
    assert notice.details == ""
    assert fleet.press(notice, f"Continue at {shown}") == f"Will continue at {shown}."


def test_with_no_zone_in_fleet_yaml_it_is_the_systems_and_not_the_schedulers_default(fleet):
    fleet.configure(scheduler={"max_schedules": 5})
    assert fleet.app.text.dated(0) == f"{datetime.fromtimestamp(0):%Y-%m-%d %H:%M}"


async def test_histories_follow_the_zone_in_the_chat_and_on_the_command_line(fleet):
    await fleet.start()
    fleet.say("web", "/memory add Use tabs.")
    fleet.configure(scheduler={"default_timezone": "Pacific/Kiritimati"})
    (rule,) = fleet.request("memory.list")["rules"]
    rules = fleet.app.knowledge.rules
    (added,) = rules.store.history(rules.find(rule["id"]))
    when = f"{datetime.fromtimestamp(added.at + 14 * 3600, UTC):%Y-%m-%d %H:%M}"
    assert when in fleet.say("web", f"/memory show {rule['id']}").text
    assert when in fleet.request("memory.show", id=rule["id"])


def test_a_schedule_names_its_zone_only_when_that_is_not_the_persons(fleet):
    fleet.configure(scheduler={"default_timezone": TAIPEI})
    assert TAIPEI not in fleet.say("web", "/schedules add @daily Go").text
    assert fleet.say("web", f"/schedules add tz={BERLIN} @daily Go").text.count(BERLIN) == 1
