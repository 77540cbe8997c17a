"""What a person sees of a turn."""

import re
from itertools import pairwise

import pytest

from adapters.scripted.script import HostCall, NativeCall, Reply, Shell, WriteFile
from tests.support.clis import EVERY_BACKEND
from tests.support.fleet import Gate, running_unasked

STEPS = {"Reproduce": "completed", "Fix rounding": "in_progress", "Test": "pending"}
TODOS = [{"content": step, "status": status} for step, status in STEPS.items()]
PLANS = {
    "claude-code": NativeCall("TodoWrite", {"todos": [t | {"activeForm": "…"} for t in TODOS]}),
    "codex": NativeCall("update_plan", {"plan": [{"step": k, "status": STEPS[k]} for k in STEPS]}),
    "opencode": NativeCall("todowrite", {"todos": [t | {"priority": "low"} for t in TODOS]}),
}
WAIT = "until [ -e go ]; do sleep 0.05; done"
DESCRIBED = {"command": WAIT, "description": "Wait for the build"}
WAITS = {  # each with its line; Codex asks the model for no description
    "claude-code": (NativeCall("Bash", DESCRIBED), "Wait for the build…"),
    "codex": (Shell(WAIT), "sleep…"),
    "opencode": (NativeCall("bash", DESCRIBED), "Wait for the build…"),
}


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_progress_says_enough_to_steer_by_and_costs_one_message(fleet, backend):
    fleet.start(web=running_unasked(backend))
    work, (wait, waiting) = fleet.directory("web"), WAITS[backend]
    (work / "test.sh").write_text("grep -q round price.py\n")
    fleet.on(
        "fix the rounding",
        Reply(("I'll plan this first.", PLANS[backend])),
        HostCall("remember", {"text": "Be brief.", "quote": "never said", "scope": "agent"}),
        Shell("sh test.sh"),
        Reply(("## Findings\n\nReproduced.", WriteFile(str(work / "price.py"), "round\n"))),
        Shell("sh test.sh"),
        Reply(("**Fixed.** I'll drop `legacy_tax` too:", wait)),
        gate := Gate("Dropped it."),  # Codex waits only ten seconds for a command
    )
    fleet.on("keep that column", "Kept it.")

    fleet.say("web", "fix the rounding")
    progress = fleet.expect("web", waiting)
    heading, *lines = progress.text.splitlines()
    assert re.fullmatch(r"⏳ [\dms ]+ · Fix rounding \(2/3\)", heading)
    assert lines == [
        "💬 Fixed. I'll drop legacy_tax too",
        "✏️ Edit: price.py",
        "🧪 Test: test.sh ❌→✅",
        f"💻 Run: {waiting}",
    ]

    fleet.say("web", "keep that column")
    assert fleet.expect("web", "📥 1 queued") is progress
    if backend == "opencode":  # it cannot be steered
        assert list(progress.buttons) == ["Cancel"]
    else:
        assert "goes in at the next step" in fleet.press(progress, "Steer now")
    (work / "go").touch()
    gate.open()
    fleet.expect("web", "Kept it.")
    fleet.wait_for(lambda: progress.text.startswith("✅ Done"), "the digest")

    first, *others = [text for text in fleet.shown("web") if not text.startswith(("⏳", "✅"))]
    assert first.endswith(" it.\n\n📋 No previous session summary found. Starting fresh.")
    assert others == (["Kept it."] if backend == "opencode" else [])
    assert len(fleet.requests("keep that column")) == 1
    assert ("Steer delivered" in progress.text) == (backend != "opencode")
    assert not any("🔧" in revision.text for revision in progress.history)


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_an_ordinary_turn_costs_its_answer_its_progress_and_its_digest(fleet, backend):
    fleet.start(web=running_unasked(backend))
    fleet.chat("web", "Wake up")
    (work := fleet.directory("web")).joinpath("price.py").write_text("x = 1\n")
    remarks = ["Let me look.", "Found it.", "Now I'll check."]
    calls = [Shell("cat price.py"), WriteFile(str(work / "tax.py"), "y\n"), Shell("sleep 1")]
    fleet.on("fix it", *map(Reply, zip(remarks, calls, strict=True)), gate := Gate("Fixed."))
    fleet.say("web", "fix it")
    progress = fleet.expect("web", "Now I'll check.")
    gate.open()
    answer = fleet.expect("web", "Fixed.")
    fleet.wait_for(lambda: progress.text.startswith("✅ Done"), "the digest")

    assert fleet.telegram.sent()[-2:] == [progress, answer] and len(answer.history) == 1
    *edits, _ = (revision.at for revision in progress.history)
    assert all(later - earlier > 3 for earlier, later in pairwise(edits))  # never one a remark
