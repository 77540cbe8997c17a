"""Rules that a model offers: which add nothing, which wait, and which the person is asked about."""

from collections.abc import Callable
from dataclasses import replace

from memory.errors import Declined
from memory.provenance import same_passage
from memory.rules.policy import RuleResult, Rules
from memory.rules.store import ASKED, LIVE, PendingReason, Rule, RuleAction, RuleStatus
from memory.scopes import AgentScopes, ScopeKey
from memory.text import fold, gist


class Offers:
    """A draft's `replaces` may name a rule in force, or a waiting one that it supersedes."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._store = rules.store

    def named(self, name: str, scopes: AgentScopes) -> Rule | None:
        """By its id, or by its words, which are all that an agent is told."""
        live = self._store.select(LIVE, scopes.keys) if name else []
        return next((r for r in live if fold(name) == r.id or gist(name) == gist(r.text)), None)

    def replaced_by(self, draft: Rule, scopes: AgentScopes) -> Rule | None:
        """The rule in force that would go: the one named, or the one that that would replace."""
        named = self.named(draft.replaces or "", scopes)
        if named and named.status is RuleStatus.PENDING:
            named = self.named(named.replaces or "", scopes)
        return named if named and named.status is RuleStatus.ACTIVE else None

    def was_drawn(self, draft: Rule) -> bool:
        """Whether these words of the person's have given a rule already, whatever became of it."""
        earlier = self._store.drawn_from(draft.evidence)
        return any(
            rule.status in (RuleStatus.FORGOTTEN, RuleStatus.REJECTED)
            or same_passage(fold(rule.evidence.quote), fold(draft.evidence.quote))
            for rule in earlier
            if rule.stated
        )

    def known(self, draft: Rule, scopes: AgentScopes) -> Rule | None:
        """The rule that leaves nothing to check. Raises `Declined` for one turned down before."""
        if self._store.turned_down(draft):
            raise Declined("turned_down")
        for same in self._covering(draft, scopes):
            if same.status is RuleStatus.PENDING:
                if same.hold is not PendingReason.INFERRED and not _is_later(draft, same):
                    return same
            elif draft.replaces in (None, same.id) and not _brings_a_guard(draft, same):
                return same
        return None

    def guess(self, draft: Rule, scopes: AgentScopes) -> RuleResult:
        """One that the person's words are not known to bear out. It waits."""
        draft = replace(draft, text=self._rules.checked(draft.text), stated=False)
        if same := self._store.duplicates(draft.text, scopes.keys):
            return RuleResult(same[0], None)
        return self._take(draft, scopes, PendingReason.INFERRED)

    def checked(
        self,
        draft: Rule,
        scopes: AgentScopes,
        hold: PendingReason | None = None,
        may_change: Callable[[ScopeKey], bool] = lambda scope_key: True,
    ) -> RuleResult | None:
        """One from the person's words, and why its check left it waiting. None if it is no news."""
        if (named := self.named(draft.replaces or "", scopes)) and named.hold:
            draft = draft if may_change(named.scope_key) else replace(draft, replaces=None)
        if older := self.replaced_by(draft, scopes):
            hold = hold or _hold_to_replace(older, draft)
        covering = self._covering(draft, scopes)
        same = next((rule for rule in covering if rule.status is RuleStatus.ACTIVE), None)
        if same and (hold or older in (None, same)):
            adds_guard = _brings_a_guard(draft, same) and may_change(same.scope_key)
            return self._add_guard(same, draft) if adds_guard else None
        duplicates = self._store.duplicates(draft.text, scopes.keys)
        theirs = (
            r for r in duplicates if r.scope_key == draft.scope_key or may_change(r.scope_key)
        )
        if hold and (waiting := next((rule for rule in theirs if rule.hold), None)):
            return self._raise(waiting, replace(draft, replaces=older.id if older else None), hold)
        return self._take(draft, scopes, hold)

    def _take(self, draft: Rule, scopes: AgentScopes, hold: PendingReason | None) -> RuleResult:
        named, older = self.named(draft.replaces or "", scopes), self.replaced_by(draft, scopes)
        draft = replace(draft, replaces=older.id if older else None)
        if self._store.turned_down(draft):
            raise Declined("turned_down")
        if hold is PendingReason.INFERRED and older and older.stated:
            hold = PendingReason.CONFLICT
        with self._rules.changing(RuleAction.PROPOSED if hold else RuleAction.SAVED):
            result = self._rules.take(draft, scopes.keys, hold)
            waiting = named and self._store.get(named.id)
            if waiting and waiting.id != result.rule.id and _supersedes(draft, waiting):
                self._store.close(waiting, RuleStatus.REPLACED)
            return result

    def _raise(self, waiting: Rule, draft: Rule, hold: PendingReason) -> RuleResult | None:
        """A waiting rule has come up again. The person is asked about that only once."""
        if waiting.hold in (PendingReason.REPEATED, PendingReason.FULL):
            return None
        if _is_later(draft, waiting):
            hold = PendingReason.REPEATED
        elif waiting.hold in ASKED:
            return None
        with self._rules.changing(RuleAction.PROPOSED) as change:
            return RuleResult(self._rules.hold(replace(draft, id=waiting.id), hold), change)

    def _add_guard(self, rule: Rule, draft: Rule) -> RuleResult:
        """A rule that had to be said again is worth enforcing. That leaves nothing to undo."""
        with self._rules.changing(RuleAction.PROPOSED):
            offered = replace(rule, guard=draft.guard or rule.guard, evidence=draft.evidence)
            return RuleResult(self._store.put(offered), None)

    def _covering(self, draft: Rule, scopes: AgentScopes) -> list[Rule]:
        """The live rules that say the same to the same agents, or to more."""
        same = self._store.duplicates(draft.text, scopes.keys)
        return [r for r in same if r.scope_key.covers(draft.scope_key)]


def _hold_to_replace(older: Rule, draft: Rule) -> PendingReason | None:
    if older.enforced:  # whatever the check says, only the person ends a guard
        return PendingReason.LOOSENS
    return PendingReason.CONFLICT if older.stated and _is_later(older, draft) else None


def _supersedes(draft: Rule, waiting: Rule) -> bool:
    is_waiting = waiting.status is RuleStatus.PENDING
    return is_waiting and (draft.stated or not waiting.stated)


def _brings_a_guard(draft: Rule, same: Rule) -> bool:
    if same.guard:
        return not same.enforced and _is_later(draft, same)
    return draft.guard is not None


def _is_later(one: Rule, other: Rule) -> bool:
    return one.evidence.at > other.evidence.at
