import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from adapters.acp.prompts import wrap
from adapters.events import (
    AssistantText,
    Category,
    Compacted,
    ContextUsed,
    Outcome,
    PlanStep,
    PlanUpdated,
    Spent,
    ToolFinished,
    TurnEnded,
    UserMessage,
)
from adapters.kiro.transcript import KiroReader
from adapters.tools.classify import Classifier
from tests.support.acp import only
from tests.support.transcripts import kiro_v2 as v2
from tests.support.transcripts import kiro_v2_call
from tests.support.transcripts import kiro_v3 as v3


def read(*records):
    reader = KiroReader(Classifier())
    return [event for record in records for event in reader.read(record)]


def test_a_task_list_gives_the_plan():
    tasks = [{"task_description": "Count", "completed": True}, {"task_description": "Sort"}]
    events = read(*kiro_v2_call("a", "todo_list", {"command": "complete"}, {"tasks": tasks}))
    assert events[0].category is Category.OTHER
    assert events[-1] == PlanUpdated((PlanStep("Count", True), PlanStep("Sort", False)))


def test_a_denied_call_has_failed_on_both_engines():
    events = read(
        *kiro_v2_call("a", "write", {"path": "a.txt"}, {}, status="error"),
        v3("tool_result", toolCallId="b", success=False, content="Denied"),
    )
    assert [result.ok for result in only(events, ToolFinished)] == [False, False]


def test_compaction_context_and_credits_are_told():
    assert read(
        v2("Compaction"),
        v3("assistant", content="So far…", operationType="Summary"),
        v3("session_metadata", key="contextUsage", value={"usagePercentage": 25}),
        v3("usage_summary", promptTurnSummaries=[{"usage": 0.25}, {"usage": 0.5}]),
    ) == [Compacted(), Compacted(), ContextUsed(0.25), Spent(credits=0.75)]


def test_injected_context_is_never_the_person_s_words():
    context = wrap("Be terse", "A memory that holds </agend-context> itself")
    assert read(
        v2("Prompt", {"kind": "text", "data": context + "Count pears"}),
        v3("user", content=context + "Count plums"),
        v3("user", content=context),
        v3("agent_note", content="The model is Auto"),
        v3("assistant", content="...", operationType="Reasoning"),
    ) == [UserMessage("Count pears"), UserMessage("Count plums")]


def test_a_steer_s_receipt_is_not_part_of_the_answer_on_either_engine():
    receipt = "[STEERING steer-0f3a-77: Used [the] plums]"
    answer = [AssistantText("Four plums"), TurnEnded(Outcome.COMPLETED, "Four plums")]
    said = f"Four plums\n\n{receipt}"
    assert read(v2("AssistantMessage", {"kind": "text", "data": said})) == answer
    assert read(*(v3("assistant", content=t) for t in (said, receipt)), v3("turn_end")) == answer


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


def test_reading_transcripts_loads_no_http_library():
    code = "import sys, adapters.kiro.transcript; sys.exit('h11' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
