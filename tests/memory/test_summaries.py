from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from adapters.redaction.redactor import Redactor
from memory.journal import Journal
from memory.summaries import SEED, VERSIONS_KEPT, Headings, Section, SummaryFile

NOW = datetime(2026, 5, 10, 18, 30)
HEADINGS = Headings(
    "Summary", {key: key.title() for key in Section}, {"關鍵決策": Section.DECISIONS}
)


@pytest.fixture
def file(db, tmp_path):
    (tmp_path / "project/docs").mkdir(parents=True)
    folders = tmp_path / "agent", tmp_path / "project"
    return SummaryFile("dev", *folders, HEADINGS, Journal(db, str), Redactor(["hunter2hunter2"]))


def test_it_writes_a_timestamp_and_six_redacted_sections_and_a_copy(file):
    file = replace(file, copy=Path("notes/summary.md"))
    assert file.save({Section.TASK: "Log in with hunter2hunter2"}, 3, NOW)
    text = file.path.read_text()
    assert text.startswith("# Summary — 2026-05-10 18:30\n\n## Task\nLog in with [redacted]\n")
    assert text.count("\n## ") == 6
    assert (file.project / "notes/summary.md").read_text() == text
    assert (file.through, file.read()[Section.RISKS]) == (3, "")


def test_an_older_or_worse_summary_never_replaces_a_good_one(file):
    file.save({Section.DECISIONS: "- Redis"}, 10, NOW)
    assert not file.save({Section.DECISIONS: "- MySQL"}, 9, NOW)
    assert not file.save({Section.TASK: "Something"}, 11, NOW)
    assert (file.read()[Section.DECISIONS], file.through) == ("- Redis", 10)


def test_the_last_versions_are_kept_and_stand_in_for_a_damaged_file(file):
    for number in range(9):
        file.save({Section.TASK: f"step {number}"}, number, NOW)
    assert len(list((file.folder / "summaries").iterdir())) == VERSIONS_KEPT
    file.path.write_bytes(b"\xff\xff")
    assert file.read()[Section.TASK] == "step 7"


def test_the_projects_summary_seeds_only_the_first(file):
    seed = "# Old\r\nFree text\r\n## 3. 關鍵決策：\r\n1. 使用 JWT\r\n"
    (file.project / SEED).write_bytes(seed.encode("utf-16"))
    assert file.read() == {Section.STATE: "Free text", Section.DECISIONS: "1. 使用 JWT"}
    file.set_aside()
    assert not any(file.read().values())


def test_a_link_out_of_the_project_is_neither_read_nor_written(file, tmp_path):
    (outside := tmp_path / "outside").write_text("private")
    (file.project / SEED).symlink_to(outside)
    assert file.text() == ""
    assert replace(file, copy=SEED).save({Section.TASK: "x"}, 1, NOW)
    assert outside.read_text() == "private"
