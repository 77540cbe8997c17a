import json

import pytest

from memory.journal import EntryKind, Journal
from reflection.cadence import CadenceFile, Counts, ReviewKind, count, due, retry_delay


@pytest.fixture
def journal(db):
    journal = Journal(db, str)
    for kind in (EntryKind.USER, EntryKind.RELAYED, EntryKind.ASSISTANT, EntryKind.USER):
        journal.append("web", kind, "words")
    for call_id in ("a", "a", "b", "c"):
        journal.append("web", EntryKind.TOOL_CALL, "ls", call_id=call_id)
    journal.append("web", EntryKind.TOOL_CALL, "ls", call_id="skill update", counted=False)
    return journal


def published(path):
    document = json.loads(path.read_text())
    assert document["version"] == 1
    return {name: (c["turns"], c["tool_calls"]) for name, c in document["agents"].items()}


def test_each_review_is_due_at_its_own_interval_and_never_before():
    assert due(Counts(9, 9), Counts(10, 10)) == []
    assert due(Counts(10, 9), Counts(10, 10)) == [ReviewKind.MEMORY]
    assert due(Counts(1, 37), Counts(10, 10)) == [ReviewKind.SKILL]


def test_closing_one_window_resets_only_its_counter(journal):
    assert count(journal, "web") == Counts(2, 3)
    journal.set_bookmark("web", ReviewKind.SKILL.reader, journal.last_id("web"))
    assert count(journal, "web") == Counts(2, 0)


def test_the_wait_after_a_failure_grows_to_an_hour():
    assert [retry_delay(n) for n in (1, 2, 3, 10_000)] == [5, 15, 45, 3600]


@pytest.mark.parametrize(
    ("content", "damaged"),
    [
        (b'\xef\xbb\xbf{"version": 1, "agents": {"web": {"turns": 9, "tool_calls": 0}}}', False),
        (b'{"version": 1, "agents": {"web": {"turns": "9", "tool_calls": 0}}}', True),
        (b'{"version": 1, "age', True),
        (b"[]", True),
        (b"", True),
        (b"\xff\x80", True),
    ],
)
async def test_the_file_is_corrected_from_the_journal(journal, tmp_path, content, damaged):
    path, aside = tmp_path / "cadence.json", tmp_path / "cadence.json.damaged"
    path.write_bytes(content)
    cadence = CadenceFile(path, journal)
    cadence.track(["web", "api"])
    await cadence.set_aside_if_damaged()
    await cadence.flush()
    assert published(path) == {"web": (2, 3), "api": (0, 0)}
    assert (aside.exists() and aside.read_bytes() == content) == damaged
    assert path.stat().st_mode & 0o077 == 0


async def test_it_writes_after_a_change_or_a_failed_write_and_not_otherwise(journal, tmp_path):
    path = tmp_path / "missing" / "cadence.json"
    cadence = CadenceFile(path, journal)
    cadence.track(["web"])
    await cadence.flush()
    path.parent.mkdir()
    await cadence.flush()
    path.unlink()
    cadence.touch("web")
    await cadence.flush()
    assert not path.exists()
    journal.append("web", EntryKind.USER, "more")
    cadence.touch("web")
    await cadence.flush()
    assert published(path) == {"web": (3, 3)}
