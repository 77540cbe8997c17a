import pytest

from agend.features import memory
from agend.features.memory.shared import knowledge_of
from memory.scopes import Scope, ScopeKey
from tests.support.still_fleet import StillFleet


@pytest.fixture
def chat(db):
    return StillFleet(db, lambda fleet, _: memory.install(fleet), "2026-01-01", locale="zh-TW")


@pytest.mark.parametrize(
    ("typed", "scope", "text"),
    [
        ("專案 用 pnpm", "project", "用 pnpm"),
        ("Agent：先暖快取", "agent", "先暖快取"),
        ("專案文件用中文寫", "user", "專案文件用中文寫"),
        ("Project files go in src", "user", "Project files go in src"),
    ],
)
def test_a_scope_is_told_from_the_rules_first_word_and_the_rule_is_echoed(chat, typed, scope, text):
    assert chat.say("web", f"/memory add {typed}").text.endswith(f"\n{text}")
    [rule] = knowledge_of(chat.fleet).rules.active()
    assert (rule.scope_key.scope, rule.text) == (scope, text)


def test_scopes_and_ids_may_be_typed_on_a_chinese_keyboard(chat):
    rules = knowledge_of(chat.fleet).rules
    one, two = (rules.add(ScopeKey(Scope.USER), text).rule.id for text in ("用 pnpm", "用 tab"))
    chat.say("web", f"/memory move {one} 專案")
    assert rules.find(one).scope_key.scope is Scope.PROJECT
    chat.say("web", f"/memory forget {one}，{two}")
    assert rules.active() == []


def test_a_project_goes_by_its_folders_name_unless_another_has_the_same(chat):
    for path in ("/srv/blog", "/srv/old/shop", "/srv/new/shop"):
        knowledge_of(chat.fleet).rules.add(ScopeKey(Scope.PROJECT, path), "Use pnpm")
    headings = [line for line in chat.say("", "/memory").text.split("\n") if "專案" in line]
    assert headings == ["專案 blog", "專案 /srv/new/shop", "專案 /srv/old/shop"]
