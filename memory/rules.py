"""What may be done to rules: which are saved, which wait, and what gives way to what."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from adapters.redaction.redactor import MASK
from memory.db import Database
from memory.errors import Refused
from memory.ids import new_id, pick
from memory.ledger import LIVE, Action, Hold, Ledger, Rule, Status
from memory.proposals import Hooks, Proposal, ProposalKind, Proposals, State
from memory.provenance import Evidence
from memory.scopes import Reach, Scope, Shelf
from memory.text import one_line

MAX_RULE_CHARS = 400
DEFAULT_BUDGET_CHARS = 4_000  # three full shelves cost an agent about 3,000 tokens of English
MAX_PENDING_PER_SHELF = 200


@dataclass(frozen=True, slots=True)
class Result:
    rule: Rule
    change: int | None  # what `undo` takes; None when the rule was known already


class Rules:
    """Where a method takes a `Reach`, None stands for the whole fleet."""

    def __init__(self, db: Database, proposals: Proposals, redact: Callable[[str], str]) -> None:
        self.ledger = Ledger(db)
        self._db = db
        self._proposals = proposals
        self._redact = redact
        self.budget: Callable[[Shelf], int] = lambda shelf: DEFAULT_BUDGET_CHARS
        self.on_change: Callable[[], object] = lambda: None  # called once a change has committed
        proposals.hooks[ProposalKind.CONFLICT] = Hooks(
            approved=self._prefer_newer, rejected=self._keep_older
        )

    def active(self, reach: Reach | None = None) -> list[Rule]:
        return self.ledger.select([Status.ACTIVE], reach.shelves if reach else None)

    def pending(self, reach: Reach | None = None) -> list[Rule]:
        return self.ledger.select([Status.PENDING], reach.shelves if reach else None)

    def waiting_for_room(self, shelf: Shelf) -> list[Rule]:
        return [r for r in self.ledger.select([Status.PENDING], [shelf]) if r.hold is Hold.FULL]

    def find(self, typed_id: str, reach: Reach | None = None) -> Rule:
        """Any rule that is still on record, closed ones included."""
        return pick(typed_id, self.ledger.select(tuple(Status), reach.shelves if reach else None))

    def checked(self, text: str) -> str:
        """The text as it would be stored."""
        text = one_line(text)
        if not any(character.isalnum() for character in text):
            raise Refused("empty_rule")
        if len(text) > MAX_RULE_CHARS:
            raise Refused("rule_too_long", length=len(text), limit=MAX_RULE_CHARS)
        if MASK in self._redact(text):
            raise Refused("secret_in_rule")
        return text

    def add(self, shelf: Shelf, text: str, agent: str = "") -> Result:
        """A rule that the person typed as one."""
        return self._take(Rule(shelf, self.checked(text), True, Evidence(agent)), [shelf], None)

    def offer(self, draft: Rule, reach: Reach, *, needs_approval: bool = False) -> Result:
        """A rule from a model. It takes effect at once only if `draft.stated`."""
        older = next((rule for rule in self.active(reach) if rule.id == draft.replaces), None)
        draft = replace(draft, text=self.checked(draft.text), replaces=older.id if older else None)
        if self.ledger.turned_down(draft):
            raise Refused("turned_down")
        hold = None
        if older and older.stated and (not draft.stated or draft.evidence.at < older.evidence.at):
            hold = Hold.CONFLICT
        elif not draft.stated:
            hold = Hold.INFERRED
        elif needs_approval:
            hold = Hold.APPROVAL
        return self._take(draft, list(reach.shelves), hold)

    def approve(self, rule: Rule) -> Result:
        if rule.status is not Status.PENDING:
            raise Refused("already_decided", id=rule.id)
        with self.changing(Action.APPROVED) as change:
            return Result(self.activate(replace(rule, stated=True)), change)

    def reject(self, rule: Rule) -> Result:
        if rule.status is not Status.PENDING:
            raise Refused("already_decided", id=rule.id)
        with self.changing(Action.REJECTED) as change:
            return Result(self.ledger.close(rule, Status.REJECTED), change)

    def forget(self, rule: Rule) -> Result:
        _require_live(rule)
        with self.changing(Action.FORGOTTEN) as change:
            return Result(self.ledger.close(rule, Status.FORGOTTEN), change)

    def edit(self, rule: Rule, text: str) -> Result:
        evidence = replace(rule.evidence, at=time.time())
        edited = replace(rule, text=self.checked(text), stated=True, evidence=evidence)
        return self._rewrite(edited, Action.EDITED)

    def move(self, rule: Rule, shelf: Shelf) -> Result:
        return self._rewrite(replace(rule, shelf=shelf), Action.MOVED)

    def last_change(self, reach: Reach | None = None, rule: Rule | None = None) -> int:
        """The newest change that can be undone, to one rule or to any within reach."""
        for step in reversed(self.ledger.undoable()):
            touched = {version.shelf for version in (step.before, step.after) if version}
            if step.after.id == rule.id if rule else not reach or touched & set(reach.shelves):
                return step.change
        raise Refused("nothing_to_undo")

    def undo(self, change: int) -> list[Rule]:
        """Returns the rules as they are now. This may overfill a shelf: no rule is dropped."""
        with self._db.transaction():
            restored = self.ledger.undo(change)
            if all(rule.hold is not Hold.FULL for rule in restored):  # or it would be redone
                self.admit_waiting()
            self._withdraw_settled_questions()
            self._db.after_commit(self.on_change)
        return restored

    @contextmanager
    def changing(self, action: Action) -> Iterator[int]:
        """One change, together with what follows from it."""
        with self.ledger.change(action) as change:
            yield change
            while rule := self._next_that_fits():
                self.activate(rule)
            self._withdraw_settled_questions()
            self._db.after_commit(self.on_change)

    def admit_waiting(self) -> None:
        """For when there may be more room than there was."""
        if rule := self._next_that_fits():
            with self.changing(Action.SAVED):
                self.activate(rule)

    def activate(self, rule: Rule) -> Rule:
        """Inside `changing`: put a rule in force, or in the queue for room."""
        rule = replace(rule, id=rule.id or new_id(self._db, "rules", "m"))
        if not self._fits(rule):
            self._ask_for_room(rule)
            return self.hold(rule, Hold.FULL)
        for other in self._displaced_by(rule):
            self.ledger.close(other, Status.REPLACED)
        rule = self.ledger.put(replace(rule, status=Status.ACTIVE, hold=None))
        if (wider := self.ledger.get(rule.replaces)) and wider.status is Status.ACTIVE:
            self._ask_about_conflict(rule, wider)
        return rule

    def hold(self, rule: Rule, hold: Hold) -> Rule:
        """Inside `changing`: make a rule wait."""
        others = self.ledger.select([Status.PENDING], [rule.shelf])
        # Guesses have their own allowance, so that they cannot crowd out what the person said.
        rivals = [other for other in others if other.stated == rule.stated and other.id != rule.id]
        if len(rivals) >= MAX_PENDING_PER_SHELF:
            raise Refused("too_many_pending", limit=MAX_PENDING_PER_SHELF)
        rule_id = rule.id or new_id(self._db, "rules", "m")
        return self.ledger.put(replace(rule, id=rule_id, status=Status.PENDING, hold=hold))

    def _take(self, draft: Rule, shelves: list[Shelf], hold: Hold | None) -> Result:
        twins = self.ledger.twins(draft.text, shelves)
        for twin in twins:
            if _makes_redundant(twin, draft, hold):
                return Result(twin, None)
        with self.changing(Action.PROPOSED if hold else Action.SAVED) as change:
            if hold:
                rule = self.hold(draft, hold)
                if hold is Hold.CONFLICT and (older := self.ledger.get(rule.replaces)):
                    self._ask_about_conflict(rule, older)
                return Result(rule, change)
            for twin in twins:
                if twin.shelf == draft.shelf and twin.status is Status.PENDING:
                    draft = replace(draft, id=twin.id)
                elif twin.shelf.scope.narrower_than(draft.shelf.scope) and self._fits(draft):
                    self.ledger.close(twin, Status.REPLACED)
            return Result(self.activate(draft), change)

    def _rewrite(self, rule: Rule, action: Action) -> Result:
        _require_live(rule)
        with self.changing(action) as change:
            if rule.status is Status.ACTIVE:
                if not self._fits(rule):
                    raise Refused("no_room", limit=self.budget(rule.shelf))
                for twin in self._displaced_by(replace(rule, replaces=None)):
                    self.ledger.close(twin, Status.REPLACED)
            return Result(self.ledger.put(rule), change)

    def _displaced_by(self, rule: Rule) -> list[Rule]:
        """Its duplicates, and the rule it replaces unless agents beyond its reach rely on that."""
        displaced = self.ledger.twins(rule.text, [rule.shelf])
        older = self.ledger.get(rule.replaces)
        if older and older.status is Status.ACTIVE and older not in displaced:
            displaced += [] if rule.shelf.scope.narrower_than(older.shelf.scope) else [older]
        return [other for other in displaced if other.id != rule.id]

    def _fits(self, rule: Rule) -> bool:
        leaving = {rule.id, *(other.id for other in self._displaced_by(rule))}
        after = len(rule.text) + self.ledger.size(rule.shelf, without=leaving)
        # A shelf that is over its budget may still change, so long as it does not grow.
        return after <= max(self.budget(rule.shelf), self.ledger.size(rule.shelf))

    def _next_that_fits(self) -> Rule | None:
        return next((r for r in self.pending() if r.hold is Hold.FULL and self._fits(r)), None)

    def _ask_for_room(self, rule: Rule) -> None:
        if all(p.shelf != rule.shelf for p in self._proposals.select(kind=ProposalKind.FULL)):
            evidence = Evidence(rule.evidence.agent)
            self._proposals.create(Proposal(ProposalKind.FULL, rule.shelf, evidence=evidence))

    def _ask_about_conflict(self, newer: Rule, older: Rule) -> None:
        if all(p.name != newer.id for p in self._proposals.select(kind=ProposalKind.CONFLICT)):
            self._proposals.create(
                Proposal(
                    ProposalKind.CONFLICT,
                    older.shelf,
                    name=newer.id,
                    target=older.id,
                    summary=newer.text,
                    evidence=newer.evidence,
                )
            )

    def _prefer_newer(self, conflict: Proposal) -> None:
        with self.changing(Action.APPROVED):
            self.ledger.close(self.find(conflict.target), Status.REPLACED)
            self.activate(replace(self.find(conflict.name), stated=True))
        self._proposals.move(conflict.id, State.DONE)

    def _keep_older(self, conflict: Proposal) -> None:
        if (newer := self.find(conflict.name)).status is Status.PENDING:
            self.reject(newer)

    def _withdraw_settled_questions(self) -> None:
        for conflict in self._proposals.select(kind=ProposalKind.CONFLICT):
            parties = (self.ledger.get(conflict.name), self.ledger.get(conflict.target))
            if not all(rule and rule.status in LIVE for rule in parties):
                self._proposals.move(conflict.id, State.WITHDRAWN)
        for full in self._proposals.select(kind=ProposalKind.FULL):
            if not self.waiting_for_room(full.shelf):
                self._proposals.move(full.id, State.WITHDRAWN)


def shelf_for(scope: Scope, reach: Reach | None) -> Shelf:
    if reach:
        return reach.shelf(scope)
    if scope is not Scope.USER:
        raise Refused("needs_agent", scope=scope)
    return Shelf(scope)


def _makes_redundant(twin: Rule, draft: Rule, hold: Hold | None) -> bool:
    """Whether a draft has nothing to add to a rule that says the same."""
    if not draft.stated:
        return True
    if twin.shelf.scope.narrower_than(draft.shelf.scope):
        return False
    retires_another = draft.replaces not in (None, twin.id)
    return hold is not None or (twin.status is Status.ACTIVE and not retires_another)


def _require_live(rule: Rule) -> None:
    if rule.status not in LIVE:
        raise Refused("already_gone", id=rule.id)
