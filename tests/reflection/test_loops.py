import json
import pickle
from itertools import count
from pathlib import Path

import pytest
import yaml

from adapters import events as e
from adapters.acp.tools import AcpToolCall
from adapters.claude.tools import describe
from adapters.codex.items import tool_started
from adapters.tools.classify import Classifier
from reflection.loops import Alarm, LoopWatch, Signal
from tests.support.clis import SAMPLES, needs_samples

EPISODES = yaml.safe_load(Path(__file__).with_name("loop_episodes.yaml").read_text("utf-8"))
call_ids = map(str, count())


def events_of(step):
    match step:
        case {"repeat": times, "steps": steps}:
            return [event for each in steps * times for event in events_of(each)]
        case {"person": text}:
            return [e.UserMessage(text)]
        case {"answer": text}:
            return [e.AssistantText(text), e.TurnEnded(e.Outcome.COMPLETED, text)]
        case {"ask": [question, *options]}:
            return [e.QuestionAsked(next(call_ids), question, tuple(options))]
    (tool, target), (outcome, output) = step.items()
    if tool == "run":
        call = Classifier().command(next(call_ids), "Bash", target)
    else:
        call = Classifier().tool(next(call_ids), tool, e.Category(tool), paths=(target,))
    return [call, e.ToolFinished(call.call_id, outcome == "ok", output)]


def alarms_in(events, watch=None):
    watch, alarms = watch or LoopWatch("/app"), []
    for event in events:
        if isinstance(event, e.UserMessage):
            watch.person_said(event.text)
        alarms += watch.observe(event)
    return alarms


def play(steps, watch=None):
    return alarms_in(events_of({"repeat": 1, "steps": steps}), watch)


@pytest.mark.parametrize(("label", "name"), [(k, name) for k in EPISODES for name in EPISODES[k]])
def test_an_episode_raises_what_its_label_says(label, name):
    signals = [alarm.signal for alarm in play(EPISODES[label][name])]
    assert signals == ([] if label == "innocent" else [label])


def test_an_alarm_names_its_trigger():
    triggers = [play(next(iter(EPISODES[signal].values())))[0].trigger for signal in Signal]
    assert triggers == [
        "Which database should I use?",
        "utils.py",
        "pytest",
        "As an AI, I don't have access to your repository.",
    ]


def test_an_episode_lasts_until_a_turn_passes_without_trouble():
    stuck = [{"read": "gone.py", "fail": "File does not exist."}] * 5 + [{"answer": "Hm."}]
    assert play([*stuck, *stuck, {"answer": "Done."}, *stuck]) == [
        Alarm(signal, "gone.py", episode)
        for episode in (1, 2)
        for signal in (Signal.MISSING_FILE, Signal.REPEATED_TOOL_CALL)
    ]


def test_two_reads_sent_side_by_side_are_one_mistake():
    first, second = (events_of({"read": "gone.py", "fail": "No such file"}) for _ in range(2))
    assert alarms_in([first[0], second[0], first[1], second[1]]) == []


def test_state_stops_growing():
    watch, sizes = LoopWatch("/app"), []
    for batch in range(1, 3):
        for n in range(batch * 1000, batch * 1000 + 200):
            watch.observe(e.ToolStarted(f"unfinished {n}", "Bash", e.Category.COMMAND))
            play([{"read": f"{n}.py", "fail": "No such file"}, {"ask": [f"Use {n}?"]}], watch)
        sizes.append(len(pickle.dumps(watch)))
    assert sizes[1] < sizes[0] * 1.1


def claude(name, **arguments):
    return describe(Classifier(), "c", name, arguments)


def kiro(name, **arguments):
    return AcpToolCall("c", name, arguments=arguments).started(Classifier())


def codex(**item):
    return tool_started({"type": "commandExecution", "id": "c", **item}, Classifier())


@pytest.mark.parametrize(
    ("call", "is_loop"),
    [
        (lambda it: claude("Grep", pattern="tax", glob=f"*.{it}"), False),
        (lambda it: claude("Read", file_path="a.py", offset=it), False),
        (lambda it: claude("WebFetch", url="https://example.com", prompt=it), False),
        (lambda it: kiro("grep", pattern="tax", include=f"*.{it}"), False),
        (lambda it: kiro("shell", command="ls", working_dir=it), False),
        (lambda it: codex(command="ls", cwd=it), False),
        (lambda it: claude("Grep", pattern="tax", glob="*.py"), True),
        (lambda it: claude("Bash", command="ls", description=it), True),
        (lambda it: kiro("grep", pattern="tax", __tool_use_purpose=it), True),
    ],
)
def test_calls_are_the_same_only_if_every_argument_that_matters_is(call, is_loop):
    events = [event for it in "123" for event in (call(it), e.ToolFinished("c", True, "Nothing"))]
    assert bool(alarms_in(events)) == is_loop


@needs_samples
def test_no_sample_dialogue_raises_an_alarm():
    for path in SAMPLES.glob("memorycode/dialogue_*.json"):
        dialogue = json.loads(path.read_text("utf-8"))
        mentee = f"{dialogue['context']['mentee']}:"
        lines = [line for each in dialogue["sessions"] for line in each["text"].splitlines()]
        steps = [
            {"answer" if line.startswith(mentee) else "person": line} for line in lines if line
        ]
        assert any("answer" in step for step in steps)
        assert play(steps) == [], path.name
