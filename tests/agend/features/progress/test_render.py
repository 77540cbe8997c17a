from functools import reduce

import pytest

from adapters.events import (
    AssistantText,
    Category,
    PlanStep,
    PlanUpdated,
    ToolFinished,
    ToolStarted,
)
from agend.features.progress import render
from agend.features.progress.fold import MAX_SUBJECTS, Progress, fold
from agend.locales import Translator


def call(number, category, subject, ok=None, **fields):
    started = ToolStarted(str(number), "tool", category, subject, **fields)
    return [started] if ok is None else [started, ToolFinished(str(number), ok)]


def lines(events, *, live=True, verbose=False):
    return render.body(reduce(fold, events, Progress()), Translator(), live=live, verbose=verbose)


def test_work_accumulates_by_category_and_a_test_shows_that_it_was_mended():
    events = [
        *call(1, Category.TEST, "pytest", ok=False),
        *(event for n in range(2, 7) for event in call(n, Category.READ, f"{n}.py", ok=True)),
        *call(7, Category.EDIT, "2.py", ok=True),
        *call(8, Category.TEST, "pytest", ok=True),
        *call(9, Category.COMMAND, "git commit"),
    ]
    assert lines(events) == [
        "📖 Read: 4.py, 5.py, 6.py +2",
        "✏️ Edit: 2.py",
        "🧪 Test: pytest ❌→✅",
        "💻 Run: git commit…",
    ]
    assert lines(events, live=False)[-1] == "💻 Run: git commit"


def test_only_verbose_shows_arguments():
    events = call(1, Category.COMMAND, "curl", detail="curl\n  example.invalid")
    assert lines(events) == ["💻 Run: curl…"]
    assert lines(events, verbose=True)[-1] == "› curl example.invalid"


@pytest.mark.parametrize(
    ("verdicts", "shown"),
    [
        ([None], "pytest…"),
        ([True, True], "pytest ×2 ✅"),
        ([False, False], "pytest ×2 ❌"),
        ([False, False, True, True], "pytest ❌→✅"),
        ([False, True, False], "pytest ✅→❌"),
        ([False, None], "pytest ❌→…"),
    ],
)
def test_a_test_shows_how_its_verdict_changed(verdicts, shown):
    events = [e for n, ok in enumerate(verdicts) for e in call(n, Category.TEST, "pytest", ok)]
    assert lines(events) == [f"🧪 Test: {shown}"]


@pytest.mark.parametrize(
    ("command", "output", "shown"),
    [
        ("pytest 2>&1 | tail -5", "== 1 failed, 3 passed in 0.1s ==", " ❌"),
        ("pytest | tail", "3 passed, 1 xfailed in 0.1s", " ✅"),
        ("python -m unittest; echo done", "Ran 2 tests\n\nFAILED (failures=1)\ndone", " ❌"),
        ("cargo test || true", "test result: ok. 4 passed; 0 failed", " ✅"),
        ("bash -c 'go test ./... | tail'", "--- FAIL: TestTax", " ❌"),
        ("bats t | tail", "ok 1 a\nnot ok 2 b", " ❌"),
        ("npx jest | tail", "\x1b[31m1 failed\x1b[39m, 3 passed", " ❌"),
        ("npm test | tail", "✓ handles 500 errors\n12 passing", " ✅"),
        ("go test ./... | head -1", "ok  shop/cart", ""),
        ("pytest | head -1", "test session starts", ""),
        ("cd shop; pytest -s && git status", "log: 2 failed logins", " ✅"),
        ("set -o pipefail; pytest | head -1", "test session starts", " ✅"),
    ],
)
def test_a_test_whose_status_is_hidden_is_judged_by_its_summary(command, output, shown):
    events = [*call(1, Category.TEST, "it", detail=command), ToolFinished("1", True, output)]
    assert lines(events) == [f"🧪 Test: it{shown}"]


def test_what_fails_after_a_test_does_not_fail_the_test():
    started = call(1, Category.TEST, "pytest", detail="pytest && ruff check .")
    ended = ToolFinished("1", False, "3 passed\nFound 2 errors.")
    assert lines([*started, ended]) == ["🧪 Test: pytest ✅"]


@pytest.mark.parametrize(
    "name", ["list_instances", "agend_list_instances", "@agend/list_instances"]
)
def test_a_fleet_tool_reads_the_same_on_every_cli(name):
    assert lines(call(1, Category.OTHER, name, True)) == ["🔧 Tool: list instances"]


def test_a_description_stands_for_a_call_unless_its_name_says_more():
    kinds = (Category.SKILL, Category.WIKI, Category.SEARCH, Category.EDIT, Category.TEST)
    events = [e for kind in kinds for e in call(kind, kind, "x", True, description="Find tax.")]
    for n, words in enumerate(("Show the state of the working tree", "Install the dependencies")):
        events += call(n, Category.COMMAND, "x", True, description=words)
    assert lines(events) == [
        *("🧩 Skill: x", "📚 Wiki: x", "🔎 Search: Find tax", "✏️ Edit: x", "🧪 Test: x ✅"),
        "💻 Run: Install the dependencies +1",
    ]


def test_bookkeeping_leaves_no_trace():
    events = call(1, Category.OTHER, "TodoWrite", False, detail="{}", bookkeeping=True)
    assert reduce(fold, events, Progress()) == Progress()


@pytest.mark.parametrize(
    ("states", "step"), [("x--", "b (2/3)"), ("--*", "c (3/3)"), ("-x-", "a (1/3)"), ("xxx", "")]
)
def test_the_step_is_the_one_that_the_agent_is_on_or_else_the_next(states, step):
    steps = (PlanStep(n, s == "x", s == "*") for n, s in zip("abc", states, strict=True))
    plan = PlanUpdated(tuple(steps))
    assert render.step(fold(Progress(), plan), Translator()) == step
    assert lines([plan]) == ([] if step else ["📋 Plan 3/3"])
    assert lines([plan], live=False) == [f"📋 Plan {states.count('x')}/3"]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("**Reproduced.** `tax()` has\nthe same flaw.", "Reproduced. tax() has the same flaw."),
        (
            "## Findings\n\nAll is well.\n\nNow __init__.py:",
            "All is well. Now __init__.py",
        ),
        ("I'll drop `legacy` too.\n\nStarting now.", "I'll drop legacy too. Starting now."),
        ("Sizes:\n\n| a | b |\n|---|---|\n| 1 | 2 |", "Sizes"),
        ("So " * 40 + "far. I'll drop it, e.g. in v1.2.", "I'll drop it, e.g. in v1.2."),
        ("很長" * 30 + "。我也會刪掉舊欄位。", "我也會刪掉舊欄位。"),
        ("I'll do two things:\n- read\n- fix\n\n```\nrm x\n```", "I'll do two things: read; fix"),
        ("- Read it.\n- Fix it.", "Read it; Fix it."),
        ("長" * 100, "長" * 42 + "…"),
        ("```\nonly code\n```", ""),
        ("", ""),
    ],
)
def test_the_latest_sentences_are_plain_whole_and_short(said, shown):
    assert fold(Progress(), AssistantText(said)).said == shown


def test_a_long_turn_stays_small():
    events = [e for n in range(1000) for e in call(n, Category.READ, f"{n}" + "x" * 500)]
    progress = reduce(fold, events, Progress())
    assert progress.calls == 1000
    assert len(progress.items) <= MAX_SUBJECTS + 1
    assert len("".join(lines(events))) < 200
