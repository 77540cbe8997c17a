import pytest

from tests.support.memory_fleet import SECRET
from tests.support.skills import skill_text, write_skill


def test_a_skill_is_shown_whole_and_redacted_with_the_names_of_its_files(fleet):
    main = write_skill(fleet.directory("web") / ".claude/skills", body=f"<!-- x --> Use {SECRET}")
    (main.parent / "ship.sh").write_text("true")
    shown = fleet.say("web", "/skills show deploy")
    assert shown.text.startswith("🧩 deploy · ")
    assert shown.text.endswith("With: ship.sh")
    assert shown.details == skill_text(body="<!-- x --> Use [redacted]").strip()


def test_a_skill_whose_text_is_a_link_is_shown_as_agents_read_it(fleet):
    main = write_skill(fleet.home.skills)
    main.symlink_to(main.rename(main.with_name("README.md")).name)
    assert "Tag, then ship." in fleet.say("web", "/skills show deploy").details


@pytest.mark.parametrize(
    ("typed", "said"),
    [("", "/skills show NAME"), ("../.env", "no skill called"), ("deploy v3", "has no v3")],
)
def test_what_cannot_be_shown_is_explained(fleet, typed, said):
    write_skill(fleet.home.skills)
    assert said in fleet.say("web", f"/skills show {typed}").text
