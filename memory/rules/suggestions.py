"""Puts the bullets of someone's file up for approval. None takes effect by itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memory.errors import Declined
from memory.rules.import_export import MAX_IMPORTED_RULES
from memory.rules.policy import Rules
from memory.rules.store import LIVE, PendingReason, Rule, RuleAction, RuleStatus
from memory.scopes import Scope, ScopeKey
from memory.text import gist

_TURNED_DOWN = (RuleStatus.REJECTED, RuleStatus.FORGOTTEN, RuleStatus.REPLACED)


@dataclass(frozen=True, slots=True)
class Skipped:
    line: int
    text: str  # it may hold a secret
    why: Declined


@dataclass(slots=True)
class Suggested:
    waiting: list[Rule] = field(default_factory=list)
    known: int = 0
    turned_down: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    left_over: int = 0  # for when fewer rules wait


def suggest(rules: Rules, scope_key: ScopeKey, bullets: Sequence[tuple[int, str]]) -> Suggested:
    """Each bullet comes with the number of its line."""
    if len(bullets) > MAX_IMPORTED_RULES:
        raise Declined("too_many_rules", limit=MAX_IMPORTED_RULES)
    found, fates = Suggested(), _fates(rules, scope_key)
    with rules.changing(RuleAction.IMPORTED):
        for line, text in bullets:
            if (fate := fates.get(key := gist(text))) in LIVE:
                found.known += 1
            elif fate in _TURNED_DOWN:
                found.turned_down += 1
            elif found.left_over:
                found.left_over += 1
            else:
                try:
                    rule = Rule(scope_key, rules.checked(text))
                    found.waiting.append(rules.hold(rule, PendingReason.APPROVAL))
                    fates[key] = RuleStatus.PENDING
                except Declined as why:
                    if why.reason == "too_many_pending":
                        found.left_over = 1
                    else:
                        found.skipped.append(Skipped(line, text, why))
    return found


def _fates(rules: Rules, scope_key: ScopeKey) -> dict[str, RuleStatus]:
    """By gist, what became of each wording, also where its rule has since been edited or moved.

    Only this scope's history counts, so that a file rejected for one can be imported for another.
    """
    steps = rules.store.revisions_in(scope_key)
    last = {step.after.id: step for step in steps}
    now = {
        rule_id: rule.status
        for rule_id, step in last.items()
        # Undoing an import turns nothing down.
        if (step.action, step.after.status) != (RuleAction.UNDONE, RuleStatus.FORGOTTEN)
        and (rule := rules.store.get(rule_id))
    }
    fates = {gist(step.after.text): now[step.after.id] for step in steps if step.after.id in now}
    everyones = rules.store.select([RuleStatus.ACTIVE], [ScopeKey(Scope.USER)])
    live = [*everyones, *rules.store.select(LIVE, [scope_key])]
    return fates | {gist(rule.text): rule.status for rule in live}
