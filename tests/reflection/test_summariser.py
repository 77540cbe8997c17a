import pytest

from adapters.events import Cause, Failure
from adapters.session import BackendError
from memory.journal import EntryKind, Journal
from memory.summaries import Headings, Section
from reflection.gatekeeper.history import HistoryTurn
from reflection.summariser import (
    MAX_CONVERSATION_CHARS,
    SummaryInput,
    check,
    extract,
    gather,
    prompt,
    summarise,
)

HEADINGS = Headings("Summary", {key: key.title() for key in Section}, {})
TABLE = "| Capability | State |\n|---|---|\n| Login | tested |"
PREVIOUS = {
    Section.TASK: "Build the login",
    Section.DECISIONS: "1. Hash passwords with bcrypt\n2. Sessions live in Redis",
    Section.STATE: TABLE,
    Section.PENDING: "- Write the migration\n- Review the API",
}
MATERIAL = SummaryInput(
    PREVIOUS,
    [
        HistoryTurn("USER", "Now add tokens. We decided on JWT. Never log a token."),
        HistoryTurn("ASSISTANT", "I wrote the migration. One risk is clock skew."),
        HistoryTurn("USER", "thanks"),
    ],
    ["- [x] Draw the form\n- [ ] Wire the form"],
)


def reply(decisions, tail=""):
    return HEADINGS.body({Section.TASK: "Tokens", Section.DECISIONS: decisions}) + tail


def test_extraction_keeps_what_was_known_and_adds_what_is_new():
    summary = extract(MATERIAL)
    assert summary[Section.TASK].startswith("Now add tokens")
    assert summary[Section.DONE] == "- I wrote the migration.\n- Draw the form"
    assert summary[Section.DECISIONS].splitlines() == [
        "- Hash passwords with bcrypt",
        "- Sessions live in Redis",
        "- We decided on JWT.",
        "- Never log a token.",
    ]
    assert TABLE in summary[Section.STATE]
    assert summary[Section.PENDING] == "- Review the API\n- Wire the form"
    assert summary[Section.RISKS] == "- One risk is clock skew."
    assert extract(SummaryInput(summary)) == summary


@pytest.mark.parametrize(
    "answer",
    [BackendError(Failure(Cause.UNREACHABLE)), TimeoutError(), "Sure!", HEADINGS.body({})],
)
async def test_a_failed_or_shapeless_reply_falls_back_to_extraction(answer):
    async def ask(instructions, text):
        if isinstance(answer, Exception):
            raise answer
        return answer

    assert await summarise(MATERIAL, HEADINGS, ask) == extract(MATERIAL)


def test_a_decision_or_table_that_the_model_loses_is_put_back():
    summary = check(f"```markdown\n{reply('- bcrypt hashes the passwords')}```", MATERIAL, HEADINGS)
    assert summary[Section.DECISIONS] == "- Sessions live in Redis\n- bcrypt hashes the passwords"
    assert summary[Section.STATE] == TABLE


def test_only_the_conversation_can_supersede_a_decision():
    answer = reply("- Sessions in cookies", "\n## Superseded\n- Sessions live in Redis")
    assert "Redis" not in HEADINGS.body(check(answer, MATERIAL, HEADINGS))
    assert "Redis" in check(answer, SummaryInput(PREVIOUS), HEADINGS)[Section.DECISIONS]


def test_the_model_sees_five_subagent_results_the_latest_plan_and_no_tool_output(db):
    journal = Journal(db, str)
    for number in range(7):
        journal.append("dev", EntryKind.SUBAGENT, f"result {number}")
        journal.append("dev", EntryKind.PLAN, f"- [ ] plan {number}")
    journal.append("dev", EntryKind.TOOL_RESULT, "exploratory read", call_id="1")
    text = prompt(gather(journal, "dev", (0, 99), PREVIOUS, ["the board"]), HEADINGS)
    assert all(part in text for part in ("result 2", "result 6", "plan 6", "the board", "bcrypt"))
    assert not any(part in text for part in ("result 1", "plan 5", "exploratory"))


def test_a_long_conversation_is_cut_without_losing_its_decisions():
    long = HistoryTurn(
        "ASSISTANT", "Filler here. " * 700 + "We chose Kafka. " + "Filler here. " * 700
    )
    text = prompt(SummaryInput({}, [long] * 10), HEADINGS)
    assert len(text) < MAX_CONVERSATION_CHARS + 1_000
    assert "We chose Kafka." in text


def test_a_short_request_is_the_task_until_there_is_a_better_one_and_answers_do_not_pile_up():
    summary = {}
    for request, answer in [("Fix login", "First."), ("go on", "Second.")]:
        summary = extract(
            SummaryInput(summary, [HistoryTurn("USER", request), HistoryTurn("ASSISTANT", answer)])
        )
    assert (summary[Section.TASK], summary[Section.STATE]) == ("Fix login", "Second.")


def test_extraction_leaves_out_how_agend_framed_a_message():
    framed = "[AgEnD] Scheduled message #1. Never answer with more than NOTHING_TO_REPORT."
    turn = HistoryTurn("RELAYED", f"{framed}\n\nCheck that the checkout page loads quickly")
    summary = extract(SummaryInput({}, [turn]))
    assert summary[Section.TASK] == "Check that the checkout page loads quickly"
    assert "NOTHING" not in "".join(summary.values())
