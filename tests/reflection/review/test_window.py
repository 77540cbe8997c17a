import pytest

from adapters.events import Category
from memory.journal import EntryKind, Journal
from reflection.cadence import ReviewKind
from reflection.review.steps import CALL_LINE_CHARS
from reflection.review.window import WINDOW_CHARS, abridge, open_window


@pytest.fixture
def journal(db):
    return Journal(db, str)


def call(journal, text, output="", ok=True, **fields):
    call_id = str(journal.last_id("web"))
    journal.append("web", EntryKind.TOOL_CALL, text, call_id=call_id, **fields)
    journal.append("web", EntryKind.TOOL_RESULT, output, call_id=call_id, ok=ok)


def shown(journal, kind):
    return [entry.text for entry in abridge(open_window(journal, "web", kind))]


@pytest.mark.parametrize("kind", ReviewKind)
def test_a_review_sees_the_message_that_its_window_answers_but_cannot_quote_it(journal, kind):
    journal.append("web", EntryKind.ASSISTANT, "Looking.")
    journal.append("web", EntryKind.ASSISTANT, "I force-pushed to main.")
    journal.append("web", EntryKind.ASSISTANT, "The skill is updated.", counted=False)
    journal.append("api", EntryKind.ASSISTANT, "Another agent's words.")
    journal.set_bookmark("web", kind.reader, journal.last_id("web"))
    journal.append("web", EntryKind.USER, "never do that again")
    assert shown(journal, kind) == ["I force-pushed to main.", "never do that again"]
    assert [e.text for e in open_window(journal, "web", kind).entries] == ["never do that again"]


def test_a_memory_review_gets_one_line_for_each_call_and_no_output(journal):
    call(journal, "Bash: git commit -m 'Fix\n\n" + "why " * 200 + "' && git push -f", "forced")
    journal.append("web", EntryKind.USER, "never do that again")
    line, words = shown(journal, ReviewKind.MEMORY)
    assert line.startswith("Bash: git commit -m 'Fix why") and line.endswith("git push -f")
    assert len(line) <= CALL_LINE_CHARS and words == "never do that again"


def test_calls_cost_a_memory_review_nothing_that_was_said(journal):
    said = [f"{number} " + "word " * 3000 for number in range(3)] + ["answer " * 2100]
    for words in said[:3]:
        journal.append("web", EntryKind.USER, words)
    journal.append("web", EntryKind.ASSISTANT, said[3])
    for number in range(500):
        call(journal, f"Bash: make step-{number} " + "x" * 200)
    texts = shown(journal, ReviewKind.MEMORY)
    assert texts[:4] == said and "step-499" in texts[-1]
    assert sum(map(len, texts)) <= WINDOW_CHARS


def test_a_long_skill_window_is_bounded_and_keeps_the_persons_words_whole(journal):
    journal.append("web", EntryKind.USER, "Never push to the remote")
    for number in range(150):
        call(journal, f"Bash: make step-{number}", "error " * 330, ok=False)
    journal.append("web", EntryKind.USER, "word " * 3000)
    texts = shown(journal, ReviewKind.SKILL)
    assert (texts[0], texts[-1]) == ("Never push to the remote", "word " * 3000)
    assert len(texts) == 302 and sum(map(len, texts)) <= WINDOW_CHARS


def test_a_skill_review_keeps_failures_mends_and_verdicts_and_not_what_was_read(journal):
    error, mend = "Traceback " * 150, "Bash: sed -i " + "-e s/old/new/ " * 40 + "settings.py"
    call(journal, "Read: settings.py", "DEBUG = True\n" * 100, category=Category.READ)
    call(journal, "Read: absent.py", "No such file", ok=False, category=Category.READ)
    call(journal, "Bash: make migrate", error, ok=False, category=Category.COMMAND)
    call(journal, mend, "Updated", category=Category.EDIT)
    call(journal, "Bash: make | tail", "cc\n" * 600 + "Error 2", category=Category.COMMAND)
    call(journal, "Bash: pytest", "." * 1500 + "\n41 passed", category=Category.TEST)
    *steps, piped, _, verdict = shown(journal, ReviewKind.SKILL)
    assert steps == [
        *("Read: settings.py", "Read: absent.py", "No such file"),
        *("Bash: make migrate", error, mend, "Bash: make | tail"),
    ]
    assert piped.endswith("Error 2") and verdict.endswith("41 passed")
    assert len(piped + verdict) < 1000


def test_each_result_follows_its_own_call(journal):
    for name in ("lint", "build"):
        journal.append("web", EntryKind.TOOL_CALL, name, call_id=name)
    for name in ("build", "lint"):
        journal.append("web", EntryKind.TOOL_RESULT, f"{name} failed", call_id=name, ok=False)
    assert shown(journal, ReviewKind.SKILL) == ["lint", "lint failed", "build", "build failed"]
