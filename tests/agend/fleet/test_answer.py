import pytest

from adapters.events import AssistantText, Category, PlanUpdated, ToolStarted
from agend.fleet.answer import compose, note

CALL = ToolStarted("1", "Bash", Category.COMMAND)
FINDING = "The leak is in pool.py, line 42: a connection that times out is never given back."
CHINESE = "問題出在連線池：逾時的連線從來沒有被歸還，所以一小時後就會用完。"
LIST = "Two causes:\n- no time-out\n- no limit on retries"
SUMMARY = "Fixed the leak, and added a test for it. " * 10 + "Done."
ESSAY = "It only happens under load. " * 25 + "Let me look:"


def answer(*story, reported=""):
    remarks = []
    for step in story:
        note(remarks, AssistantText(step) if isinstance(step, str) else step)
    return compose(remarks, reported)


@pytest.mark.parametrize("findings", [FINDING, CHINESE, LIST, "| a | b |\n|-|-|\n| 1 | 2 |"])
def test_findings_come_before_a_closing_that_only_points_at_them(findings):
    story = "Let me check.", CALL, findings, CALL, CALL, "See above."
    assert answer(*story, reported="See above.") == f"{findings}\n\nSee above."


@pytest.mark.parametrize("closing", ["See above.", "Done, as described above.", "詳見上文。"])
def test_a_closing_never_points_at_nothing(closing):
    story = "Let me check.", CALL, "The port is 8080.", CALL, "Checking.", CALL, closing
    assert answer(*story, reported=closing) == f"The port is 8080.\n\n{closing}"


@pytest.mark.parametrize("remark", ["Let me check.", "我先看一下設定檔。", f"{FINDING} Fixing it:"])
@pytest.mark.parametrize("call", [CALL, PlanUpdated(())])
def test_an_announcement_is_left_out(remark, call):
    assert answer(remark, call, "OK", reported="OK") == "OK"
    assert answer(remark, call) == ""


def test_a_full_summary_stands_for_all_but_an_analysis():
    story = ESSAY, CALL, LIST, CALL, FINDING, CALL, SUMMARY
    assert answer(*story, reported=SUMMARY) == f"{ESSAY}\n\n{SUMMARY}"


def test_a_turn_that_is_cut_short_keeps_its_findings():
    assert answer(LIST, CALL, SUMMARY, CALL, "Next, the cache:") == f"{LIST}\n\n{SUMMARY}"


def test_a_message_that_no_call_followed_is_an_answer_and_is_given_once():
    assert answer("8080.", "8080.", "Lint is clean.") == "8080.\n\nLint is clean."


def test_all_that_the_cli_reported_stays_in_order():
    story = "8080.", CALL, LIST, CALL, "Done."
    reported = "8080.\n\nDone.\n\nWhich branch?\n- main"
    assert answer(*story, reported=reported) == f"8080.\n\n{LIST}\n\nDone.\n\nWhich branch?\n- main"
    assert answer(reported="A command's output") == "A command's output"


def test_a_remark_that_the_answer_repeats_is_not_added():
    closing = "Built.\nTesting.\nPassed."
    assert answer("Testing.", CALL, closing, reported=closing) == closing
