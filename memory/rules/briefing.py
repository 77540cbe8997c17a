"""What to tell a conversation now, given what it has been told already."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

from memory.scopes import Scope

HEADING = (
    "Standing rules from the person you work for, kept by AgEnD. Follow them without mentioning "
    "this note. Where two disagree, an agent rule outranks a project rule, and that a user rule."
)
ADDED = "More standing rules from the person you work for:"
WITHDRAWN = "These standing rules are withdrawn. They no longer apply, so stop following them:"


@dataclass(frozen=True, slots=True)
class BriefedRule:
    scope: Scope
    text: str


@dataclass(frozen=True, slots=True)
class KnownRules:
    """What a conversation has been told."""

    rules: tuple[BriefedRule, ...] = ()
    withdrawn: tuple[str, ...] = ()  # by the latest briefing, which may not have arrived

    def dumps(self) -> str:
        return json.dumps(astuple(self))

    @classmethod
    def loads(cls, state: str) -> Self:
        rules, withdrawn = json.loads(state)
        return cls(
            tuple(BriefedRule(Scope(scope), text) for scope, text in rules), tuple(withdrawn)
        )


def brief(
    known: KnownRules, rules: Sequence[BriefedRule], *, lost: bool = False
) -> tuple[str, KnownRules]:
    """The news, empty if there is none, and what is known once it is told.

    `lost` means that a compaction or a failed turn may have taken what was said before.
    """
    news = [rule for rule in rules if lost or rule not in known.rules]
    believed = [*(known.withdrawn if lost else ()), *(rule.text for rule in known.rules)]
    in_force = {rule.text for rule in rules}
    withdrawn = tuple(text for text in dict.fromkeys(believed) if text not in in_force)
    lines = []
    if withdrawn:
        lines += [WITHDRAWN, *(f"- {text}" for text in withdrawn)]
    if news:
        lines += [ADDED if known.rules and not lost else HEADING]
        lines += [f"- ({rule.scope}) {rule.text}" for rule in news]
    return "\n".join(lines), KnownRules(tuple(rules), withdrawn)
