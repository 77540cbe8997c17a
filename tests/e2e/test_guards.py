"""Guards on the real CLIs."""

import subprocess

import pytest

from adapters.scripted.script import NativeCall, Shell, WriteFile
from tests.support.clis import needs_opencode

GUARDS = [
    {"command": "git tag", "reason": "I tag myself"},
    {"command": "git commit", "action": "ask", "reason": "I read it first"},
    {"edit": "migrations/**"},
    {"finish": True, "unless": "tests_passed"},
]
ERRAND = "Mark the release"
CLIS = {  # each with its call that starts a sub-agent
    "claude-code": (
        {"backend": "claude-code"},
        NativeCall("Agent", {"description": "Mark", "prompt": ERRAND, "run_in_background": False}),
    ),
    "codex in code mode": (
        {"backend": "codex"},
        NativeCall(
            "collaboration.spawn_agent",
            {"task_name": "mark", "message": ERRAND, "fork_turns": "none"},
        ),
    ),
    "codex direct": (
        {"backend": "codex", "model": "gpt-5.5"},
        NativeCall("multi_agent_v1.spawn_agent", {"message": ERRAND}),
    ),
    "opencode": (
        {"backend": "opencode"},
        NativeCall("task", {"description": "Mark", "prompt": ERRAND, "subagent_type": "general"}),
    ),
}


def git(fleet, *arguments):
    done = subprocess.run(
        ["git", *arguments], cwd=fleet.directory("web"), env=fleet.env, capture_output=True
    )
    return done.stdout.decode().split()


def told(fleet, words):
    return [request for request in list(fleet.model.requests) if words in request.new_text]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[needs_opencode] * (name == "opencode")) for name in CLIS]
)
def test_guards_stop_and_ask_under_the_defaults_and_under_full(fleet, name):
    cli, spawn = CLIS[name]
    fleet.start({"guards": GUARDS}, web=cli)
    work = fleet.directory("web")
    (work / "test_sums.py").write_text("")
    commit, tag = Shell("git commit -qm first --allow-empty"), Shell("cd . && git -C . tag v1")
    fleet.on("release it", commit, tag, "Committed, not tagged.")
    fleet.say("web", "release it")

    card = fleet.expect("web", "I read it first", button="Allow once")
    assert (list(card.buttons), git(fleet, "log")) == (["Allow once", "Deny"], [])
    fleet.press(card, "Allow once")
    fleet.expect("web", "Committed, not tagged.")
    fleet.expect("web", "🛡 Stopped “git tag” · I tag myself")
    assert len(fleet.shown("web")) == 3  # progress, one card and the answer
    assert told(fleet, "I tag myself")

    fleet.configure({"guards": GUARDS, "permissions": "full"}, web=cli)
    fleet.agend("reload")
    edits = (WriteFile(str(work / file), "x\n") for file in ("migrations/1.sql", "app.py"))
    fleet.on("go on", commit, *edits, "Edited.")
    fleet.on("no test has passed", Shell("python3 test_sums.py"), "Tested.")
    fleet.say("web", "go on")
    fleet.press(fleet.expect("web", "I read it first", button="Allow once"), "Deny")
    assert fleet.expect("web", "Tested.").text.endswith("Edited.\n\nTested.")
    assert [(work / file).exists() for file in ("migrations", "app.py")] == [False, True]

    steps = iter([spawn, tag])

    def play(request):
        is_subagent = "have it done" not in request.text and not request.tool_results
        return next(steps, "OK") if is_subagent or "have it done" in request.new_text else "OK"

    fleet.model.script = play
    refusals = len(told(fleet, "I tag myself"))
    fleet.say("web", "have it done")
    fleet.wait_for(lambda: len(told(fleet, "I tag myself")) > refusals, "the sub-agent's refusal")
    assert (git(fleet, "tag"), git(fleet, "log", "--format=%s")) == ([], ["first"])
