import time

import pytest

from memory.guards.guard import Guard
from memory.ids import pick
from memory.journal import EntryKind
from memory.knowledge import Knowledge
from memory.proposals import ProposalKind
from memory.provenance import Evidence
from memory.rules import store
from memory.rules.consolidation import Merge
from memory.rules.offers import Offers
from memory.rules.store import PendingReason, Rule, RuleStatus
from memory.scopes import Scope, ScopeKey
from tests.support.knowledge import API, DOCS, SECRET, WEB, Bench, refused, texts

USER = ScopeKey(Scope.USER)


@pytest.fixture
def knowledge(db) -> Knowledge:
    return Bench(db).knowledge


@pytest.fixture
def rules(knowledge):
    return knowledge.rules


def offer(rules, text, scope=Scope.USER, *, stated=True, replaces=None, quote=None, at=None):
    evidence = Evidence("web", quote or text, EntryKind.USER if stated else None, at or time.time())
    draft = Rule(WEB.key(scope), text, stated, evidence, replaces and replaces.id)
    offers = Offers(rules)
    return offers.checked(draft, WEB) if stated else offers.guess(draft, WEB)


def test_each_scope_reaches_only_its_own_agents(rules):
    for scope in Scope:
        rules.add(WEB.key(scope), f"A rule for the {scope}")
    assert [[r.scope_key.scope for r in rules.active(scopes)] for scopes in (WEB, API, DOCS)] == [
        ["user", "project", "agent"],
        ["user", "project"],
        ["user"],
    ]
    with refused("unknown_id"):
        rules.find(rules.active(WEB)[1].id, DOCS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n\u200b", "empty_rule"),
        ("...", "empty_rule"),
        ("x" * 401, "rule_too_long"),
        (f"Log in with {SECRET}", "secret_in_rule"),
    ],
)
def test_a_bad_rule_is_refused_and_changes_nothing(rules, text, reason):
    with refused(reason):
        rules.add(USER, text)
    assert rules.store.select(tuple(RuleStatus)) == []


def test_an_id_may_be_shortened_until_it_is_ambiguous():
    one, two = Rule(USER, "a", id="m2345"), Rule(USER, "b", id="m2399")
    assert pick("Ｍ234", [one, two]) is one
    with refused("ambiguous_id"):
        pick("m23", [one, two])
    for typed in ("", "%", "m9"):
        with refused("unknown_id"):
            pick(typed, [one, two])


def test_duplicates_merge_but_opposites_and_near_misses_do_not(rules):
    rules.add(USER, "Use tabs, not spaces.")
    assert offer(rules, "please use  TABS not spaces", Scope.PROJECT) is None
    for text in ("Use spaces, not tabs.", "Write C", "Write C++", "Python 3.11", "Python 31.1"):
        assert rules.add(USER, text).change


def test_a_wider_duplicate_absorbs_the_narrower_one(rules):
    offer(rules, "Run the linter", Scope.AGENT)
    offer(rules, "Run the linter", Scope.USER)
    assert [rule.scope_key for rule in rules.active()] == [USER]


def test_stating_a_pending_rule_saves_it(rules):
    guess = offer(rules, "Run the linter", stated=False).rule
    assert (guess.hold, rules.active()) == (PendingReason.INFERRED, [])
    assert offer(rules, "Run the linter").rule.id == guess.id
    assert (texts(rules.active()), rules.pending()) == (["Run the linter"], [])


def test_a_newer_rule_replaces_the_older_keeps_its_history_and_can_be_undone(rules):
    old = offer(rules, "Use npm").rule
    new = offer(rules, "Use pnpm", replaces=old)
    assert texts(rules.active()) == ["Use pnpm"]
    assert [(s.after.text, s.after.status) for s in rules.store.history(new.rule)] == [
        ("Use npm", "active"),
        ("Use npm", "replaced"),
        ("Use pnpm", "active"),
    ]
    rules.undo(new.change)
    assert texts(rules.active()) == ["Use npm"]
    with refused("nothing_to_undo"):
        rules.undo(new.change)


@pytest.mark.parametrize("weaker", [{"stated": False}, {"at": 1.0}], ids=["inferred", "older"])
@pytest.mark.parametrize(("decision", "left"), [("approve", "Use yarn"), ("reject", "Use npm")])
def test_a_weaker_rule_replaces_a_stated_one_only_if_approved(knowledge, weaker, decision, left):
    rules = knowledge.rules
    offer(rules, "Use yarn", replaces=offer(rules, "Use npm").rule, **weaker)
    assert texts(rules.active()) == ["Use npm"]
    [conflict] = knowledge.waiting(WEB)
    knowledge.decide(conflict.id, approve=decision == "approve")
    assert (texts(rules.active()), rules.pending(), knowledge.waiting()) == ([left], [], [])


def test_deciding_on_the_rule_settles_its_conflict(knowledge, rules):
    guess = offer(rules, "Use yarn", replaces=offer(rules, "Use npm").rule, stated=False).rule
    rules.approve(guess)
    assert (texts(rules.active()), knowledge.waiting()) == (["Use yarn"], [])


def test_a_project_rule_does_not_take_a_user_rule_from_other_projects(knowledge, rules):
    offer(rules, "Use yarn", Scope.PROJECT, replaces=offer(rules, "Use npm").rule)
    assert texts(rules.active(WEB)) == ["Use npm", "Use yarn"]
    assert texts(rules.active(DOCS)) == ["Use npm"]
    assert [proposal.kind for proposal in knowledge.waiting()] == [ProposalKind.CONFLICT]


