"""Rules in words."""

from collections.abc import Iterable

from agend.locales import Translator
from agend.services.guards.views import effect
from agend.services.knowledge.lists import ListEntry
from agend.services.knowledge.rules import action_name, why_it_waits
from agend.services.knowledge.versions import rule_version
from agend.services.knowledge.views import evidence, from_home, headings, scope_name
from agend.wording import clip
from memory.rules.policy import Rules
from memory.rules.store import LIVE, PendingReason, Rule, RuleStatus

HISTORY_LINES = 12
LISTED_CHARS = 140
QUOTE_CHARS = 600  # so that an opened rule stays one message


def entries(
    listed: Iterable[Rule], rules: Rules, text: Translator, *, whole: bool = False
) -> list[ListEntry]:
    """Unless `whole`, they leave out what a phone has no room for and a tap shows."""
    ordered = sorted(listed, key=lambda rule: rule.scope_key.rank)
    if not whole:  # what waits only for room would keep what needs a decision off the page
        ordered.sort(key=lambda rule: rule.hold is PendingReason.FULL)
    heading = headings((rule.scope_key for rule in ordered), text)
    line = _whole_line if whole else _short_line
    return [
        ListEntry(r.id, heading[r.scope_key], line(r, rules, text), rule_version(r))
        for r in ordered
    ]


def state(rule: Rule, text: Translator) -> str:
    return f"{rule.id} · {text(f'memory.is_{rule.status}')} · {rule.text}"


def title(rule: Rule, text: Translator) -> str:
    return f"🧠 {scope_name(rule.scope_key, text)}\n{rule.text}"


def opened(rule: Rule, rules: Rules, text: Translator, offer: str) -> str:
    status = text(f"memory.is_{rule.status}")
    standing = [
        "" if rule.status in LIVE else text("memory.not_in_force", status=status),
        *why_it_waits(rule, rules, text),
        *_guard(rule, text),
        offer,
    ]
    origin, *quote = evidence(rule.evidence, text)
    folder = [f"📁 {from_home(owner)}"] if (owner := rule.scope_key.owner).startswith("/") else []
    source = [*folder, *(clip(line, QUOTE_CHARS) for line in quote), f"{origin} · {rule.id}"]
    parts = [title(rule, text), "\n".join(filter(None, standing)), "\n".join(source)]
    return "\n\n".join(filter(None, parts))


def history(rule: Rule, rules: Rules, text: Translator) -> str:
    """A step names the scope and the words only where they differ from the step before."""
    lines, last = [text("memory.history")], None
    for step in rules.store.history(rule)[-HISTORY_LINES:]:
        after, parts = step.after, [text.dated(step.at), action_name(step, text)]
        if not last or last.scope_key != after.scope_key:
            parts.append(scope_name(after.scope_key, text))
        lines.append(" · ".join(parts))
        if not last or last.text != after.text:
            lines.append(f"   ↳ {clip(after.text, LISTED_CHARS)}")
        last = after
    return "\n".join(lines)


def details(rule: Rule, rules: Rules, text: Translator) -> str:
    """For the command line."""
    lines = [
        state(rule, text),
        scope_name(rule.scope_key, text, whole=True),
        *why_it_waits(rule, rules, text),
        *_guard(rule, text),
        *evidence(rule.evidence, text),
        "",
        text("memory.history"),
    ]
    for step in rules.store.history(rule)[-HISTORY_LINES:]:
        action, scope = action_name(step, text), text(f"memory.scope_{step.after.scope_key.scope}")
        when, after = text.dated(step.at), step.after
        lines.append(f"{when} · {action} · {after.id} ({scope}) {after.text}")
    return "\n".join(lines)


def _whole_line(rule: Rule, rules: Rules, text: Translator) -> str:
    return "\n   ↳ ".join([rule.text, *why_it_waits(rule, rules, text), *_guard(rule, text)])


def _short_line(rule: Rule, rules: Rules, text: Translator) -> str:
    """A waiting rule is never cut short: it can be approved from the list."""
    if rule.status is RuleStatus.ACTIVE:
        return "🛡 " * rule.enforced + clip(rule.text, LISTED_CHARS)
    why = why_it_waits(rule, rules, text)
    if rule.hold is PendingReason.APPROVAL:  # the list's title says as much
        why = why[1:]
    return "\n   ↳ ".join([rule.text, *why, *_guard(rule, text)])


def _guard(rule: Rule, text: Translator) -> list[str]:
    if not (rule.guard and rule.enforced and rule.status in LIVE):
        return []
    key = "guards.enforced" if rule.status is RuleStatus.ACTIVE else "memory.will_be_enforced"
    return [text(key, effect=effect(rule.guard, text))]
