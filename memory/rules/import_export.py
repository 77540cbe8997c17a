"""Rules as Markdown: a heading for each scope, a bullet for each rule, the rest in a comment."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from pydantic import ValidationError

from memory.errors import Declined
from memory.guards.guard import Guard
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


def is_export(markdown: str, *, for_agents: bool = False) -> bool:
    """Whether it is meant to be in this format, in which rules take effect without approval.

    With `for_agents`, its name says that a CLI reads it, and `## Project: Shop` is only a heading.
    """
    headings = [line for line in map(str.strip, markdown.split("\n")) if line.startswith("##")]
    scoped = [found[1] for found in map(_HEADING.fullmatch, headings) if found and _is_whole(found)]
    as_exported = [word for word in scoped if word.islower()]
    if for_agents:
        return 0 < len(as_exported) == len(headings)
    return bool(as_exported) or 0 < len(scoped) == len(headings) or _OPEN in markdown


def export(rules: Iterable[Rule]) -> str:
    scope_keys: dict[ScopeKey, list[str]] = {}
    for rule in rules:
        record = {k: v for k, v in to_record(rule).items() if k not in _IN_THE_MARKDOWN}
        del record["guard"], record["enforced"]
        if rule.guard:
            record |= {"guard": json.loads(rule.guard.dumps()), "enforced": rule.enforced}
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
                if rule.guard:
                    _check_guard(rule.guard, checked)
                rules.append(replace(rule, text=checked(rule.text)))
            elif line and line.split()[0] != "#":
                raise Declined("not_a_rule")
        except Declined as refusal:
            raise Declined(refusal.reason, **refusal.values, line=number) from None
    return rules


def restore(rules: Rules, imported: Iterable[Rule], redact: Callable[[str], str]) -> list[Rule]:
    """Add what is missing and update what has the same id, as one change. Returns those rules."""
    live = rules.store.select()
    known = {(rule.scope_key, gist(rule.text)): rule.id for rule in live}
    taken: dict[str, Rule] = {}
    with rules.changing(RuleAction.IMPORTED):
        for rule in imported:
            if (key := (rule.scope_key, gist(rule.text))) in known:
                if (same := rules.store.get(known[key])) and _with_guard(same, rule) != same:
                    taken[same.id] = rules.store.put(_with_guard(same, rule))
                continue
            evidence = replace(rule.evidence, quote=redact(one_line(rule.evidence.quote)))
            rule_id = "" if rule.id in taken else rule.id  # a line that was copied, then edited
            rule = replace(rule, id=rule_id, evidence=evidence)
            if (old := rules.store.get(rule_id)) and old.status in LIVE:
                guarded = _with_guard(old, rule)
                rule = replace(rule, guard=guarded.guard, enforced=guarded.enforced)
            if rule.status is RuleStatus.PENDING and rule.hold is not PendingReason.FULL:
                rule = rules.hold(rule, rule.hold or PendingReason.APPROVAL)
            else:
                rule = rules.activate(rule)
            taken[rule.id], known[key] = rule, rule.id
    return list(taken.values())


def _with_guard(old: Rule, new: Rule) -> Rule:
    """`old` with the guard of `new`. An import removes nothing, so it turns no guard off."""
    if new.guard and (new.enforced or not old.enforced):
        return replace(old, guard=new.guard, enforced=new.enforced)
    return old


def _is_whole(heading: re.Match[str]) -> bool:
    """After `user` there is a person's id, or nothing for everyone."""
    return (heading[2] or "0").isdecimal() if heading[1].lower() == Scope.USER else bool(heading[2])


def _scope_key(heading: re.Match[str]) -> ScopeKey:
    if not _is_whole(heading):
        raise Declined("not_a_rule")
    return ScopeKey(Scope(heading[1].lower()), heading[2] or "")


def _rule(scope_key: ScopeKey, line: str) -> Rule:
    text, found, comment = one_line(line).rpartition(_OPEN)
    plain = Rule(scope_key, text if found else line, stated=True, status=RuleStatus.ACTIVE)
    if not found:
        return plain
    try:
        defaults = to_record(plain)
        extra = json.loads(comment.removesuffix(_CLOSE))
        record = defaults | extra | {key: defaults[key] for key in _IN_THE_MARKDOWN}
        rule = from_record(record | {"guard": None})
        said = rule.evidence
        sound = (
            rule.status in LIVE
            and all(_ID.fullmatch(rule_id) for rule_id in (rule.id, rule.replaces or rule.id))
            and all(isinstance(v, str) for v in (said.agent, said.quote, said.person))
            and 0 <= said.at < LATEST_DATE
        )
    except (ValueError, TypeError, RecursionError):
        sound = False
    if not sound:
        raise Declined("bad_comment")
    return replace(rule, guard=_guard(record["guard"], record["enforced"]))


def _guard(fields: object, enforced: object) -> Guard | None:
    if not isinstance(enforced, bool) or (enforced and fields is None):
        raise Declined("bad_guard", problem="`enforced` must be true or false, and needs a guard")
    try:
        return None if fields is None else Guard.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
        raise Declined("bad_guard", problem=problem) from None


def _check_guard(guard: Guard, checked: Callable[[str], str]) -> None:
    """It is shown to people and models as its rule is, so it may hold no secret either."""
    for words in (guard.command, guard.edit, guard.tool, guard.reason):
        if any(character.isalnum() for character in words):
            checked(words)
