"""Rules as Markdown: a heading for each scope, a bullet for each rule, the rest in a comment."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from memory.errors import Declined
from memory.rules.policy import Rules
from memory.rules.store import (
    LIVE,
    PendingReason,
    Rule,
    RuleAction,
    RuleStatus,
    from_record,
    to_record,
)
from memory.scopes import Scope, ScopeKey
from memory.text import gist, one_line

MAX_IMPORTED_RULES = 5_000
LATEST_DATE = 2**33  # Unix time; anything later cannot be shown as a date

_HEADING = re.compile(r"##\s+(user|project|agent)\s*(?:[:：]\s*(.+))?", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(.*)")
_ID = re.compile(r"m[0-9a-z]{4}")
_OPEN, _CLOSE = " <!-- agend ", " -->"
_IN_THE_MARKDOWN = ("scope", "owner", "text")


def export(rules: Iterable[Rule]) -> str:
    scope_keys: dict[ScopeKey, list[str]] = {}
    for rule in rules:
        record = {k: v for k, v in to_record(rule).items() if k not in _IN_THE_MARKDOWN}
        comment = json.dumps(record, ensure_ascii=False).replace(">", r"\u003e")
        comment = comment.replace("<", r"\u003c")
        scope_keys.setdefault(rule.scope_key, []).append(f"- {rule.text}{_OPEN}{comment}{_CLOSE}\n")
    ordered = sorted(scope_keys, key=lambda scope_key: scope_key.rank)
    return "# AgEnD memory\n" + "".join(f"\n## {s}\n\n{''.join(scope_keys[s])}" for s in ordered)


def parse(markdown: str, checked: Callable[[str], str]) -> list[Rule]:
    """Plain bullets will do. A line that would otherwise be lost is refused, with its number."""
    rules: list[Rule] = []
    scope_key = None
    for number, line in enumerate(map(str.strip, markdown.split("\n")), 1):
        try:
            if heading := _HEADING.fullmatch(line):
                scope_key = _scope_key(heading)
            elif scope_key and (bullet := _BULLET.fullmatch(line)):
                if len(rules) == MAX_IMPORTED_RULES:
                    raise Declined("too_many_rules", limit=MAX_IMPORTED_RULES)
                rule = _rule(scope_key, bullet[1])
                rules.append(replace(rule, text=checked(rule.text)))
            elif line and line.split()[0] != "#":
                raise Declined("not_a_rule")
        except Declined as refusal:
            raise Declined(refusal.reason, **refusal.values, line=number) from None
    return rules


def restore(rules: Rules, imported: Iterable[Rule], redact: Callable[[str], str]) -> list[Rule]:
    """Add what is missing and update what has the same id, as one change. Returns those rules."""
    live = rules.store.select()
    known = {(rule.scope_key, gist(rule.text)) for rule in live}
    taken: dict[str, Rule] = {}
    with rules.changing(RuleAction.IMPORTED):
        for rule in imported:
            if (key := (rule.scope_key, gist(rule.text))) in known:
                continue
            known.add(key)
            evidence = replace(rule.evidence, quote=redact(one_line(rule.evidence.quote)))
            rule_id = "" if rule.id in taken else rule.id  # a line that was copied, then edited
            rule = replace(rule, id=rule_id, evidence=evidence)
            if rule.status is RuleStatus.PENDING and rule.hold is not PendingReason.FULL:
                rule = rules.hold(rule, rule.hold or PendingReason.APPROVAL)
            else:
                rule = rules.activate(rule)
            taken[rule.id] = rule
    return list(taken.values())


def _scope_key(heading: re.Match[str]) -> ScopeKey:
    scope_key = ScopeKey(Scope(heading[1].lower()), heading[2] or "")
    if bool(scope_key.owner) == (scope_key.scope is Scope.USER):
        raise Declined("not_a_rule")
    return scope_key


def _rule(scope_key: ScopeKey, line: str) -> Rule:
    text, found, comment = one_line(line).rpartition(_OPEN)
    plain = Rule(scope_key, text if found else line, stated=True, status=RuleStatus.ACTIVE)
    if not found:
        return plain
    try:
        defaults = to_record(plain)
        extra = json.loads(comment.removesuffix(_CLOSE))
        rule = from_record(defaults | extra | {key: defaults[key] for key in _IN_THE_MARKDOWN})
        sound = (
            rule.status in LIVE
            and all(_ID.fullmatch(rule_id) for rule_id in (rule.id, rule.replaces or rule.id))
            and all(isinstance(v, str) for v in (rule.evidence.agent, rule.evidence.quote))
            and 0 <= rule.evidence.at < LATEST_DATE
        )
    except (ValueError, TypeError, RecursionError):
        sound = False
    if not sound:
        raise Declined("bad_comment")
    return rule
