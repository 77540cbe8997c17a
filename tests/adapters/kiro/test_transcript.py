import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.acp.prompts import wrap
from adapters.events import (
    AssistantText,
    Category,
    Outcome,
    PlanUpdated,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    UserMessage,
)
from adapters.kiro.transcript import KiroReader
from adapters.tools.classify import Classifier
from tests.support.acp import only
from tests.support.clis import SAMPLES, needs_samples


def read(*records):
    reader = KiroReader(Classifier())
    return [event for record in records for event in reader.read(record)]


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def sample(name):
    return read(*records_in(SAMPLES / "kiro" / f"{name}.jsonl"))


def v2(kind, *parts):
    return {"version": "v1", "kind": kind, "data": {"content": list(parts)}}


def v3(kind, /, **fields):
    return {"id": "r", "payload": {"type": kind, **fields}}


@needs_samples
@pytest.mark.parametrize(
    ("name", "successes"),
    [
        ("v2-disk/2-1_basic-turn", []),
        ("v2-disk/2-2_auto-executed-tool-call", [True]),
        ("v2-disk/2-3_task-list", [True] * 5),
        ("v2-disk/2-4_self-correction-iteration", [False, True]),
        ("v3-disk/denied", [False]),
    ],
)
def test_a_sample_is_one_turn_with_each_call_once(name, successes):
    events = sample(name)
    results = only(events, ToolFinished)
    assert [result.ok for result in results] == successes
    assert [call.call_id for call in only(events, ToolStarted)] == [r.call_id for r in results]
    assert only(events, UserMessage) == events[:1]
    answer = only(events, AssistantText)[-1].text
    assert only(events, TurnEnded) == [TurnEnded(Outcome.COMPLETED, answer)]


@needs_samples
def test_edits_and_task_lists_are_understood():
    (write,) = only(sample("v2-disk/2-19_tool-gate-permission-prompt"), ToolStarted)
    assert (write.category, write.paths) == (Category.EDIT, ("hello.txt",))
    plans = only(sample("v2-disk/2-3_task-list"), PlanUpdated)
    assert [sum(step.done for step in plan.steps) for plan in plans] == [0, 1, 2]


@needs_samples
@pytest.mark.parametrize("folder", ["kiro/v2-disk", "kiro/v3-disk", "claude", "codex"])
def test_only_kiro_s_records_are_recognised(folder):
    records = [r for path in (SAMPLES / folder).rglob("*.jsonl") for r in records_in(path)]
    assert {KiroReader.recognises(record) for record in records} == {folder.startswith("kiro")}


def test_injected_context_is_never_the_person_s_words():
    context = wrap("Be terse", "A memory that holds </agend-context> itself")
    assert read(
        v2("Prompt", {"kind": "text", "data": context + "Count pears"}),
        v3("user", content=context + "Count plums"),
        v3("user", content=context),
        v3("agent_note", content="The model is Auto"),
        v3("assistant", content="...", operationType="Reasoning"),
    ) == [UserMessage("Count pears"), UserMessage("Count plums")]


def test_a_cancelled_turn_is_told_on_both_engines():
    events = read(v2("CancelledPrompt"), v3("turn_end", stopReason="cancelled"))
    assert events == [TurnEnded(Outcome.CANCELLED)] * 2


KEYS = st.sampled_from(["content", "data", "kind", "args", "input", "toolName", "path", "value"])
JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "text", "toolUse", "toolResult", "read"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, JUNK, max_size=3))
def test_a_record_of_an_unexpected_shape_does_not_stop_the_reader(junk):
    records = [v2(kind, junk) for kind in ("Prompt", "AssistantMessage", "ToolResults")]
    records += [v3(kind, **junk) for kind in ("user", "tool_call")]
    assert read(*records, v3("user", content="Still here"))[-1] == UserMessage("Still here")


def test_reading_transcripts_loads_no_sdk():
    code = "import sys, adapters.kiro.transcript; sys.exit('acp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
