"""Adding, changing and removing stored guards, for the chat and the command line alike.

A stored guard lives on a rule. One that is added by hand gets a rule that says the same in words,
so that agents know of it before they run into it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import ValidationError

from agend.locales import Translator
from agend.services.guards.views import exists_for_guard, rule_for
from memory.errors import Declined
from memory.guards.errors import GuardDeclined
from memory.guards.guard import Guard
from memory.rules.policy import RuleResult, Rules
from memory.rules.store import Rule, RuleAction, RuleStatus
from memory.scopes import ScopeKey


@dataclass(eq=False, repr=False)
class GuardEditor:
    text: Translator
    rules: Rules

    def add(self, scope_key: ScopeKey, guard: Guard, agent: str = "") -> RuleResult:
        """Where a rule of this scope has a guard for the same thing, this takes its place."""
        rules, wording = self.rules, self.rules.checked(rule_for(guard, self.text))
        for rule in rules.store.select([RuleStatus.ACTIVE], [scope_key]):
            if rule.guard and _about(rule.guard) == _about(guard):
                reason = guard.reason or rule.guard.reason
                return self.enforce(rule, guard.model_copy(update={"reason": reason}))
        with rules.changing(RuleAction.SAVED) as change:
            rule = rules.add(scope_key, wording, agent).rule
            if rule.status is not RuleStatus.ACTIVE:
                raise Declined("no_room", limit=rules.budget(scope_key))
            if rule.guard:  # rules are compared without case, and `-d` is not `-D`
                raise GuardDeclined("worded_alike", rule=rule.text)
            return RuleResult(rules.enforce(rule, guard).rule, change)

    def enforce(self, rule: Rule, guard: Guard) -> RuleResult:
        if rule.enforced and rule.guard == guard:
            return RuleResult(rule, None)
        if exists_for_guard(rule):
            rule = replace(rule, text=self.rules.checked(rule_for(guard, self.text)))
        return self.rules.enforce(rule, guard)

    def remove(self, rule: Rule) -> RuleResult:
        return self.rules.forget(rule) if exists_for_guard(rule) else self.rules.relax(rule)


def checked_guard(fields: Mapping[str, object]) -> Guard:
    try:
        return Guard.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
    if problem["type"] == "string_too_long":
        raise GuardDeclined("too_long", field=problem["loc"][0], limit=problem["ctx"]["max_length"])
    raise GuardDeclined("invalid", problem=problem["msg"].removeprefix("Value error, "))


def _about(guard: Guard) -> tuple[object, ...]:
    return guard.command.split(), guard.edit, guard.tool, guard.finish
