"""Rules in words, for chat and the command line alike."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from agend.features.memory.listing import Item
from agend.locales import Translator
from memory.provenance import Evidence
from memory.rules.policy import Rules
from memory.rules.store import PendingReason, Rule, RuleStatus
from memory.scopes import Scope, ScopeKey

HISTORY_LINES = 12


def when(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}"


def from_home(path: Path | str) -> str:
    home, text = f"{Path.home()}/", str(path)
    return f"~/{text.removeprefix(home)}" if text.startswith(home) else text


def scope_name(scope_key: ScopeKey, text: Translator, *, whole: bool = False) -> str:
    """A project with no name goes by its folder's, since a whole path does not suit a phone."""
    folder = Path(scope_key.owner).name if scope_key.owner.startswith("/") and not whole else ""
    return text(f"memory.scope_name_{scope_key.scope}", owner=folder or from_home(scope_key.owner))


def headings(scope_keys: Iterable[ScopeKey], text: Translator) -> dict[ScopeKey, str]:
    """Names that tell these scopes apart."""
    names = {scope_key: scope_name(scope_key, text) for scope_key in scope_keys}
    uses = Counter(names.values())
    return {
        scope_key: scope_name(scope_key, text, whole=uses[name] > 1)
        for scope_key, name in names.items()
    }


def items(listed: Iterable[Rule], rules: Rules, text: Translator) -> list[Item]:
    ordered = sorted(
        listed, key=lambda r: (list(Scope).index(r.scope_key.scope), r.scope_key.owner)
    )
    heading = headings((rule.scope_key for rule in ordered), text)
    return [Item(r.id, heading[r.scope_key], _line(r, rules, text)) for r in ordered]


def saved(rule: Rule, text: Translator) -> str:
    key = "memory.waits_for_room" if rule.hold is PendingReason.FULL else "memory.saved"
    return text(key, id=rule.id, scope_key=scope_name(rule.scope_key, text))


def state(rule: Rule, text: Translator) -> str:
    return f"{rule.id} · {text(f'memory.is_{rule.status}')} · {rule.text}"


def evidence(found: Evidence, text: Translator) -> list[str]:
    lines = [text("memory.origin", agent=found.agent or "agend memory", date=when(found.at))]
    if found.quote:
        source = text(f"memory.source_{found.source or 'missing'}")
        lines.append(text("memory.quote", source=source, quote=found.quote))
    return lines


def details(rule: Rule, rules: Rules, text: Translator) -> str:
    lines = [state(rule, text), scope_name(rule.scope_key, text, whole=True)]
    lines += [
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
