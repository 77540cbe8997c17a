"""Moments too brief for a real CLI to hit on request, played to the core as events."""

import asyncio
import json
import sqlite3
from types import SimpleNamespace

import pytest

from adapters.events import Outcome, Spent, SubagentFinished, TurnEnded, TurnStarted
from adapters.session import Query, QueryReply
from agend.config.models import HangDetector
from agend.features.lifecycle import hangs
from agend.features.lifecycle import subagents
from agend.features import answers, progress
from agend.fleet import agent as agent_module
from agend.fleet import fleet as fleet_module
from agend.fleet import store
from agend.fleet.bus import BackgroundSpent
from agend.fleet.inbox import Origin, Stage, Work
from agend.fleet.turn import Turn
from memory.journal import EntryKind
from tests.support.still_fleet import StillFleet

PATIENCE = 20  # seconds
SECRET = "sk-ant-api03-" + "aB3x" * 12


class Disk:
    """While `refuses` is set, statements that begin with it fail as on a full disk."""

    def __init__(self, db):
        self.refuses, self.refusals = None, 0
        self._execute, db.execute = db.execute, self.execute

    def fill(self):
        self.refuses = ("INSERT", "UPDATE", "DELETE")

    def execute(self, sql, *values):
        if self.refuses and sql.startswith(self.refuses):
            self.refusals += 1
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorname = "SQLITE_FULL"
            raise error
        return self._execute(sql, *values)


def install(fleet, clock):
    for feature in (progress, hangs, subagents, answers):
        feature.install(fleet)


@pytest.fixture
async def still(db, monkeypatch):
    monkeypatch.setattr(store, "RETRY_SECONDS", 0.001)
    monkeypatch.setattr(agent_module, "RETRY_SECONDS", 0.001)
    still = StillFleet(db, install, "2030-01-01T00:00Z")
    still.views = []
    still.show = still.views.append
    yield still
    await still.fleet.tasks.close()


@pytest.fixture
def disk(db):
    return Disk(db)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.001)


async def begin(agent, text="hello"):
    work = agent.submit(Work(Origin.PERSON, text, words=text))
    return await store.persist(agent.fleet.db, lambda: agent.driver.begin(work))


async def wait_out(disk, still, work, meanwhile=lambda: None):
    disk.fill()
    task = still.fleet.tasks.spawn(work)
    await until(lambda: disk.refusals > 1 or task.done())
    meanwhile()
    disk.refuses = None
    return await task


async def test_a_scrub_that_finds_the_disk_full_does_not_begin_the_turn_again(still, disk):
    disk.refuses = "PRAGMA wal_checkpoint"
    turn = await asyncio.wait_for(begin(still.agent("web"), f"use {SECRET}"), PATIENCE)
    assert disk.refusals == 1
    assert still.agent("web").turn is turn
    assert still.fleet.journal.count("web", EntryKind.USER) == 1


async def test_the_clis_own_turn_does_not_displace_one_begun_while_the_disk_was_full(still, disk):
    web = still.agent("web")
    work = web.submit(Work(Origin.PERSON, "hello"))

    def take_from_the_queue():
        disk.refuses = None
        web.driver.begin(work).sent = True

    await wait_out(disk, still, web.driver.hear(TurnStarted()), take_from_the_queue)
    for answer in ("Its own.", "The person's."):
        await web.driver.hear(TurnEnded(Outcome.COMPLETED, answer))
    assert [message.text for message in still.posted] == ["Its own.", "The person's."]
    assert web.inbox.count() == 0


async def test_the_clis_own_answer_outlives_the_cancelled_turn_that_it_joined(still):
    web = still.agent("web")
    turn = await begin(web)
    await web.driver.hear(TurnStarted())
    await web.driver.cancel(turn)
    await web.driver.hear(TurnEnded(Outcome.COMPLETED, "The survey is done."))
    assert still.posted[-1].text == "The survey is done."


async def test_a_cli_that_dies_while_its_prompt_waits_for_the_disk_fails_the_turn(still, disk):
    web = still.agent("web")

    async def send(prompt):
        """Nobody listens to a session that has ended."""

    async def wake():
        web.link.session = SimpleNamespace(id="1", transcript=None, send=send)
        return web.link.session

    web.link.wake = wake
    driving = asyncio.wait_for(web.driver.drive(await begin(web)), PATIENCE)
    await wait_out(disk, still, driving, lambda: setattr(web.link, "session", None))
    assert "crashed" in still.posted[-1].text


async def test_a_job_that_meets_a_full_disk_runs_when_there_is_room(still, disk):
    async def job(agent, work):
        agent.store.set("done", True)

    web = still.agent("web")
    still.fleet.tables.jobs["job"] = job
    web.submit(Work(Origin.UPKEEP, job="job"))
    still.fleet.tasks.spawn(web.run())
    await wait_out(disk, still, until(lambda: not web.inbox.count(Stage.QUEUED)))
    assert web.store.get("done")
    assert still.posted == []


async def test_a_full_disk_does_not_throw_away_a_reviewers_reply(still, disk):
    async def ask(query):
        return QueryReply("Worth keeping.", Spent(1, 1))

    async def get(settings):
        return SimpleNamespace(ask=ask)

    fleet = still.fleet
    fleet.backends.get = get
    fleet.bus.subscribe(BackgroundSpent, lambda spent: fleet.store.set("spent", 1))
    asking = fleet.backends.ask(still.agent("web"), Query("", ""), "review")
    assert (await wait_out(disk, still, asking)).text == "Worth keeping."


async def test_recovery_waits_for_a_full_disk(still, disk, tmp_path):
    message = {"content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {}}]}
    record = {"type": "assistant", "sessionId": "s", "parentUuid": None, "message": message}
    (tmp_path / "transcript").write_text(json.dumps(record) + "\n")
    web = still.agent("web")
    web.conversations.update(transcript=str(tmp_path / "transcript"))
    await wait_out(disk, still, web.outside.recover(Turn(Work(Origin.PERSON))))
    assert still.fleet.journal.count("web", EntryKind.TOOL_CALL) == 1


async def test_progress_and_the_hang_alert_come_after_a_full_disk(still, disk, monkeypatch):
    monkeypatch.setattr(progress, "FIRST_SHOWN_SECONDS", 0.001)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.001)
    monkeypatch.setattr(hangs, "CHECK_SECONDS", 0.001)
    monkeypatch.setattr(fleet_module, "RESTART_PAUSE_SECONDS", 3600)
    web, impatient = still.agent("web"), HangDetector(timeout_minutes=1e-6)
    web.configured = web.configured.model_copy(update={"hang_detector": impatient})
    await still.fleet.start()
    web.driver.begin(Work(Origin.PERSON, "hello"))
    disk.fill()
    await until(lambda: disk.refusals > 20)
    disk.refuses = None
    await until(lambda: still.posted and any(view.buttons for view in still.views))
    assert "stuck" in still.posted[0].text


async def test_a_late_result_that_a_kill_caught_is_posted_once_after_the_restart(still):
    await still.agent("web").driver.hear(SubagentFinished("scout", "Three files."))
    assert still.posted == []
    still.restart()
    still.restart()
    assert [message.text for message in still.posted] == [
        "👥 Sub-agent finished: scout\n\nThree files."
    ]
