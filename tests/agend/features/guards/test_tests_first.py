"""`unless: tests_passed`, and `finish`."""

import pytest

from adapters.events import ApprovalRequested, Cause, Failure
from tests.support.guards import FINISH, TEST_FIRST, begin, counts, turn
from tests.support.memory_backend import Gate, Run

SENT_BACK = "no test has passed since"
UNTESTED = "⚠️ Untested: no test has passed since the last edit."
CALLS = {
    "edit": {"writes": "app.py"},
    "sub-agent's edit": {"writes": "app.py", "unseen": True},
    "scratch file": {"writes": "../message.txt"},
    "stopped edit": {"writes": "vendor/x.py"},
    "failure": {"command": "pytest", "ok": False},
}


@pytest.mark.parametrize(
    ("earlier", "line", "runs"),
    [
        ([], "git commit", False),
        (["edit", "pytest"], "git commit", True),
        (["pytest", "edit"], "git commit", False),
        (["pytest", "sed -i s/a/b/ app.py"], "git commit", False),
        (["pytest", "sub-agent's edit"], "git commit", False),
        (["pytest", "scratch file", "stopped edit", "git add ."], "git commit", True),
        (["pytest", "touch vendor/x.py"], "git commit", True),
        (["pytest", "failure"], "git commit", False),
        (["cd app && npm test 2>&1 | tail -5"], "git commit", False),
        (["pytest || true", "pytest; ls", "pytest &", "! pytest"], "git commit", False),
        (["(cd app && pytest | tail)", "{ pytest; ls; } 2>&1"], "git commit", False),
        (["timeout 60 bash -lc 'pytest || true'", "if pytest; then ls; fi"], "git commit", False),
        (["pytest --collect-only", "cargo test --no-run"], "git commit", False),
        (["(cd app && CI=1 npm test) 2>&1"], "git commit", True),
        (["bash -o pipefail -c '(pytest | tail)'"], "git commit", True),
        (["bash run_tests.sh"], "git commit", True),
        (["set -o pipefail; pytest | tail"], "git commit", True),
        (["touch a.py && pytest -q 2>&1 && git log | head"], "git commit", True),
        (["pytest && touch a.py"], "git commit", False),
        (["pytest", "pytest | tail"], "git commit", True),
        (["edit"], "npm test && git add . &&\n git commit -m \"$(cat <<'E'\na; b\nE\n)\"", True),
        (["edit"], "npm test; git commit", False),
        (["edit"], "npm test\ngit commit", False),
        (["edit"], "npm test || git commit", False),
        (["edit"], "npm test | tail && git commit", False),
        (["edit"], "git commit && npm test", False),
        (["pytest"], "echo x > app.py && git commit -a", False),
    ],
)
async def test_a_commit_needs_a_test_to_have_passed_since_the_last_edit(fleet, earlier, line, runs):
    await fleet.start(guards=[TEST_FIRST, {"edit": "vendor/**"}])
    await turn(fleet, *(Run(**CALLS.get(one, {"command": one})) for one in earlier))
    await fleet.restart()
    assert await turn(fleet, commit := Run(line)) == [runs]
    assert runs or "Run the tests" in commit.refusal


async def test_a_test_does_not_vouch_for_what_was_edited_while_it_ran(fleet):
    await fleet.start(guards=[TEST_FIRST])
    begin(fleet, Run("pytest", asks=ApprovalRequested("1", "Bash")), commit := Run("git commit"))
    card = await fleet.expect("web", "🔐")
    await Run(writes="app.py")(fleet.session("web"))
    fleet.press(card, "Allow once")
    await fleet.idle()
    assert not commit.ran


async def test_a_turn_is_sent_back_until_it_has_tested_and_keeps_each_answer(fleet):
    await fleet.start(guards=[FINISH])
    fleet.on(SENT_BACK, "Running them.", Run("pytest"), "They pass.")
    await turn(fleet, Run(writes="app.py"), "Fixed the rounding.")

    [answer] = fleet.posted
    assert answer.text == "Fixed the rounding.\n\nThey pass."
    assert UNTESTED not in answer.preface
    assert fleet.channel.views[-1].text.endswith("🛡 Sent back to run the tests")
    assert counts(fleet) == [(1, 0)]


async def test_after_twice_it_ends_with_a_warning_that_a_later_turn_does_not_inherit(fleet):
    await fleet.start({"web": {"backend": "kiro-cli"}}, guards=[FINISH])
    await turn(fleet, Run(writes="app.py", gated=False), "Fixed.")
    await turn(fleet, Run("ls"), "Two files.")

    shown = [(UNTESTED in message.preface, message.text) for message in fleet.posted]
    assert shown == [(True, "Fixed.\n\nOK"), (False, "Two files.")]
    assert len(fleet.prompts(SENT_BACK)) == 2


async def test_an_edit_that_the_person_denied_needs_no_test(fleet):
    await fleet.start(guards=[FINISH])
    begin(fleet, Run(writes="app.py", asks=ApprovalRequested("1", "Write")), "Left as it was.")
    fleet.press(await fleet.expect("web", "🔐"), "Deny")
    await fleet.idle()
    assert fleet.prompts(SENT_BACK) == []


async def test_a_retry_answers_for_the_edits_of_the_turn_that_failed(fleet):
    await fleet.start(guards=[FINISH])
    await turn(fleet, Run(writes="app.py"), Failure(Cause.UNREACHABLE))
    assert fleet.prompts(SENT_BACK) == []
    fleet.press(fleet.posted[-1], "Retry")
    await fleet.idle()
    assert len(fleet.prompts(SENT_BACK)) == 2


@pytest.mark.parametrize("then", ["/steer and lint", "/cancel", "crash"])
async def test_a_turn_that_was_sent_back_is_still_one_turn(fleet, then):
    await fleet.start(guards=[FINISH])
    fleet.on(SENT_BACK, held := Gate(), Run("pytest"), "They pass.")
    begin(fleet, Run(writes="app.py"), "Fixed.")
    await held.reached.wait()
    session = fleet.session("web")
    if then == "crash":
        await fleet.restart()
    else:
        fleet.say("web", then)
    if "steer" in then:
        await fleet.until(lambda: session.offered)
        held.open()
    await fleet.idle()

    texts = [message.text for message in fleet.posted]
    assert sum("Fixed." in text for text in texts) == 1
    assert len(fleet.prompts()) == 2
    assert session.steers == (["and lint"] if "steer" in then else [])


async def test_a_turn_that_is_cancelled_as_it_ends_is_not_sent_back(fleet):
    await fleet.start(guards=[FINISH])

    async def cancel(_):
        fleet.say("web", "/cancel")

    await turn(fleet, Run(writes="app.py"), "Fixed.", cancel)
    assert (fleet.prompts(SENT_BACK), UNTESTED in fleet.posted[-1].preface) == ([], True)
