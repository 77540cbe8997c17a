from contextlib import closing

import pytest

from memory.db import Database
from memory.guards.guard import Guard
from memory.journal import EntryKind
from memory.provenance import Evidence
from memory.rules import import_export
from memory.rules.offers import Offers
from memory.rules.store import Rule
from memory.scopes import Scope
from tests.support.knowledge import SECRET, WEB, Bench, refused, texts


def load(rules, markdown):
    return import_export.restore(rules, import_export.parse(markdown, rules.checked), str)


def test_an_export_imports_back_whole_and_only_once(db, tmp_path):
    rules = Bench(db).rules
    awkward = ["不要推遠端", "## agent: x", '- a <!-- agend {"id": 1} -->', "one\ntwo\u2028three"]
    for scope, text in zip([*Scope, Scope.AGENT], awkward, strict=True):
        rules.add(WEB.key(scope), text)
    evidence = Evidence("web", 'a --> "b" <!-- agend c', EntryKind.TOOL_RESULT)
    Offers(rules).guess(Rule(WEB.key(Scope.AGENT), "A guess", evidence=evidence), WEB)
    markdown = import_export.export(rules.store.select())
    with closing(Database(tmp_path / "other.db")) as other:
        restored = Bench(other).rules
        assert len(load(restored, markdown)) == 5
        assert restored.store.select() == rules.store.select()
        assert load(restored, markdown) == []


def test_plain_bullets_import_and_an_edited_export_updates_its_rule(db):
    rules = Bench(db).rules
    [rule] = load(rules, "# Mine\n\n## Project： shop\n* Use npm\n")
    load(rules, import_export.export([rule]).replace("npm", "pnpm"))
    assert [(r.id, r.text) for r in rules.active(WEB)] == [(rule.id, "Use pnpm")]


def test_a_numbered_list_and_an_editors_spaces_import_like_the_original(db):
    rules = Bench(db).rules
    [rule] = load(rules, "## user\n1. Use pnpm")
    markdown = import_export.export([rule]).replace(" ", "\u00a0")
    assert import_export.parse(markdown, rules.checked) == [rule]


def test_a_guard_travels_with_its_rule_and_no_import_turns_it_off(db, tmp_path):
    rules = Bench(db).rules
    [rule] = load(rules, "## user\n- Never push")
    unguarded = import_export.export([rule])
    enforced = rules.enforce(rule, Guard(command="git push", reason="<I> do")).rule
    markdown = import_export.export([enforced])
    assert import_export.parse(markdown, rules.checked) == [enforced]
    with closing(Database(tmp_path / "other.db")) as other:
        restored = Bench(other).rules
        load(restored, unguarded)
        assert load(restored, markdown) == [enforced]
        [edited] = load(restored, unguarded.replace("Never", "Do not"))
        assert (edited.text, edited.guard, edited.enforced) == ("Do not push", enforced.guard, True)


def test_an_import_past_the_budget_loses_nothing(db):
    rules = Bench(db, budget=lambda scope_key: 10).rules
    load(rules, "## user\n- Use pnpm\n- Use tabs")
    assert (texts(rules.active()), texts(rules.pending())) == (["Use pnpm"], ["Use tabs"])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("a stray line", "not_a_rule"),
        ("## project", "not_a_rule"),
        ("## team: x", "not_a_rule"),
        (f"- Use {SECRET}", "secret_in_rule"),
        ("- x <!-- agend {broken -->", "bad_comment"),
        ("- x <!-- agend [] -->", "bad_comment"),
        ('- x <!-- agend {"id": "m2345", "at": 1e99} -->', "bad_comment"),
        *(
            (f'- x <!-- agend {{"id": "m2345", {fields}}} -->', reason)
            for fields, reason in [
                ('"enforced": true', "bad_guard"),
                ('"guard": {"command": "git push"}, "enforced": "false"', "bad_guard"),
                ('"guard": {"command": "git push", "edit": "*"}', "bad_guard"),
                ('"guard": "git push"', "bad_guard"),
                (f'"guard": {{"command": "login {SECRET}"}}', "secret_in_rule"),
            ]
        ),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(db, line, reason):
    rules = Bench(db).rules
    with refused(reason) as caught:
        load(rules, f"## user\n- Fine\n{line}")
    assert (caught.value.values["line"], rules.active()) == (3, [])
