import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.claude.transcript import ClaudeReader
from adapters.events import (
    Category,
    Cause,
    Compacted,
    Outcome,
    PlanStep,
    PlanUpdated,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    UserMessage,
)
from adapters.tools.classify import Classifier
from tests.adapters.claude.rig import only
from tests.support.clis import SAMPLES, needs_samples

DONE, CANCELLED, FAILED = Outcome.COMPLETED, Outcome.CANCELLED, Outcome.FAILED


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read(records):
    reader = ClaudeReader(Classifier())
    return [event for record in records for event in reader.read(record)]


def sample(name):
    return read(records(SAMPLES / "claude" / f"{name}.jsonl"))


@needs_samples
@pytest.mark.parametrize(
    ("name", "calls", "prompts", "outcomes"),
    [
        ("basic", 5, 1, [DONE]),
        ("failed_tool", 3, 2, [DONE, FAILED]),
        ("steer", 1, 3, [DONE, DONE]),
        ("interrupt", 1, 3, [CANCELLED, CANCELLED, DONE]),
        ("compaction", 1, 3, [DONE, DONE, DONE]),
        ("subagent", 2, 1, [DONE, DONE]),
    ],
)
def test_each_call_prompt_and_turn_counts_once(name, calls, prompts, outcomes):
    events = sample(name)
    assert len(only(ToolStarted, events)) == len(only(ToolFinished, events)) == calls
    assert len(only(UserMessage, events)) == prompts
    assert [ended.outcome for ended in only(TurnEnded, events)] == outcomes


@needs_samples
def test_skills_failures_and_compaction_are_named():
    skill = only(ToolStarted, sample("basic"))[-1]
    assert (skill.category, skill.subject) == (Category.SKILL, "release-notes")
    assert sample("failed_tool")[-1].failure.cause is Cause.UNREACHABLE
    assert len(only(Compacted, sample("compaction"))) == 1


@needs_samples
def test_only_claudes_transcripts_are_recognised():
    for backend in "claude", "codex", "kiro":
        for path in (SAMPLES / backend).rglob("*.jsonl"):
            assert any(map(ClaudeReader.recognises, records(path))) == (backend == "claude"), path


def test_the_terminals_task_tools_give_the_plan():
    def call(call_id, name, arguments, outcome=None):
        result = [{"type": "tool_result", "tool_use_id": call_id, "content": "ok"}]
        yield {"type": "call-started", "toolUseId": call_id, "name": name, "input": arguments}
        yield {"type": "user", "message": {"content": result}, "toolUseResult": outcome}

    events = read(
        [
            *call("a", "TaskCreate", {"subject": "Write"}, {"task": {"id": "1"}}),
            *call("b", "TaskCreate", {"subject": "Test"}, {"task": {"id": "2"}}),
            *call("c", "TaskUpdate", {"taskId": "1", "status": "completed"}),
            *call("d", "TaskUpdate", {"taskId": "2", "status": "deleted"}),
            *call("e", "TaskUpdate", {"taskId": "9", "status": "completed"}),
        ]
    )
    assert only(PlanUpdated, events)[2:] == [
        PlanUpdated((PlanStep("Write", True), PlanStep("Test", False))),
        PlanUpdated((PlanStep("Write", True),)),
    ]


KEYS = st.sampled_from(["type", "text", "content", "id", "name", "input", "tool_use_id", "kind"])
WORDS = st.sampled_from(["text", "tool_use", "tool_result", "Bash", "Read", "TodoWrite", ""])
JUNK = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(st.sampled_from(["user", "assistant", "call-started"]), JUNK, JUNK)
def test_a_malformed_record_does_not_spoil_the_next(kind, content, other):
    broken = {"type": kind, "message": {"content": content}, "origin": other, "input": other}
    prompt = {"type": "user", "message": {"content": "hello"}}
    events = read([{**broken, "toolUseId": "a", "name": "Read"}, prompt])
    assert events[-1] == UserMessage("hello")
