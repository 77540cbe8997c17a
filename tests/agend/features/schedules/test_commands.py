import json

import pytest

from tests.support.memory_fleet import SECRET, moment


@pytest.fixture(autouse=True)
def morning(fleet):
    fleet.now = moment("2030-06-01T08:00+08:00")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("0 9 * * mon-fri a\n  b", {"message": "a\n  b", "next_run": "2030-06-03T09:00:00+08:00"}),
        ("０　９　＊　＊　＊　跑測試！", {"cron": "0 9 * * *", "message": "跑測試！"}),
        ("2030-07-01 09:00 go", {"at": "2030-07-01T09:00:00+08:00", "message": "go"}),
        ("+5m silent to=api", {"silent": False, "target": "web", "message": "silent to=api"}),
        ("9am go", {"at": "2030-06-01T09:00:00+08:00", "message": "go"}),
        ("每天 ０９：００，跑測試（全部）", {"cron": "0 9 * * *", "message": "跑測試（全部）"}),
        ("每週一早上9點整理報告", {"cron": "0 9 * * 1", "message": "整理報告"}),
        ("9點10分析日誌", {"at": "2030-06-01T09:10:00+08:00", "message": "分析日誌"}),
        ("18:30 Daily report", {"cron": None, "message": "Daily report"}),
        ("9am today's news", {"cron": None, "message": "today's news"}),
        ("9am monitor it", {"cron": None, "message": "monitor it"}),
        ("2030-07-01 09:00-05:00 go", {"at": "2030-07-01T22:00:00+08:00", "message": "go"}),
        (
            "notify tz=UTC weekdays 9 AM: Go",
            {"notify": True, "cron": "0 9 * * 1-5", "message": "Go"},
        ),
        (
            "Silent to=api tz=UTC label=“two words” @daily go",
            {"silent": True, "target": "api", "timezone": "UTC", "label": "two words"},
        ),
    ],
)
def test_add_reads_options_a_time_and_the_message_as_typed(fleet, typed, expected):
    assert "Scheduled" in fleet.say("web", f"/schedules add {typed}").text
    (added,) = fleet.request("schedule.list", target=None)
    assert expected.items() <= added.items()


@pytest.mark.parametrize("typed", ["add", "add 18:30", "add 0 9 * * *", "pause", "frobnicate 1"])
def test_an_incomplete_command_gets_examples(fleet, typed):
    assert "/schedules add 18:30" in fleet.say("web", f"/schedules {typed}").text
    assert fleet.request("schedule.list", target=None) == []


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("sometime soon run all the tests", "cannot tell when"),
        ("9 run the tests", "cannot tell when"),
        ("每天 跑測試", "cannot tell when"),
        ("every other day 9am go", "cannot tell when"),
        ("13pm go", "“13pm” is not a time"),
        ("daily 9am and 5pm go", "“daily 9am and 5pm” is not a time"),
        ("9am every other day go", "“9am every other” is not a time"),
        ("9am UTC go", "tz=UTC"),
        ("in 1h 30m go", "is not a time"),
        ("every 2h on weekdays go", "is not a time"),
        ("every 45 minutes go", "does not fit evenly"),
        ("today 7am go", "has passed"),
        ("silent notify 9am go", "either silent or notify"),
    ],
)
def test_a_time_is_understood_whole_or_refused(fleet, typed, said):
    assert said in fleet.say("web", f"/schedules add {typed}").text
    assert fleet.request("schedule.list", target=None) == []


@pytest.mark.parametrize(
    ("typed", "english", "chinese"),
    [
        ("0 9 * * *", "daily 09:00", "每天 09:00"),
        ("mon-fri 9:30pm", "weekdays 21:30", "平日 21:30"),
        ("每週一、四 9點", "every Mon, Thu 09:00", "每週一、四 09:00"),
        ("每月1號 9點", "monthly, day 1, 09:00", "每月 1 日 09:00"),
        ("every 15m", "every 15 minutes", "每 15 分鐘"),
        ("*/45 * * * *", "*/45 * * * *", "*/45 * * * *"),
    ],
)
def test_what_was_understood_is_said_back(fleet, typed, english, chinese):
    assert english in fleet.say("web", f"/schedules add {typed} go").text
    fleet.configure(locale="zh-TW")
    assert chinese in fleet.say("web", "/schedules").text


def test_a_refusal_is_in_the_fleets_language(fleet):
    fleet.configure(locale="zh-TW")
    assert "看不懂" in fleet.say("web", "/schedules add 25:00 x").text
    assert "沒有 #7" in fleet.say("web", "/schedules delete 7").text


def test_the_list_pages_and_its_buttons_redraw_it(fleet):
    for number in range(1, 7):
        fleet.say("web", f"/schedules add @daily job {number}")
    fleet.say("api", "/schedules add @daily elsewhere")
    assert "Schedules: 7" in fleet.say("general", "/schedules").text
    first = fleet.say("web", "/schedules")
    assert "Schedules: 6 · 1/2" in first.text

    def tap(label):
        fleet.press(fleet.posted[-1], label)
        assert fleet.posted[-1].key == first.key
        return fleet.posted[-1].text

    assert "job 6" in tap("Next ›")
    assert "⏸ paused" in tap("Pause #6")
    assert "next 2030-06-02 00:00" in tap("Resume #6")
    for label in ("Delete #6", "Keep #6", "Delete #6"):
        assert "job 6" in tap(label)
    assert tap("Yes, delete #6").startswith("⏰ Schedules: 5\n")

    fleet.request("schedule.delete", id="1")
    assert "job 1" not in tap("Pause #1")
    assert "no schedule #1" in fleet.posted[-1].footer


def test_a_person_cannot_schedule_a_secret(fleet):
    assert "holds a secret" in fleet.say("web", f"/schedules add +90m Use {SECRET}").text


async def test_a_schedule_is_whole_for_agents_and_masked_for_people(fleet):
    code = 'RESET_PASSWORD = "auth/resetPassword"'
    await fleet.call("web", "create_schedule", message=code, at="+90m")
    assert json.loads((await fleet.call("api", "list_schedules", id=1)).text)["message"] == code
    assert 'RESET_PASSWORD = "[redacted]"' in fleet.say("web", "/schedules").text


async def test_an_agent_is_told_that_a_known_secret_was_masked(fleet):
    reply = await fleet.call("web", "create_schedule", message=f"Use {SECRET}", at="+90m")
    assert "[redacted]" in json.loads(reply.text)["warning"]
    assert SECRET not in fleet.dump()


def test_an_option_after_the_time_is_pointed_out(fleet):
    assert "“notify”" in fleet.say("web", "/schedules add daily 9am notify Is it up?").footer


@pytest.mark.parametrize("hours", ["from 9 to 5", "between 9am and 5pm", "從9點到5點"])
def test_a_span_of_hours_does_not_pass_for_the_message(fleet, hours):
    assert "Scheduled" not in fleet.say("web", f"/schedules add every hour {hours} check").text
    assert fleet.request("schedule.list", target=None) == []
