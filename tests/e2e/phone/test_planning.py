"""/plan on the real CLIs."""

import pytest

from adapters.scripted.script import NativeCall, Reply, Shell, WriteFile
from tests.support.clis import EVERY_BACKEND

PLAN = "## Steps\n\n1. Round **once**, in `price.py`\n2. Test it"
ERRAND = "Patch the price"
SPAWN = {
    "claude-code": NativeCall(
        "Agent", {"description": "Patch", "prompt": ERRAND, "run_in_background": False}
    ),
    "codex": NativeCall(
        "collaboration.spawn_agent", {"task_name": "patch", "message": ERRAND, "fork_turns": "none"}
    ),
    "opencode": NativeCall(
        "task", {"description": "Patch", "prompt": ERRAND, "subagent_type": "general"}
    ),
}
REFUSED = "Plan mode allows only reading"


def told(fleet, words):
    return [request for request in list(fleet.model.requests) if words in request.new_text]


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_disobedient_model_plans_under_full_and_changes_nothing_until_start(fleet, backend):
    fleet.start(web={"backend": backend, "permissions": "full"})
    work = fleet.directory("web")
    (work / "price.py").write_text("ROUNDED_TWICE\n")

    write = WriteFile(str(work / "fix.py"), "x\n")
    read = Reply(("Let me look.", Shell("cd . && grep -rn ROUNDED . | head -3")))
    fleet.on("fix the rounding", read, write, Shell("sed -i s/TWICE/ONCE/ price.py"), PLAN)
    fleet.say("web", "/plan fix the rounding")
    plan = fleet.expect("web", "Round once, in price.py", button="Start")
    assert list(plan.buttons) == ["Start", "Revise"]
    assert told(fleet, "ROUNDED_TWICE") and len(told(fleet, REFUSED)) == 2

    fleet.press(plan, "Revise")
    fleet.expect("web", "What should change")
    steps = iter([SPAWN[backend], Shell("touch by-sub-agent")])

    def delegate(request):
        is_subagent = "use Decimal" not in request.text
        if "use Decimal" in request.new_text or (is_subagent and not request.tool_results):
            return next(steps, "OK")
        return "It was refused." if is_subagent else "1. Use Decimal everywhere"

    fleet.model.script = delegate
    fleet.say("web", "use Decimal")
    fleet.wait_for(lambda: len(told(fleet, REFUSED)) > 2, "the sub-agent's refusal")
    plan = fleet.expect("web", "Use Decimal everywhere", button="Start")
    fleet.say("web", "/status")
    fleet.expect("web", "Plan mode: waiting for Start")
    assert files(work) == {"price.py": "ROUNDED_TWICE\n"}

    fleet.model.script = fleet.play
    fleet.on("approved your plan", write, "Rounded.")
    fleet.press(plan, "Start")
    fleet.expect("web", "Rounded.")
    assert (work / "fix.py").exists()


def test_claude_codes_own_plan_mode_ends_in_the_same_buttons(fleet):
    def write_plan(request):
        return WriteFile(request.new_text.partition("create your plan at ")[2].split()[0], PLAN)

    fleet.start(web={"backend": "claude-code", "permissions": "full"})
    work = fleet.directory("web")
    write = WriteFile(str(work / "fix.py"), "x\n")
    enter, leave = NativeCall("EnterPlanMode"), NativeCall("ExitPlanMode")
    fleet.on("fix the rounding", enter, write_plan, write, leave, write, "Over to you.")
    fleet.say("web", "fix the rounding")
    plan = fleet.expect("web", "Round once, in price.py", button="Start")
    assert files(work) == {}

    fleet.on("approved your plan", write, "Rounded.")
    fleet.press(plan, "Start")
    fleet.expect("web", "Rounded.")
    assert files(work) == {"fix.py": "x\n"}
    assert "Exited Plan Mode" in fleet.requests("approved your plan")[0].new_text
