"""Running a schedule now, and runs that notify."""

import pytest

from adapters.events import Cause, Failure
from agend.features.schedules.reports import has_news


def listed(fleet):
    return fleet.request("schedule.list", target=None)


async def come_due(fleet, *steps):
    """What the chat shows of one run of a `notify` schedule."""
    changes = {"target": "web", "message": "check the site", "at": "+1h", "notify": True}
    fleet.request("schedule.add", changes=changes)
    fleet.on("check the site", *steps)
    fleet.now += 3600
    await fleet.start()
    await fleet.until(fleet.prompts)
    await fleet.idle()
    return fleet.shown("web")


async def test_running_now_shows_the_answer_and_leaves_the_schedule_as_it_was(fleet):
    fleet.say("web", "/schedules add silent daily 9am back up")
    fleet.say("web", "/schedules pause 1")
    assert "Sent to web" in fleet.press(fleet.say("general", "/schedules"), "Run #1")
    assert "already running" in fleet.say("web", "/schedules run 1").text
    fleet.on("back up", "Backed up.")
    await fleet.start()
    assert (await fleet.expect("web", "Backed up.")).buzz
    (prompt,) = fleet.prompts("back up")
    assert "will not be shown" not in prompt.text
    (after,) = listed(fleet)
    assert (after["enabled"], after["silent"], bool(after["last_run"])) == (False, True, True)


def test_running_now_keeps_a_next_time_but_uses_up_a_single_run(fleet):
    for time in ("daily 9am", "9pm"):
        fleet.say("web", f"/schedules add {time} go")
    due = listed(fleet)[0]["next_run"]
    fleet.request("schedule.run", id="1")
    assert "will not run again" in fleet.say("web", "/schedules run #2").text
    assert [one["next_run"] for one in listed(fleet)] == [due]
    assert len(fleet.queued("web")) == 2


async def test_running_now_says_when_the_agent_is_paused_or_gone(fleet):
    await fleet.start()
    for agent in ("web", "api"):
        fleet.say(agent, "/schedules add daily 9am go")
    fleet.say("web", "/pause")
    assert "not taking work" in fleet.say("web", "/schedules run 1").text
    fleet.configure({"web": {}})
    assert "no agent named api" in fleet.say("web", "/schedules run 2").text


async def test_news_buzzes(fleet):
    (answer,) = await come_due(fleet, "The site is down.")
    assert (answer.text, answer.buzz) == ("The site is down.", True)
    assert "⏰ #1" in answer.preface


async def test_no_news_costs_no_write(fleet):
    assert await come_due(fleet, "All is well.\n\n**NOTHING_TO_REPORT**") == []
    assert "NOTHING_TO_REPORT" in fleet.prompts()[0].text
    assert fleet.channel.views == []


async def test_a_failed_check_is_news(fleet):
    (failure,) = await come_due(fleet, Failure(Cause.NOT_LOGGED_IN))
    assert failure.buzz


async def test_someone_who_asks_is_told_quietly_that_there_is_no_news(fleet):
    await fleet.start()
    fleet.on("check", "NOTHING_TO_REPORT")
    fleet.say("web", "/schedules add notify hourly check")
    fleet.say("web", "/schedules run 1")
    assert not (await fleet.expect("web", "Nothing to report.")).buzz
    assert not any("NOTHING" in message.text for message in fleet.posted)


def test_notify_and_silent_replace_each_other(fleet):
    fleet.say("web", "/schedules add silent hourly check")
    changed = fleet.request("schedule.update", id="1", changes={"notify": True})
    assert (changed["silent"], changed["notify"]) == (False, True)


@pytest.mark.parametrize(
    ("answer", "news"),
    [
        ("", False),
        ("`NOTHING_TO_REPORT`", False),
        ("```\nNOTHING_TO_REPORT\n```", False),
        ("NOTHING\\_TO\\_REPORT.", False),
        ("Nothing to report.", False),
        ("All 42 pass. NOTHING_TO_REPORT", False),
        ("一切正常。NOTHING_TO_REPORT", False),
        ("NOTHING_TO_REPORT — all 42 pass.", False),
        ("All good, **NOTHING_TO_REPORT**", False),
        ("The site is down. For the API, NOTHING_TO_REPORT", True),
        ("The backup failed and the disk is full, NOTHING_TO_REPORT", True),
        ("Two tests fail.", True),
        ("❌", True),
        ("Nothing to report on the API, but the site is down.", True),
        ("The site is down. API: NOTHING_TO_REPORT", True),
        ("NOTHING_TO_REPORT\n\nWait: the disk is full.", True),
        ("I cannot answer NOTHING_TO_REPORT: the site is down.", True),
    ],
)
def test_only_a_clear_verdict_keeps_a_run_quiet(answer, news):
    assert has_news(answer) is news
