"""Pausing, reloading and attaching, where no CLI is needed."""

import os
from types import SimpleNamespace

import pytest

from agend.errors import UserError
from agend.features.lifecycle.attaching import attach
from agend.fleet.agent import State
from tests.support.still_fleet import with_every_feature


@pytest.fixture
async def still(tmp_path):
    with with_every_feature(tmp_path) as still:
        await still.fleet.start()
        yield still
        await still.fleet.stop()


async def attach_to_web(still):
    await attach(still.fleet, {"agent": "web", "pid": os.getpid()}, SimpleNamespace())


async def test_an_agent_that_is_removed_and_put_back_is_still_paused(still):
    still.say("web", "/pause")
    whole = still.fleet.config
    still.fleet.apply(whole.model_copy(update={"instances": {"api": whole.instances["api"]}}))
    await still.until(lambda: "web" not in still.fleet.agents)
    still.fleet.apply(whole)
    assert still.agent("web").state is State.PAUSED


async def test_a_conversation_from_another_directory_is_not_attached(still):
    still.agent("web").conversations.update(session_id="1", backend="claude-code", directory="/old")
    with pytest.raises(UserError, match="no conversation yet"):
        await attach_to_web(still)


async def test_attaching_does_not_end_background_work(still, monkeypatch):
    web = still.agent("web")
    here = str(web.settings.working_directory)
    web.conversations.update(session_id="1", backend="claude-code", directory=here)
    monkeypatch.setattr(type(web.link), "has_background_work", True)
    with pytest.raises(UserError, match="in the background"):
        await attach_to_web(still)
    assert web.holds == {}


async def test_the_menu_begins_with_what_is_used_most(still):
    names = [name for name, _ in still.fleet.router.menu()]
    assert (names[:4], names[-1]) == (["status", "steer", "cancel", "new"], "help")
