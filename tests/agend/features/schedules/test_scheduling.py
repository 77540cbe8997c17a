import json
import sqlite3

import pytest

from adapters.events import Cause, Failure
from agend.errors import UserError
from agend.features.schedules.runner import ScheduleRunner
from agend.fleet.agent import MAX_QUEUE_DEPTH
from agend.fleet.inbox import Stage
from agend.fleet.work import Origin, Work
from agend.services.schedules.store import ScheduleStore
from tests.support.memory_backend import Gate, UseTool
from tests.support.memory_fleet import moment

HOUR = 3600
DAY = 24 * HOUR


@pytest.fixture(autouse=True)
def morning(fleet):
    fleet.now = moment("2030-06-01T08:00+08:00")


def add(fleet, **changes):
    usual = {"target": "web", "message": "check"} | ({} if "at" in changes else {"cron": "@hourly"})
    return fleet.request("schedule.add", changes=usual | changes)


def update(fleet, **changes):
    return fleet.request("schedule.update", id="1", changes=changes)


def listed(fleet):
    return fleet.request("schedule.list", target=None)


def wait(fleet, seconds):
    """Moves the clock, and does what the runner does when it wakes."""
    fleet.now += seconds
    app = fleet.app
    parts = ScheduleStore(app.db), app.chat, app.redact, app.config, app.agents, app.clock
    return ScheduleRunner(*parts).tick()


def runs(fleet):
    """How many are queued. They are then taken, as if they had run."""
    waiting = fleet.queued("web")
    for work in waiting:
        fleet.agent("web").inbox.remove(work)
    return len(waiting)


async def test_runs_missed_while_down_become_one(fleet):
    add(fleet, cron="0 9 * * *")
    add(fleet, at="+1h", target="api")
    fleet.now += 100 * HOUR
    for _ in range(2):
        await fleet.stop()
        wait(fleet, 0)

    assert len(fleet.queued("web")) == len(fleet.queued("api")) == 1
    assert "due 2030-06-01 09:00 Asia/Taipei" in fleet.queued("web")[0].text
    assert [one["next_run"] for one in listed(fleet)] == ["2030-06-06T09:00:00+08:00"]


def test_a_run_is_not_queued_unless_the_schedule_advances_with_it(fleet, monkeypatch):
    add(fleet)

    def full_disk(*_):
        raise sqlite3.OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(ScheduleStore, "save", full_disk)
        with pytest.raises(sqlite3.OperationalError):
            wait(fleet, HOUR)
    assert fleet.queued("web") == []
    wait(fleet, 0)
    assert len(fleet.queued("web")) == 1


@pytest.mark.parametrize(
    ("stage", "then"),
    [(Stage.QUEUED, Stage.QUEUED), (Stage.RUNNING, Stage.RUNNING), (Stage.HELD, Stage.QUEUED)],
)
def test_runs_do_not_pile_up_and_a_held_one_does_not_block_the_next(fleet, stage, then):
    add(fleet)
    wait(fleet, HOUR)
    inbox = fleet.agent("web").inbox
    inbox.move(fleet.queued("web"), stage)
    for _ in range(3):
        wait(fleet, HOUR)
    assert inbox.count() == inbox.count(then) == 1


def test_a_full_queue_delays_a_run_without_losing_it_or_spinning(fleet):
    add(fleet, at="+1m")
    filler = [fleet.agent("web").submit(Work(Origin.PERSON)) for _ in range(MAX_QUEUE_DEPTH)]
    assert wait(fleet, 60) == 60
    fleet.agent("web").inbox.remove(filler[0])
    wait(fleet, 60)
    assert fleet.queued("web")[-1].origin is Origin.SCHEDULE


def test_the_runner_sleeps_until_the_next_run(fleet):
    add(fleet, at="+75s")
    assert [wait(fleet, seconds) for seconds in (0, 60, 15)] == [60, 15, 60]


def test_a_waiting_run_follows_an_edit_and_a_pause_and_resuming_catches_nothing_up(fleet):
    add(fleet)
    wait(fleet, HOUR)
    update(fleet, message="other words", target="api")
    wait(fleet, 0)
    assert fleet.queued("web") == []
    assert fleet.queued("api")[0].text.endswith("other words")

    update(fleet, enabled=False)
    wait(fleet, 5 * HOUR)
    update(fleet, enabled=True)
    wait(fleet, 0)
    assert fleet.queued("api") == []
    wait(fleet, HOUR)
    assert len(fleet.queued("api")) == 1
    fleet.request("schedule.delete", id="#1")
    assert fleet.queued("api") == []


def test_a_new_zone_moves_a_cron_and_the_default_zone_is_fixed_at_creation(fleet):
    fleet.configure(scheduler={"default_timezone": "Europe/Berlin"})
    assert add(fleet, cron="0 9 * * *")["next_run"] == "2030-06-01T09:00:00+02:00"
    fleet.configure()
    assert update(fleet, label="x")["timezone"] == "Europe/Berlin"
    assert update(fleet, timezone="UTC")["next_run"] == "2030-06-01T09:00:00+00:00"


