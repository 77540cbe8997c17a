import json

import pytest

from adapters.codex.transcript import CodexReader
from adapters.events import Compacted, Outcome, ToolFinished, ToolStarted, TurnEnded, UserMessage
from adapters.tools.classify import Classifier
from tests.support.clis import SAMPLES, needs_samples


def sample(name):
    lines = (SAMPLES / "codex" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def read(records, kind=object):
    reader = CodexReader(Classifier())
    return [event for record in records for event in reader.read(record) if isinstance(event, kind)]


@needs_samples
@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("basic", [True] * 4),
        ("code_mode", [True] * 4),
        ("failed_command", [False]),
        ("steer", [True]),
        ("interrupt", [False]),
    ],
)
def test_each_call_counts_once_wherever_reading_starts(name, results):
    records = sample(name)
    assert all(map(CodexReader.recognises, records))
    calls = read(records, ToolStarted)
    assert len(calls) == len(results)
    assert [event.ok for event in read(records, ToolFinished)] == results
    for start in range(len(records)):
        later = read(records[start:], ToolStarted)
        assert [call.call_id for call in later] == [
            call.call_id for call in calls[len(calls) - len(later) :]
        ]


@needs_samples
def test_only_what_the_person_said_is_a_user_message():
    assert read(sample("steer"), UserMessage) == [
        UserMessage("Build the project."),
        UserMessage("Skip the docs."),
    ]
    assert len(read(sample("compaction"), UserMessage)) == 2
    assert read(sample("compaction"), Compacted) == [Compacted()]
    assert read(sample("interrupt"), TurnEnded) == [
        TurnEnded(Outcome.CANCELLED),
        TurnEnded(Outcome.COMPLETED, "Stopped."),
    ]


def test_a_refused_direct_call_ends_with_its_output():
    call = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "ls"}'}
    output = {"type": "function_call_output", "output": "rejected by user"}
    records = [{"type": "response_item", "payload": p | {"call_id": "c"}} for p in (call, output)]
    started, finished = read(records)
    assert (started.detail, finished) == ("ls", ToolFinished("c", False, "rejected by user"))


@pytest.mark.parametrize(
    "payload",
    [
        None,
        {"type": "from_the_future"},
        {"type": "item_completed", "item": []},
        {"type": "item_completed", "item": {"type": "CommandExecution"}},
        {"type": "token_count", "info": {}},
        {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": "{"},
        {"call_id": [], "output": 1},
    ],
)
def test_records_of_unknown_shape_are_skipped(payload):
    assert (
        read([{"type": kind, "payload": payload} for kind in ("event_msg", "response_item")]) == []
    )
