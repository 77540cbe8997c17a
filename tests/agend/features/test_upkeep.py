from agend.features import upkeep
from memory.journal import EntryKind
from tests.support.still_fleet import StillFleet


def test_a_journal_that_nobody_reads_is_bounded_and_keeps_the_persons_words(db, monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_ENTRIES_OF_A_KIND", 3)
    fleet = StillFleet(db, lambda fleet, clock: None, "2030-01-01T00:00Z").fleet
    fleet.journal.append("web", EntryKind.USER, "run it nightly")
    fleet.journal.append("api", EntryKind.RELAYED, "another agent's")
    for night in range(5):
        fleet.journal.append("web", EntryKind.RELAYED, str(night))
    upkeep.forget_old(fleet)
    assert [entry.text for entry in fleet.journal.read("web")] == ["run it nightly", "2", "3", "4"]
    assert len(fleet.journal.read("api")) == 1