def test_a_schedule_for_a_removed_agent_is_paused_with_one_notice_and_can_be_moved(fleet):
    add(fleet)
    fleet.configure(instances={"api": {}})
    for _ in range(2):
        wait(fleet, HOUR)
    (notice,) = fleet.shown("general")
    assert "web is no longer in the fleet" in notice.text
    with pytest.raises(UserError, match="no agent named web"):
        update(fleet, enabled=True)
    update(fleet, target="api", enabled=True)
    wait(fleet, HOUR)
    assert len(fleet.queued("api")) == 1


async def test_a_message_is_no_command_holds_no_secret_and_names_the_agent_that_reworded_it(fleet):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    add(fleet)
    await fleet.call("web", "update_schedule", id=1, message=f"/clear {key}")
    wait(fleet, HOUR)
    (work,) = fleet.queued("web")
    assert (work.origin, work.words) == (Origin.SCHEDULE, "")
    assert work.text.startswith("[AgEnD] Scheduled message #1")
    assert "The agent web wrote it" in work.text
    assert key not in work.text


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cron": None}, "either"),
        ({"cron": "@daily", "at": "+1h"}, "either"),
        ({"message": " "}, "empty"),
        ({"message": "x" * 8001}, "8000"),
        ({"label": "\udcff"}, "UTF-8"),
        ({"target": "ghost"}, "api, web"),
        ({"timezone": "Mars/Base"}, "not a time zone"),
        ({"timezone": "Asia"}, "not a time zone"),
        ({"timezone": ""}, "not a time zone"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(fleet, changes, cause):
    with pytest.raises(UserError, match=cause):
        add(fleet, **changes)
    assert listed(fleet) == []


def test_max_schedules_is_enforced(fleet):
    fleet.configure(scheduler={"max_schedules": 1})
    add(fleet)
    with pytest.raises(UserError, match="max_schedules"):
        add(fleet)


async def test_the_running_fleet_sends_what_is_due_and_heads_the_answer_with_its_title(fleet):
    add(fleet, at="+1m", label="Nightly")
    await fleet.start()
    await fleet.idle()
    fleet.now += 60
    add(fleet, target="api")  # any change wakes the runner
    answer = await fleet.expect("web", "OK")
    assert (answer.preface.splitlines()[0], answer.buzz) == ("⏰ #1 Nightly", False)


async def test_a_silent_turn_speaks_only_when_it_fails_for_good_or_is_steered(fleet):
    retries, gate = iter(["Trying again."]), Gate()
    fleet.app.outcomes.retry_if("test", lambda _: next(retries, None))
    add(fleet, silent=True)
    await fleet.start()
    for ending in (Failure(Cause.OTHER), "Quietly done.", Failure(Cause.OTHER)):
        fleet.on("check", ending)
    wait(fleet, HOUR)
    await fleet.idle()
    assert (len(fleet.prompts("check")), fleet.posted) == (2, [])

    wait(fleet, HOUR)
    assert (await fleet.expect("web", "⚠️")).preface == "⏰ #1 check"

    fleet.on("check", gate, "Here it is.")
    wait(fleet, HOUR)
    await gate.reached.wait()
    fleet.say("web", "/steer show me")
    await fleet.until(lambda: fleet.session("web").offered)
    gate.open()
    await fleet.expect("web", "Here it is.")


async def test_an_agent_that_keeps_scheduling_itself_is_stopped_until_the_person_agrees(fleet):
    await fleet.start(max_hops=2)
    for _ in range(3):
        fleet.on("again", UseTool("create_schedule", at="+1m", message="again"))
    fleet.say("web", "again")
    for _ in range(4):
        await fleet.idle()
        wait(fleet, 60)
    await fleet.expect("web", "/schedules resume 3")
    await fleet.call("web", "update_schedule", id=3, enabled=True)
    assert [one["enabled"] for one in listed(fleet)] == [False]

    fleet.say("web", "/schedules resume 3")
    await fleet.until(lambda: fleet.prompts("Scheduled message #3"))


async def test_messages_and_schedules_spend_one_budget(fleet):
    await fleet.start(max_hops=3)
    for _ in range(2):
        fleet.on("ping", UseTool("send_to_instance", instance_name="api", message="pong"))
        fleet.on("pong", UseTool("create_schedule", at="+1m", target="web", message="ping"))
    fleet.say("web", "ping")
    for enabled in (True, False):
        await fleet.idle()
        assert [one["enabled"] for one in listed(fleet)] == [enabled]
        wait(fleet, 60)


async def test_an_agent_that_must_ask_schedules_nothing_for_one_that_need_not(fleet):
    fleet.configure(instances={"web": {"permissions": "ask"}, "api": {}})
    job = {"at": "+1h", "message": "deploy"}
    assert "permissions" in await fleet.refusal("web", "create_schedule", target="api", **job)
    assert (await fleet.call("web", "create_schedule", **job)).ok
    assert "permissions" in await fleet.refusal("web", "update_schedule", id=1, target="api")
    update(fleet, target="api")
    assert (await fleet.call("web", "update_schedule", id=1, enabled=False)).ok
    await fleet.refusal("web", "update_schedule", id=1, message="delete everything")


async def test_an_agent_changes_only_what_it_made_or_what_targets_it(fleet):
    add(fleet, message="long " * 100)
    made = await fleet.call("api", "create_schedule", at="+1h", message="hi", target="web")
    assert json.loads(made.text)["created_by"] == "api"

    for tool in ("update_schedule", "delete_schedule"):
        refused = await fleet.call("api", tool, id=1, target="api")
        assert not refused.ok
        assert "someone else" in refused.text
    assert (await fleet.call("api", "update_schedule", id=2, enabled=False)).ok
    listed = json.loads((await fleet.call("api", "list_schedules")).text)
    assert [one["enabled"] for one in listed["schedules"]] == [True, False]
    assert (await fleet.call("api", "list_schedules", id=1)).text.count("long") == 100
    assert (await fleet.call("web", "delete_schedule", id=1)).ok


@pytest.mark.parametrize(("hours_away", "left"), [(0, 1), (3, 0)])
async def test_runs_do_not_pile_up_for_an_agent_that_was_removed(fleet, hours_away, left):
    add(fleet)
    await fleet.start()
    fleet.say("web", "/pause")
    wait(fleet, HOUR)
    inbox = fleet.agent("web").inbox
    fleet.configure({"api": {}})
    await fleet.until(lambda: inbox.count(Stage.HELD))
    for _ in range(hours_away):
        wait(fleet, HOUR)
    fleet.configure()
    for _ in range(3):
        wait(fleet, HOUR)
    assert inbox.count() == inbox.count(Stage.QUEUED) == left


def test_deleting_a_schedule_takes_back_the_run_of_a_removed_agent(fleet):
    add(fleet)
    wait(fleet, HOUR)
    fleet.configure({"api": {}})
    fleet.request("schedule.delete", id="1")
    fleet.configure()
    assert fleet.agent("web").inbox.count() == 0


@pytest.mark.parametrize("step", [2 * HOUR, 10 * DAY, 400 * DAY])
@pytest.mark.parametrize(("cron", "period"), [("* * * * *", 60), ("@hourly", HOUR)])
def test_cron_goes_on_after_the_clock_was_set_forward_and_back(fleet, cron, period, step):
    add(fleet, cron=cron)
    wait(fleet, step)
    assert runs(fleet) == 1
    wait(fleet, -step)
    assert moment(listed(fleet)[0]["last_run"]) <= fleet.now
    for _ in range(3):
        assert runs(fleet) == 0
        wait(fleet, period)
        assert runs(fleet) == 1


def test_a_small_step_back_does_not_repeat_a_run(fleet):
    add(fleet, cron="0 9 * * *")
    wait(fleet, HOUR)
    assert runs(fleet) == 1
    for seconds in (-HOUR, HOUR, HOUR):
        wait(fleet, seconds)
    assert runs(fleet) == 0
    wait(fleet, 23 * HOUR)
    assert runs(fleet) == 1


@pytest.mark.parametrize(
    ("when", "due"),
    [
        ({"at": "+90m"}, "06-01T09:30"),
        ({"at": "18:30"}, "06-01T18:30"),
        ({"at": "2030-07-01 09:00"}, "07-01T09:00"),
        ({"cron": "0 9 * * *"}, "06-01T09:00"),
    ],
)
def test_a_schedule_made_while_the_clock_was_ahead_is_on_time(fleet, when, due):
    wait(fleet, 10 * DAY)
    add(fleet, **when)
    wait(fleet, -10 * DAY)
    wait(fleet, moment(f"2030-{due}+08:00") - fleet.now - 1)
    assert runs(fleet) == 0
    wait(fleet, 1)
    assert runs(fleet) == 1


@pytest.mark.parametrize("when", [{"at": "+90m"}, {"at": "18:30"}, {"cron": "0 9 * * *"}])
def test_a_clock_set_back_and_then_forward_runs_nothing_early(fleet, when):
    due = add(fleet, **when)["next_run"]
    for seconds in (-10 * DAY, 60, 10 * DAY):
        wait(fleet, seconds)
    assert (runs(fleet), listed(fleet)[0]["next_run"]) == (0, due)


def test_a_single_run_is_not_repeated_when_the_clock_comes_back(fleet):
    add(fleet, at="+1d")
    for seconds in (10 * DAY, -10 * DAY, DAY):
        wait(fleet, seconds)
    assert runs(fleet) == 1


def test_a_new_zone_does_not_move_a_single_run(fleet):
    due = moment(add(fleet, at="18:30")["next_run"])
    update(fleet, timezone="Asia/Tokyo")
    wait(fleet, 0)
    assert moment(listed(fleet)[0]["at"]) == due
