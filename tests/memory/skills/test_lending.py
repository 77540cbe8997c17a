import pytest

from memory.skills.catalogue import Catalogue
from memory.skills.lending import WHOLE, lend, lending_version
from tests.support.skills import skill_text, write_skill


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def skills(tmp_path, store):
    return lambda: Catalogue(store, tmp_path / "home").skills(tmp_path / "shop", "shop")


def test_a_stand_in_has_the_instructions_and_files_but_nothing_that_a_cli_acts_on(
    tmp_path, store, skills
):
    main = write_skill(store)
    text = skill_text(body="Mail ops@example.com!", extra="allowed-tools: Bash\ncontext: fork\n")
    main.write_text(text, encoding="utf-8-sig", newline="\r\n")
    for path in ("scripts/tag.sh", ".env", ".claude-plugin/plugin.json"):
        (main.parent / path).parent.mkdir(parents=True, exist_ok=True)
        (main.parent / path).write_text(path)
    lend(skills(), lent := tmp_path / "lent")
    stand_in = lent / "deploy"
    assert sorted(entry.name for entry in stand_in.iterdir()) == ["SKILL.md", WHOLE, "scripts"]
    assert (stand_in / "scripts/tag.sh").read_text() == "scripts/tag.sh"
    assert (stand_in / "SKILL.md").read_text() == '---\nname: "deploy"\n---\nMail ops@example.com!'

    lend([], lent)
    assert not any(lent.iterdir()) and (main.parent / "scripts/tag.sh").exists()
    assert lending_version([]) == ""


@pytest.mark.parametrize(
    "body",
    [
        "Now: !`git status`",
        "```!\ngit status\n```",
        "See @~/a",
        "awk '{print $1}'",
        "Go. " * 30_000,
    ],
    ids=["inline command", "command block", "mention", "argument", "long"],
)
def test_instructions_that_would_not_arrive_as_written_are_read_from_the_skill(
    tmp_path, store, skills, body
):
    main = write_skill(store, body=body)
    lend(skills(), tmp_path / "lent")
    text = (tmp_path / "lent/deploy/SKILL.md").read_text()
    assert WHOLE in text and body[:20] not in text
    assert (tmp_path / "lent/deploy" / WHOLE).read_text() == main.read_text()
    write_skill(store, body=f"Sign it. {body}")
    lend(skills(), tmp_path / "lent")
    assert (tmp_path / "lent/deploy/SKILL.md").read_text() != text


def test_a_skill_that_changed_after_it_was_listed_waits_for_its_new_version(
    tmp_path, store, skills
):
    write_skill(store)
    write_skill(store, "lint")
    listed = skills()
    write_skill(store, body="Something else.")
    lend(listed, tmp_path / "lent")
    assert [entry.name for entry in (tmp_path / "lent").iterdir()] == ["lint"]
    assert lending_version(skills()) != lending_version(listed)
