"""What may be done to rules: which are saved, which wait, and what gives way to what."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from adapters.redaction.redactor import MASK
from memory.db import Database
from memory.errors import Declined
from memory.guards.guard import Guard
from memory.ids import new_id, pick
from memory.proposals import Proposal, ProposalKind, Proposals, ProposalState
from memory.provenance import Evidence
from memory.rules.store import LIVE, PendingReason, Rule, RuleAction, RuleStatus, RuleStore
from memory.scopes import AgentScopes, Scope, ScopeKey, Scopes
from memory.text import gist, one_line

MAX_RULE_CHARS = 400
DEFAULT_BUDGET_CHARS = 4_000  # three full scopes cost an agent about 3,000 tokens of English
MAX_PENDING_PER_SCOPE = 200
WAITING_SECONDS = 30 * 86_400


@dataclass(frozen=True, slots=True)
class RuleResult:
    rule: Rule
    change: int | None  # what `undo` takes; None when the rule was known already


@dataclass(frozen=True, slots=True)
class RulesChanged:
    """Published inside the transaction that made the change."""


class Rules:
    """Where a method takes `Scopes`, None stands for the whole fleet."""

    def __init__(
        self,
        db: Database,
        proposals: Proposals,
        redact: Callable[[str], str],
        budget: Callable[[ScopeKey], int],
        publish: Callable[[RulesChanged], object],
    ) -> None:
        self.store = RuleStore(db)
        self.budget = budget
        self._db = db
        self._proposals = proposals
        self._redact = redact
        self._publish = publish

    def active(self, scopes: Scopes | None = None) -> list[Rule]:
        return self.store.select([RuleStatus.ACTIVE], scopes.keys if scopes else None)

    def pending(self, scopes: Scopes | None = None) -> list[Rule]:
        return self.store.select([RuleStatus.PENDING], scopes.keys if scopes else None)

    def waiting_for_room(self, scope_key: ScopeKey) -> list[Rule]:
        pending = self.store.select([RuleStatus.PENDING], [scope_key])
        return [rule for rule in pending if rule.hold is PendingReason.FULL]

    def find(self, typed_id: str, scopes: Scopes | None = None) -> Rule:
        """Any rule that is still on record, closed ones included."""
        if (rule := self.store.get(typed_id)) and (not scopes or rule.scope_key in scopes.keys):
            return rule
        return pick(typed_id, self.store.select(tuple(RuleStatus), scopes.keys if scopes else None))

    def checked(self, text: str) -> str:
        """The text as it would be stored."""
        text = one_line(text)
        if not any(character.isalnum() for character in text):
            raise Declined("empty_rule")
        if len(text) > MAX_RULE_CHARS:
            raise Declined("rule_too_long", length=len(text), limit=MAX_RULE_CHARS)
        if MASK in self._redact(text):
            raise Declined("secret_in_rule")
        return text

    def add(self, scope_key: ScopeKey, text: str, agent: str = "") -> RuleResult:
        """A rule that the person typed as one."""
        rule = Rule(scope_key, self.checked(text), stated=True, evidence=Evidence(agent))
        for same in self.store.duplicates(rule.text, [scope_key]):
            if same.status is RuleStatus.ACTIVE:
                return RuleResult(same, None)
        return self.take(rule, [scope_key], None)

    def approve(self, rule: Rule) -> RuleResult:
        if rule.status is not RuleStatus.PENDING:
            raise Declined("already_decided", id=rule.id)
        with self.changing(RuleAction.APPROVED) as change:
            return RuleResult(self.activate(replace(rule, stated=True)), change)

    def reject(self, rule: Rule) -> RuleResult:
        if rule.status is not RuleStatus.PENDING:
            raise Declined("already_decided", id=rule.id)
        with self.changing(RuleAction.REJECTED) as change:
            return RuleResult(self.store.close(rule, RuleStatus.REJECTED), change)

    def forget(self, rule: Rule) -> RuleResult:
        _require_live(rule)
        with self.changing(RuleAction.FORGOTTEN) as change:
            return RuleResult(self.store.close(rule, RuleStatus.FORGOTTEN), change)

    def edit(self, rule: Rule, text: str) -> RuleResult:
        evidence = replace(rule.evidence, at=time.time())
        edited = replace(rule, text=self.checked(text), stated=True, evidence=evidence)
        return self._rewrite(edited, RuleAction.EDITED)

    def move(self, rule: Rule, scope_key: ScopeKey) -> RuleResult:
        return self._rewrite(replace(rule, scope_key=scope_key), RuleAction.MOVED)

    def enforce(self, rule: Rule, guard: Guard) -> RuleResult:
        return self._rewrite(replace(rule, guard=guard, enforced=True), RuleAction.ENFORCED)

    def relax(self, rule: Rule) -> RuleResult:
        """The rule stays, and its guard is only on offer again."""
        return self._rewrite(replace(rule, enforced=False), RuleAction.RELAXED)

    def last_change(self, scopes: Scopes | None = None, rule: Rule | None = None) -> int:
        """The newest change that can be undone, to one rule or to any in these scopes."""
        for step in reversed(self.store.undoable()):
            touched = {version.scope_key for version in (step.before, step.after) if version}
            if step.after.id == rule.id if rule else not scopes or touched & set(scopes.keys):
                return step.change
        raise Declined("nothing_to_undo")

    def undo(self, change: int) -> list[Rule]:
        """Returns the rules as they are now. This may overfill a scope: no rule is dropped."""
        with self._db.transaction():
            restored = self.store.undo(change)
            if all(r.hold is not PendingReason.FULL for r in restored):  # or it would be redone
                self.admit_waiting()
            self._withdraw_settled_questions()
            self._publish(RulesChanged())
        return restored

    @contextmanager
    def changing(self, action: RuleAction) -> Iterator[int]:
        """One change, together with what follows from it."""
        with self.store.change(action) as change:
            yield change
            while rule := self._next_that_fits():
                self.activate(rule)
            self._withdraw_settled_questions()
            self._publish(RulesChanged())

    def admit_waiting(self) -> None:
        """For when there may be more room than there was."""
        if rule := self._next_that_fits():
            with self.changing(RuleAction.SAVED):
                self.activate(rule)

    def expire(self, now: float) -> None:
        """Close what has waited too long for a decision. What only waits for room stays."""
        stale = self.store.pending_since(now - WAITING_SECONDS)
        if stale := [rule for rule in stale if rule.hold is not PendingReason.FULL]:
            with self.changing(RuleAction.EXPIRED):
                for rule in stale:
                    self.store.close(rule, RuleStatus.EXPIRED)

    def activate(self, rule: Rule) -> Rule:
        """Inside `changing`: put a rule in force, or in the queue for room."""
        rule = replace(rule, id=rule.id or new_id(self._db, "rules", "m"))
        if not self._fits(rule):
            self._ask_for_room(rule)
            return self.hold(rule, PendingReason.FULL)
        rule = self._displace(self._displaced_by(rule), rule)
        rule = self.store.put(replace(rule, status=RuleStatus.ACTIVE, hold=None))
        if (wider := self.store.get(rule.replaces)) and wider.status is RuleStatus.ACTIVE:
            self._ask_about_conflict(rule, wider)
        return rule

    def hold(self, rule: Rule, hold: PendingReason) -> Rule:
        """Inside `changing`: make a rule wait."""
        # Guesses have their own allowance, so that they cannot crowd out what the person said.
        if self.store.count_waiting_with(rule) >= MAX_PENDING_PER_SCOPE:
            raise Declined("too_many_pending", limit=MAX_PENDING_PER_SCOPE)
        rule_id = rule.id or new_id(self._db, "rules", "m")
        return self.store.put(replace(rule, id=rule_id, status=RuleStatus.PENDING, hold=hold))

    def prefer_newer(self, conflict: Proposal) -> None:
        with self.changing(RuleAction.APPROVED):
            self.store.close(self.find(conflict.target), RuleStatus.REPLACED)
            self.activate(replace(self.find(conflict.name), stated=True))
        self._proposals.move(conflict.id, ProposalState.DONE)

    def keep_older(self, conflict: Proposal) -> None:
        if (newer := self.find(conflict.name)).status is RuleStatus.PENDING:
            self.reject(newer)

    def take(
        self, draft: Rule, scope_keys: Collection[ScopeKey], hold: PendingReason | None
    ) -> RuleResult:
        """Save a new rule in place of its duplicates in these scopes, or make it wait."""
        duplicates = self.store.duplicates(draft.text, scope_keys)
        with self.changing(RuleAction.PROPOSED if hold else RuleAction.SAVED) as change:
            if hold:
                rule = self.hold(draft, hold)
                if hold is PendingReason.CONFLICT and (older := self.store.get(rule.replaces)):
                    self._ask_about_conflict(rule, older)
                return RuleResult(rule, change)
            for duplicate in duplicates:
                its_key = duplicate.scope_key
                if its_key == draft.scope_key and duplicate.status is RuleStatus.PENDING:
                    draft = replace(draft, id=duplicate.id)
                elif _absorbs(draft, duplicate) and self._fits(draft):
                    self.store.close(duplicate, RuleStatus.REPLACED)
            return RuleResult(self.activate(draft), change)

    def _rewrite(self, rule: Rule, action: RuleAction) -> RuleResult:
        _require_live(rule)
        with self.changing(action) as change:
            if rule.status is RuleStatus.ACTIVE:
                if not self._fits(rule):
                    raise Declined("no_room", limit=self.budget(rule.scope_key))
                rule = self._displace(self._displaced_by(replace(rule, replaces=None)), rule)
            return RuleResult(self.store.put(rule), change)

    def _displace(self, others: list[Rule], rule: Rule) -> Rule:
        """The rule, with the guard of any of them that said the same."""
        for other in others:
            self.store.close(other, RuleStatus.REPLACED)
            if other.enforced and not rule.enforced and gist(other.text) == gist(rule.text):
                rule = replace(rule, guard=other.guard, enforced=True)
        return rule

    def _displaced_by(self, rule: Rule) -> list[Rule]:
        """Its duplicates, and the rule it replaces unless agents outside its scope rely on that."""
        displaced = self.store.duplicates(rule.text, [rule.scope_key])
        older = self.store.get(rule.replaces)
        if older and older.status is RuleStatus.ACTIVE and older not in displaced:
            displaced += [] if rule.is_exception_to(older) else [older]
        return [other for other in displaced if other.id != rule.id]

    def _fits(self, rule: Rule) -> bool:
        leaving = {rule.id, *(other.id for other in self._displaced_by(rule))}
        after = len(rule.text) + self.store.size(rule.scope_key, without=leaving)
        # A scope that is over its budget may still change, so long as it does not grow.
        return after <= max(self.budget(rule.scope_key), self.store.size(rule.scope_key))

    def _next_that_fits(self) -> Rule | None:
        for scope_key in self.store.full_scopes():
            room = self.budget(scope_key) - self.store.size(scope_key)
            if rule := next(filter(self._fits, self.store.might_fit(scope_key, room)), None):
                return rule
        return None

    def _ask_for_room(self, rule: Rule) -> None:
        asked = self._proposals.select(kind=ProposalKind.FULL)
        if all(proposal.scope_key != rule.scope_key for proposal in asked):
            evidence = Evidence(rule.evidence.agent)
            self._proposals.create(Proposal(ProposalKind.FULL, rule.scope_key, evidence=evidence))

    def _ask_about_conflict(self, newer: Rule, older: Rule) -> None:
        if all(p.name != newer.id for p in self._proposals.select(kind=ProposalKind.CONFLICT)):
            self._proposals.create(
                Proposal(
                    ProposalKind.CONFLICT,
                    older.scope_key,
                    name=newer.id,
                    target=older.id,
                    summary=newer.text,
                    evidence=newer.evidence,
                )
            )

    def _withdraw_settled_questions(self) -> None:
        for conflict in self._proposals.select(kind=ProposalKind.CONFLICT):
            parties = (self.store.get(conflict.name), self.store.get(conflict.target))
            if not all(rule and rule.status in LIVE for rule in parties):
                self._proposals.move(conflict.id, ProposalState.WITHDRAWN)
        for full in self._proposals.select(kind=ProposalKind.FULL):
            if full.scope_key not in self.store.full_scopes():
                self._proposals.move(full.id, ProposalState.WITHDRAWN)


def scope_key_for(scope: Scope, scopes: AgentScopes | None) -> ScopeKey:
    if scopes:
        return scopes.key(scope)
    if scope is not Scope.USER:
        raise Declined("needs_agent", scope=scope)
    return ScopeKey(scope)


def _absorbs(rule: Rule, duplicate: Rule) -> bool:
    """An enforced one stays, since its guard was turned on for its own scope only."""
    own, its = rule.scope_key, duplicate.scope_key
    return own != its and own.covers(its) and not duplicate.enforced


def _require_live(rule: Rule) -> None:
    if rule.status not in LIVE:
        raise Declined("already_gone", id=rule.id)
