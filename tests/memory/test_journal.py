import pytest

from adapters.redaction.redactor import Redactor
from memory.journal import MAX_TOOL_CHARS, EntryKind, Journal

SECRET = "correct-horse-battery-staple"


@pytest.fixture
def journal(db):
    return Journal(db, Redactor([SECRET]))


def test_a_tool_call_counts_once(journal):
    added = [journal.append("web", EntryKind.TOOL_CALL, "ls", call_id=call) for call in "aba"]
    journal.append("web", EntryKind.TOOL_CALL, "ls", call_id="c", counted=False)
    assert added == [True, True, False]
    assert journal.count("web", EntryKind.TOOL_CALL) == 2


def test_text_is_redacted_before_it_is_cut(journal):
    output = "x" * (MAX_TOOL_CHARS // 2 - 16) + f" {SECRET} " + "y" * MAX_TOOL_CHARS
    journal.append("web", EntryKind.TOOL_RESULT, output, call_id="a")
    (entry,) = journal.read("web")
    assert len(entry.text) <= MAX_TOOL_CHARS
    assert "correct" not in entry.text


def test_pruning_spares_what_a_reader_has_yet_to_read(journal):
    for number in range(10):
        journal.append("web", EntryKind.USER, str(number))
    journal.set_bookmark("web", "review", journal.read("web")[3].id)

    journal.prune("web", ["review"], keep=2)
    assert [entry.text for entry in journal.read("web")] == list("456789")
    journal.prune("web", [], keep=2)
    assert [entry.text for entry in journal.read("web")] == list("89")