def test_a_rule_out_of_reach_cannot_be_replaced(rules):
    theirs = rules.add(DOCS.key(Scope.PROJECT), "Write British English").rule
    offer(rules, "Use pnpm", replaces=theirs)
    assert theirs in rules.active(DOCS)


def test_what_was_forgotten_returns_only_when_the_person_says_it_again(rules):
    said = time.time()
    rules.forget(offer(rules, "Never push", quote="never push to the remote", at=said).rule)
    with refused("turned_down"):
        offer(rules, "Do not push anything", quote="never push to the remote!", at=said)
    with refused("turned_down"):
        offer(rules, "Never push", stated=False, quote="other words")
    assert offer(rules, "Never push", quote="never push to the remote").change


def test_undo_walks_back_through_edit_move_and_forget(rules):
    rule = rules.add(USER, "Use npm").rule
    edit = rules.edit(rule, "Use pnpm")
    rules.forget(rules.move(edit.rule, WEB.key(Scope.AGENT)).rule)
    with refused("changed_since"):
        rules.undo(edit.change)
    with refused("nothing_to_undo"):
        rules.last_change(DOCS, Rule(USER, "another", id="m0000"))
    states = []
    for _ in range(4):
        rules.undo(rules.last_change(WEB))
        states.append([(r.scope_key.scope, r.text) for r in rules.active()])
    assert states == [[("agent", "Use pnpm")], [("user", "Use pnpm")], [("user", "Use npm")], []]


def test_history_is_bounded_and_pruning_spares_live_rules(rules, db, monkeypatch):
    monkeypatch.setattr(store, "MAX_CHANGES", 4)
    rules.add(USER, "Keep me")
    for number in range(10):
        rules.forget(rules.add(USER, f"Rule {number}").rule)
    assert texts(rules.store.select(tuple(RuleStatus))) == ["Keep me", "Rule 8", "Rule 9"]
    assert len(db.all("SELECT * FROM rule_history")) == 4


@pytest.fixture
def full(rules):
    rules.budget = lambda scope_key: 40
    wordings = ("Test before a commit", "Lint before a commit", "Use pnpm")
    return [rules.add(USER, text).rule for text in wordings]


def test_a_rule_waits_for_room_and_takes_it_when_another_is_forgotten(knowledge, rules, full):
    assert [rule.hold for rule in full] == [None, None, PendingReason.FULL]
    assert [proposal.kind for proposal in knowledge.waiting(DOCS)] == [ProposalKind.FULL]
    with refused("no_room"):
        rules.edit(full[0], "Test before every single commit")
    rules.forget(full[0])
    assert texts(rules.active()) == ["Lint before a commit", "Use pnpm"]
    assert knowledge.waiting() == []


def test_undoing_a_save_makes_room_too(rules, full):
    rules.undo(rules.last_change(rule=full[1]))
    assert texts(rules.active()) == ["Test before a commit", "Use pnpm"]


def test_a_larger_budget_admits_the_rules_that_wait(knowledge, rules, full):
    rules.budget = lambda scope_key: 100
    rules.admit_waiting()
    assert (len(rules.active()), knowledge.waiting()) == (3, [])


def test_a_consolidation_changes_nothing_until_approved_and_can_be_undone(knowledge, rules, full):
    [proposal] = knowledge.consolidation.unplanned()
    with refused("no_plan"):
        knowledge.decide(proposal.id, approve=True)
    merge = Merge([full[0].id, full[1].id], "Test and lint before a commit")
    knowledge.consolidation.attach(proposal, full, [merge])
    assert rules.active() == full[:2]
    knowledge.decide(proposal.id, approve=True)
    assert sorted(texts(rules.active())) == ["Test and lint before a commit", "Use pnpm"]
    rules.undo(rules.last_change())
    assert (rules.active(), rules.pending()) == (full[:2], full[2:])


def test_a_consolidation_leaves_an_enforced_rule_alone(knowledge, rules, full):
    consolidation, merge = knowledge.consolidation, Merge([full[0].id, full[1].id], "Test, lint")
    [proposal] = consolidation.unplanned()
    consolidation.attach(proposal, full, [merge])
    rules.enforce(full[0], Guard(command="git commit", unless="tests_passed"))
    with refused("no_plan"):
        knowledge.decide(proposal.id, approve=True)
    with refused("bad_plan"):
        consolidation.attach(proposal, consolidation.subjects(USER), [merge])


def test_a_guard_stays_when_its_rule_is_merged_with_a_duplicate(rules):
    rules.enforce(rules.add(USER, "Never push").rule, Guard(command="git push"))
    rules.move(rules.add(WEB.key(Scope.AGENT), "never push!").rule, USER)
    assert [(rule.text, rule.enforced) for rule in rules.active()] == [("never push!", True)]


def test_a_plan_must_name_real_rules_make_room_and_be_current(knowledge, rules, full):
    consolidation = knowledge.consolidation
    [proposal] = consolidation.unplanned()
    for plan in ([], [Merge(["m0000"], "x")], [Merge([], "x")], [Merge([full[0].id] * 2, "x")]):
        with refused("bad_plan"):
            consolidation.attach(proposal, full, plan)
    with refused("no_room"):
        consolidation.attach(proposal, full, [Merge([full[2].id], "pnpm")])
    consolidation.attach(proposal, full, [Merge([full[0].id], "Test first")])
    rules.edit(full[0], "Fuzz before a commit")
    with refused("no_plan"):
        knowledge.decide(proposal.id, approve=True)
