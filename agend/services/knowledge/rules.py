"""Deciding on a rule, and the words for where one stands."""

from agend.locales import Translator
from agend.services.knowledge.pending import Decided
from agend.services.knowledge.versions import find_rule
from agend.services.knowledge.views import scope_name
from agend.wording import clip
from memory.rules.policy import RuleResult, Rules
from memory.rules.store import PendingReason, Rule, RuleRevision, RuleStatus
from memory.scopes import Scopes

BRIEF_CHARS = 60


def decide(
    rules: Rules, scopes: Scopes | None, text: Translator, typed_id: str, approve: bool
) -> Decided:
    rule = find_rule(rules, typed_id, scopes)
    if approve:
        result = rules.approve(rule)
        key = "memory.tap_full" if result.rule.hold is PendingReason.FULL else "memory.tap_saved"
        return Decided(saved(result, text), text(key, rule=brief(rule)), result.change)
    typed, tapped = (
        text("memory.rejected", id=rule.id),
        text("memory.tap_rejected", rule=brief(rule)),
    )
    return Decided(typed, tapped, rules.reject(rule).change)


def saved(result: RuleResult, text: Translator) -> str:
    rule = result.rule
    if not result.change:
        return text("memory.known", id=rule.id)
    key = "memory.waits_for_room" if rule.hold is PendingReason.FULL else "memory.saved"
    return text(key, id=rule.id, scope_key=scope_name(rule.scope_key, text))


def brief(rule: Rule) -> str:
    return clip(rule.text, BRIEF_CHARS)


def why_it_waits(rule: Rule, rules: Rules, text: Translator) -> list[str]:
    if not rule.hold:
        return []
    lines = [text(f"memory.hold_{rule.hold}", agent=rule.evidence.agent)]
    if (older := rules.store.get(rule.replaces)) and older.status is RuleStatus.ACTIVE:
        key = "learning.would_end_guard" if rule.ends_guard_of(older) else "memory.would_replace"
        lines.append(text(key, id=older.id, rule=older.text))
    return lines


def action_name(step: RuleRevision, text: Translator) -> str:
    if step.after.status is RuleStatus.REPLACED:
        return text("memory.is_replaced")
    return text(f"memory.action_{step.action}")
