from adapters.events import Category
from memory.journal import EntryKind, Journal
from reflection.cadence import ReviewKind
from reflection.review.window import open_window


def test_a_skill_that_failed_to_load_was_not_used(db):
    journal = Journal(db, str)
    for name, ok in {"deploy": True, "unknown": False}.items():
        call = {"call_id": name, "category": Category.SKILL, "subject": name}
        journal.append("web", EntryKind.TOOL_CALL, f"Skill: {name}", **call)
        journal.append("web", EntryKind.TOOL_RESULT, "", call_id=name, ok=ok)
    assert open_window(journal, "web", ReviewKind.SKILL).skills_used == {"deploy"}
