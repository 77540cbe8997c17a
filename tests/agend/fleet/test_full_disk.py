"""Moments too brief for a real CLI to hit on request, most of them made by a full disk."""

import json
import sqlite3
from dataclasses import replace

import pytest

from adapters.events import Category, Outcome, ToolFinished, ToolStarted, TurnEnded, TurnStarted
from adapters.session import Query
from agend.features.lifecycle import hangs
from agend.features.progress import messages as progress
from agend.fleet import jobs
from agend.fleet.events import AgentsChanged, TurnBegan, TurnFinished
from agend.fleet.turn import Turn
from agend.fleet.work import Job, Origin, Work
from agend.services.background_model import BackgroundSpent
from agend.stored import Key
from memory import db
from memory.journal import EntryKind

SECRET = "sk-ant-api03-" + "aB3x" * 12
WRITES = ("INSERT", "UPDATE", "DELETE")
DONE = Key[bool]("done", False)
BASH = {"type": "tool_use", "id": "1", "name": "Bash", "input": {}}


class Chore(Job, kind="chore"):
    pass


class Disk:
    """While `refuses` is set, statements that begin with it fail as on a full disk."""

    def __init__(self, db):
        self.refuses, self.refusals = None, 0
        self._execute, db.execute = db.execute, self.execute

    def fill(self):
        self.refuses = WRITES

    def execute(self, sql, *values):
        if self.refuses and sql.startswith(self.refuses):
            self.refusals += 1
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorname = "SQLITE_FULL"
            raise error
        return self._execute(sql, *values)


@pytest.fixture
def disk(fleet, monkeypatch):
    for module in (db, jobs):
        monkeypatch.setattr(module, "RETRY_SECONDS", 0.001)
    return Disk(fleet.db)


@pytest.fixture
def tracker(fleet):
    return fleet.app.driver.tracker


def begin(fleet, text="hello"):
    web = fleet.agent("web")
    with fleet.db.transaction():
        return fleet.app.driver.tracker.begin(web, web.submit(Work(Origin.PERSON, text, text)))


async def wait_out(disk, fleet, work, meanwhile=lambda: None, refusing=WRITES):
    disk.refuses = refusing
    task = fleet.app.background.tasks.spawn(work)
    await fleet.until(lambda: disk.refusals > 1 or task.done())
    disk.refuses = None
    meanwhile()
    return await task


async def test_a_scrub_that_finds_the_disk_full_does_not_undo_the_turns_beginning(fleet, disk):
    disk.refuses = "PRAGMA wal_checkpoint"
    running = begin(fleet, f"use {SECRET}")
    assert disk.refusals == 1
    assert fleet.agent("web").running is running
    assert fleet.app.journal.count("web", EntryKind.USER) == 1


async def test_the_clis_own_turn_does_not_displace_one_begun_while_the_disk_was_full(
    fleet, disk, tracker
):
    def take_from_the_queue():
        begin(fleet).sent = True

    web = fleet.agent("web")
    await wait_out(disk, fleet, tracker.hear(web, TurnStarted()), take_from_the_queue)
    for answer in ("Its own.", "The person's."):
        await tracker.hear(web, TurnEnded(Outcome.COMPLETED, answer))
    assert [message.text for message in fleet.posted] == ["Its own.", "The person's."]
    assert web.inbox.count() == 0


async def test_the_clis_own_answer_outlives_the_cancelled_turn_that_it_joined(fleet, tracker):
    web, running = fleet.agent("web"), begin(fleet)
    await tracker.hear(web, TurnStarted())
    await tracker.finish(web, running, TurnEnded(Outcome.CANCELLED))
    await tracker.hear(web, TurnEnded(Outcome.COMPLETED, "The survey is done."))
    assert fleet.posted[-1].text == "The survey is done."


async def test_a_cli_that_dies_while_its_prompt_waits_for_the_disk_fails_the_turn(fleet, disk):
    web = fleet.agent("web")
    await fleet.app.sessions.wake(web)
    driving = fleet.app.driver.drive(web, begin(fleet))
    await wait_out(disk, fleet, driving, fleet.session("web").crash)
    assert "crashed" in fleet.posted[-1].text


async def test_a_job_that_meets_a_full_disk_runs_when_there_is_room(fleet, disk):
    async def chore(agent, *_):
        agent.store.set(DONE, True)

    web = fleet.agent("web")
    fleet.app.jobs.add(Chore, chore)
    web.submit(Chore().as_work())
    fleet.app.background.tasks.spawn(fleet.app.worker.run(web))
    await wait_out(disk, fleet, fleet.idle())
    assert web.store.get(DONE)
    assert fleet.posted == []


async def test_a_full_disk_does_not_throw_away_a_reviewers_reply(fleet, disk):
    fleet.app.bus.subscribe(BackgroundSpent, lambda spent: spent.agent.store.set(DONE, True))
    asking = fleet.app.model.ask(fleet.agent("web"), Query("", ""), "review")
    assert "no_action" in (await wait_out(disk, fleet, asking)).text
    assert len(fleet.script.queries) == 1


async def test_recovery_waits_for_a_full_disk(fleet, disk, tmp_path):
    web = transcribe(fleet, tmp_path / "transcript", BASH)
    await wait_out(disk, fleet, fleet.app.transcripts.recover(web, Turn(Work(Origin.PERSON))))
    assert fleet.app.journal.count("web", EntryKind.TOOL_CALL) == 1


