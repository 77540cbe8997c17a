import os
import shutil

import pytest

from adapters.redaction.redactor import Redactor
from memory.scopes import Scope, ScopeKey
from memory.skills import index
from memory.skills.catalogue import CLI_FOLDERS, USER, Catalogue
from memory.skills.errors import SkillError
from tests.support.knowledge import SECRET
from tests.support.skills import skill_text, write_skill

SHOP = ScopeKey(Scope.PROJECT, "shop")


@pytest.fixture
def catalogue(tmp_path):
    return Catalogue(tmp_path / "store", tmp_path / "home")


def found(catalogue, directory, project="shop"):
    return {s.name: s.location.scope_key.scope for s in catalogue.skills(directory, project)}


def test_every_cli_s_folder_is_read_and_a_project_keeps_its_own(catalogue, tmp_path):
    shop = tmp_path / "shop"
    for number, folder in enumerate(CLI_FOLDERS):
        write_skill(shop / folder, f"project-{number}")
        write_skill(tmp_path / "home" / folder, f"user-{number}")
    write_skill(catalogue.locate(shop, SHOP, "project-4").folder.parent, "project-4")
    write_skill(catalogue.locate(shop, USER, "user-4").folder.parent, "user-4")
    (shop / ".git").mkdir()
    (shop / ".git" / "HEAD").touch()
    users = {f"user-{number}": "user" for number in range(5)}
    projects = {f"project-{number}": "project" for number in range(5)}

    assert found(catalogue, shop / "packages" / "cart") == users | projects
    assert found(catalogue, tmp_path / "blog", "blog") == users
    assert found(catalogue, tmp_path / "home", "home") == users
    assert catalogue.locate(shop, SHOP, "project-0").folder == shop / ".claude/skills/project-0"


def test_no_name_chooses_a_path(catalogue, tmp_path):
    for name in ("../x", "/x", "", "_projects", "A", "a--b", "a" * 65, "a\n"):
        with pytest.raises(SkillError, match="bad_name"):
            catalogue.locate(tmp_path, USER, name)
    scope_keys = [
        ScopeKey(Scope.PROJECT, owner) for owner in ("../..", "/a/shop", "/b/shop", "商店")
    ]
    folders = {
        catalogue.locate(tmp_path, scope_key, "x").folder.resolve() for scope_key in scope_keys
    }
    assert len(folders) == 4
    assert {folder.parents[1] for folder in folders} == {tmp_path / "store" / "_projects"}


def test_a_project_s_links_must_stay_inside_it_and_the_home_s_may_go_anywhere(catalogue, tmp_path):
    ours, homes = tmp_path / "shop/.claude/skills", tmp_path / "home/.claude/skills"
    for root in (ours / "pipe", ours / "file-link", homes):
        root.mkdir(parents=True)
    inside, outside = write_skill(tmp_path / "shop/tools"), write_skill(tmp_path / "blog")
    (ours / "inside").symlink_to(inside.parent)
    (ours / "outside").symlink_to(outside.parent)
    (ours / "loop").symlink_to("loop")
    (ours / "file-link/SKILL.md").symlink_to(outside)
    os.mkfifo(ours / "pipe/SKILL.md")
    (homes / "dotfiles").symlink_to(outside.parent)

    skills = catalogue.skills(tmp_path / "shop", "shop")
    folders = {skill.name: skill.location.folder for skill in skills}
    assert folders == {"inside": inside.parent, "dotfiles": outside.parent}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_skill_is_read_as_people_save_it(catalogue, tmp_path, encoding):
    text = skill_text(description="Use when: 部署").replace("\n", "\r\n")
    write_skill(catalogue.store).write_bytes(text.encode(encoding))
    assert [skill.description for skill in catalogue.skills(tmp_path, "")] == ["Use when: 部署"]


def test_the_index_is_told_once_and_then_follows_hand_edits(catalogue, tmp_path):
    told = None

    def brief(lost=False):
        nonlocal told
        skills = catalogue.skills(tmp_path / "shop", "shop")
        text, told = index.brief(skills, told, Redactor([SECRET]), lost=lost)
        return text

    assert brief() == ""
    deploy = write_skill(catalogue.store, description=f"Needs {SECRET}")
    lint = write_skill(catalogue.store, "lint")
    write_skill(catalogue.store, "by-hand", extra="disable-model-invocation: true\n")
    first = brief()
    assert str(deploy) in first and f"- lint: Use to release. ({lint})" in first
    assert SECRET not in first and "by-hand" not in first
    assert brief() == ""
    assert brief(lost=True) == first

    write_skill(catalogue.store, "lint", "A new last step.")
    assert [line[:6] for line in brief().splitlines()[1:]] == ["- lint"]
    ours = write_skill(tmp_path / "shop/.kiro/skills")
    shutil.rmtree(lint.parent)
    news = brief()
    assert str(ours) in news and news.endswith("Do not use them: lint")
    assert str(deploy) not in brief(lost=True)


def test_a_skill_that_the_cli_lists_itself_is_told_only_when_it_changes_or_has_a_namesake(
    catalogue, tmp_path
):
    def brief(told):
        skills, own = catalogue.skills(tmp_path / "shop", "shop"), [".claude/skills"]
        return index.brief(skills, told, str, lost=False, cli_lists=own)

    main = write_skill(tmp_path / "shop/.claude/skills")
    text, told = brief(None)
    assert text == ""
    write_skill(main.parent.parent, body="Sign it.")
    assert str(main) in brief(told)[0]
    write_skill(tmp_path / "home/.claude/skills")
    assert str(main) in brief(None)[0]
