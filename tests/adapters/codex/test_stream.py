"""Orders of notifications that the real Codex produces only by chance."""

import pytest

from adapters.codex.stream import CodexStream
from adapters.events import ToolFinished, ToolStarted
from adapters.tools.classify import Classifier

COMMAND = {"threadId": "t", "item": {"type": "commandExecution", "id": "c", "command": "make"}}


@pytest.fixture
def stream():
    return CodexStream(Classifier(), "t")


def run_between_turns(stream):
    methods = ("item/started", "item/completed")
    return [event for method in methods for event in stream.read(method, COMMAND, in_turn=False)]


def test_a_command_that_starts_just_after_its_turn_is_reported(stream):
    stream.end_turn(completed=True)

    started, finished = run_between_turns(stream)

    assert isinstance(started, ToolStarted)
    assert started.detail == "make"
    assert finished == ToolFinished("c", ok=True, output="")


def test_a_command_of_a_turn_that_was_stopped_is_not_reported(stream):
    stream.end_turn(completed=False)

    assert run_between_turns(stream) == []


def test_a_command_that_was_killed_before_it_was_reported_stays_unreported(stream):
    stream.end_turn(completed=True)
    stream.abandon_work()

    assert run_between_turns(stream) == []
