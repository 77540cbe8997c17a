"""Rules in words, and deciding on them, for chat and the command line alike."""

from collections.abc import Iterable

from agend.locales import Translator
from agend.services.knowledge.lists import ListEntry
from agend.services.knowledge.views import evidence, headings, scope_name, when
from memory.rules.policy import RuleResult, Rules
from memory.rules.store import PendingReason, Rule, RuleStatus
from memory.scopes import AgentScopes

HISTORY_LINES = 12


def entries(listed: Iterable[Rule], rules: Rules, text: Translator) -> list[ListEntry]:
    ordered = sorted(listed, key=lambda rule: rule.scope_key.rank)
    heading = headings((rule.scope_key for rule in ordered), text)
    return [ListEntry(r.id, heading[r.scope_key], _line(r, rules, text)) for r in ordered]


def decide(
    rules: Rules, scopes: AgentScopes | None, text: Translator, typed_id: str, approve: bool
) -> str:
    rule = rules.find(typed_id, scopes)
    if approve:
        return saved(rules.approve(rule), text)
    return text("memory.rejected", id=rules.reject(rule).rule.id)


def saved(result: RuleResult, text: Translator) -> str:
    rule = result.rule
    if not result.change:
        return text("memory.known", id=rule.id)
    key = "memory.waits_for_room" if rule.hold is PendingReason.FULL else "memory.saved"
    return text(key, id=rule.id, scope_key=scope_name(rule.scope_key, text))


def state(rule: Rule, text: Translator) -> str:
    return f"{rule.id} · {text(f'memory.is_{rule.status}')} · {rule.text}"


def details(rule: Rule, rules: Rules, text: Translator) -> str:
    lines = [
        state(rule, text),
        scope_name(rule.scope_key, text, whole=True),
        *_why_it_waits(rule, rules, text),
        *evidence(rule.evidence, text),
        "",
        text("memory.history"),
    ]
    for step in rules.store.history(rule)[-HISTORY_LINES:]:
        action = text(f"memory.action_{step.action}")
        if step.after.status is RuleStatus.REPLACED:
            action = text("memory.is_replaced")
        scope = text(f"memory.scope_{step.after.scope_key.scope}")
        lines.append(f"{when(step.at)} · {action} · {step.after.id} ({scope}) {step.after.text}")
    return "\n".join(lines)


def _line(rule: Rule, rules: Rules, text: Translator) -> str:
    return "\n   ↳ ".join([rule.text, *_why_it_waits(rule, rules, text)])


def _why_it_waits(rule: Rule, rules: Rules, text: Translator) -> list[str]:
    if not rule.hold:
        return []
    lines = [text(f"memory.hold_{rule.hold}", agent=rule.evidence.agent)]
    if (older := rules.store.get(rule.replaces)) and older.status is RuleStatus.ACTIVE:
        lines.append(text("memory.would_replace", id=older.id, rule=older.text))
    return lines
