from functools import reduce

from adapters.events import Category, PlanStep, PlanUpdated, ToolFinished, ToolStarted
from agend.features.progress import render
from agend.features.progress.fold import MAX_SUBJECTS, Progress, fold
from agend.locales import Translator


def call(number, category, subject, ok=None, detail=""):
    started = ToolStarted(str(number), "tool", category, subject, detail)
    return [started] if ok is None else [started, ToolFinished(str(number), ok)]


def lines(events, *, live=True, verbose=False):
    return render.body(reduce(fold, events, Progress()), Translator(), live=live, verbose=verbose)


def test_work_accumulates_by_category_and_a_test_shows_its_latest_verdict():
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
        "🧪 Test: pytest ×2 ✅",
        "💻 Run: git commit…",
    ]
    assert lines(events, live=False)[-1] == "💻 Run: git commit"


def test_only_verbose_shows_arguments():
    events = call(1, Category.COMMAND, "curl", detail="curl\n  example.invalid")
    assert lines(events) == ["💻 Run: curl…"]
    assert lines(events, verbose=True)[-1] == "› curl example.invalid"


def test_the_plan_shows_its_next_step():
    plan = PlanUpdated((PlanStep("Read", True), PlanStep("Fix", False), PlanStep("Test", False)))
    assert lines([plan]) == ["📋 Plan 1/3 · Fix"]


def test_a_long_turn_stays_small():
    events = [e for n in range(1000) for e in call(n, Category.READ, f"{n}" + "x" * 500)]
    progress = reduce(fold, events, Progress())
    assert progress.calls == 1000
    assert len(progress.items) <= MAX_SUBJECTS + 1
    assert len("".join(lines(events))) < 200