async def test_progress_and_the_hang_alert_come_after_a_full_disk(fleet, disk, monkeypatch):
    monkeypatch.setattr(progress, "FIRST_SHOWN_SECONDS", 0.001)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.001)
    monkeypatch.setattr(hangs, "CHECK_SECONDS", 0.001)
    await fleet.start(hang_detector={"timeout_minutes": 1e-6})
    begin(fleet)
    disk.fill()
    await fleet.until(lambda: disk.refusals > 20)
    disk.refuses = None
    await fleet.expect("web", "stuck")
    await fleet.until(lambda: any(view.buttons for view in fleet.channel.views))


async def test_health_names_a_full_disk_for_as_long_as_a_write_waits(fleet, disk):
    disk.fill()
    write = fleet.db.persist(lambda: fleet.agent("web").store.set(DONE, True))
    task = fleet.app.background.tasks.spawn(write)
    (issue,) = await fleet.until(fleet.app.health.issues)
    assert "disk is full" in issue.reason
    disk.refuses = None
    await task
    assert fleet.app.health.issues() == []


def say_twice(fleet, disk, text):
    """As a channel does when the first try cannot be stored."""
    disk.refuses = "COMMIT"
    with pytest.raises(sqlite3.OperationalError):
        fleet.say("web", text)
    disk.refuses = None
    return fleet.say("web", text)


async def test_a_pause_that_a_message_lifted_at_the_second_try_stays_lifted(fleet, disk):
    await fleet.start()
    fleet.say("web", "/pause")
    assert say_twice(fleet, disk, "hello") is None
    fleet.configure()
    assert fleet.agent("web").holds == {}


async def test_a_steer_that_is_stored_at_the_second_try_is_still_a_steer(fleet, disk):
    fleet.say("web", "/steer")
    assert "your steer" in say_twice(fleet, disk, "use pnpm").text


async def test_stricter_permissions_apply_even_if_the_reload_cannot_be_stored(fleet, disk):
    await fleet.start(permissions="full")
    await fleet.answer_to("web", "hello")
    fleet.home.config.write_text(fleet.home.config.read_text().replace(": full", ": ask"))
    disk.refuses = "COMMIT"
    with pytest.raises(sqlite3.OperationalError):
        fleet.request("reload")
    disk.refuses = None
    await fleet.until(lambda: fleet.session("web").access.level == "ask")


def transcribe(fleet, path, *contents):
    records = [
        {"type": "assistant", "sessionId": "s", "parentUuid": None, "message": {"content": [one]}}
        for one in contents
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    web = fleet.agent("web")
    web.conversation = replace(web.conversation, transcript=str(path))
    return web


async def test_a_turn_in_the_transcript_begins_and_ends_once_on_a_full_disk(fleet, disk, tmp_path):
    seen = []
    for kind in (TurnBegan, TurnFinished):
        fleet.app.bus.subscribe(kind, lambda e: fleet.db.after_commit(lambda: seen.append(type(e))))
    web = transcribe(fleet, tmp_path / "transcript", BASH)
    for step in (fleet.app.transcripts.catch_up, fleet.app.transcripts.finish):
        disk.refuses, disk.refusals = "COMMIT", 0
        task = fleet.app.background.tasks.spawn(step(web))
        await fleet.until(lambda: disk.refusals)
        disk.refuses = None
        await task
    assert seen == [TurnBegan, TurnFinished]


async def test_a_refused_fleet_yaml_is_reported_though_the_first_commit_failed(fleet, disk):
    fleet.home.config.write_text("instances: [")
    consider = fleet.db.persist(lambda: fleet.app.reloader._consider(settled=True))
    await wait_out(disk, fleet, consider, refusing="COMMIT")
    assert len(fleet.shown("general")) == 1
    assert len(fleet.app.health.issues()) == 1


async def test_a_saved_fleet_yaml_takes_whole_effect_though_the_first_commit_failed(fleet, disk):
    await fleet.start()
    fleet.app.bus.subscribe(AgentsChanged, lambda _: fleet.agent("web").store.set(DONE, True))
    with fleet.home.config.open("a") as file:
        file.write("channel: {group_id: -1001, access: {allowed_users: [1]}}\n")
    consider = fleet.db.persist(lambda: fleet.app.reloader._consider(settled=False))
    await wait_out(disk, fleet, consider, refusing="COMMIT")
    assert fleet.agent("web").store.get(DONE)
    assert [m.text for m in fleet.shown("general")] == [fleet.app.text("lifecycle.needs_restart")]


async def test_a_loop_that_is_seen_while_the_disk_is_full_still_gets_its_one_alert(
    fleet, disk, tracker
):
    fleet.configure(context={"enabled": True, "alert_on": ["repeated_tool_call"]})
    web = fleet.agent("web")
    for call in "abcd":
        await tracker.hear(web, ToolStarted(call, "Bash", Category.OTHER, "make", detail="make"))
        failed = tracker.hear(web, ToolFinished(call, False, "No rule to make target"))
        disk.refusals = 0
        await wait_out(disk, fleet, failed, refusing="COMMIT")
        assert len(fleet.posted) == (call >= "c")
    assert "repeated_tool_call" in fleet.posted[0].text
