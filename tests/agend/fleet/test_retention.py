from agend.fleet import retention
from agend.messaging import store
from agend.messaging.address import GENERAL
from agend.messaging.messages import Message
from memory.journal import EntryKind


def test_a_journal_that_nobody_reads_is_bounded_and_keeps_the_persons_words(fleet, monkeypatch):
    monkeypatch.setattr(retention, "MOST_ENTRIES_OF_A_KIND", 3)
    journal = fleet.app.journal
    journal.append("web", EntryKind.USER, "run it nightly")
    journal.append("api", EntryKind.RELAYED, "another agent's")
    for night in range(5):
        journal.append("web", EntryKind.RELAYED, str(night))
    fleet.app.retention.forget_old()
    assert [entry.text for entry in journal.read("web")] == ["run it nightly", "2", "3", "4"]
    assert len(journal.read("api")) == 1


def test_messages_are_bounded_but_never_before_they_are_delivered(fleet, monkeypatch):
    monkeypatch.setattr(store, "MOST_KEPT", 2)
    for number in range(5):
        fleet.app.chat.post(Message(GENERAL, str(number)))
    fleet.app.retention.forget_old()
    assert len(fleet.posted) == 5
    fleet.app.retention.forget_old()
    assert len(fleet.db.all("SELECT * FROM messages")) == 2
