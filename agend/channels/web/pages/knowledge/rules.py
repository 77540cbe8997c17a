"""The rules in force, by scope."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from agend.channels.web.pages.knowledge.choices import Choices, one_page
from agend.channels.web.pages.page import Part
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.services.guards.views import effect
from agend.services.knowledge.scopes import scopes_at_desk
from agend.services.knowledge.versions import pinned_rule, rule_version
from agend.services.knowledge.views import headings, source_name
from memory.provenance import Evidence
from memory.rules.policy import Rules
from memory.rules.store import Rule

PAGE_SIZE = 100


@dataclass(frozen=True, slots=True)
class Origin:
    agent: str
    date: str
    quote: str
    source: str  # whose words the quote is

    @classmethod
    def of(cls, evidence: Evidence, text: Translator) -> Self:
        source = source_name(evidence, text) if evidence.quote else ""
        return cls(evidence.agent, text.dated(evidence.at), evidence.quote, source)


@dataclass(frozen=True, slots=True)
class RuleRow:
    id: str
    pin: str
    text: str
    origin: Origin
    standing: str  # of its guard: enforced or enforceable. Empty if it has none
    link: str
    is_open: bool


@dataclass(eq=False, repr=False)
class RuleList:
    text: Translator
    agents: Agents
    rules: Rules

    def parts(self, choices: Choices) -> list[Part]:
        agent = self.agents.named(choices.agent) if choices.agent else None
        rules = self.rules.active(scopes_at_desk(self.agents, agent))
        names = headings({rule.scope_key for rule in rules}, self.text)
        found = [
            rule
            for rule in sorted(rules, key=lambda rule: rule.scope_key.rank)
            if choices.only in ("", rule.scope_key.scope, _standing(rule))
            and choices.matches(
                rule.id, rule.text, rule.evidence.quote, names[rule.scope_key], self._effect(rule)
            )
        ]
        shown, below = one_page(found, PAGE_SIZE, choices)
        counts, parts = Counter(rule.scope_key for rule in found), []
        for rule in shown:
            if count := counts.pop(rule.scope_key, 0):
                parts.append(Part(f"scope-{rule.id}", "heading", (names[rule.scope_key], count)))
            # With its version, so that a tick does not carry over to other words.
            parts.append(Part(f"{rule.id}-{rule_version(rule)}", "rule", self._row(rule, choices)))
        return parts + below

    def _row(self, rule: Rule, choices: Choices) -> RuleRow:
        return RuleRow(
            rule.id,
            pinned_rule(rule),
            rule.text,
            Origin.of(rule.evidence, self.text),
            _standing(rule),
            link=choices.link(rule=rule.id),
            is_open=rule.id == choices.rule,
        )

    def _effect(self, rule: Rule) -> str:
        return effect(rule.guard, self.text) if rule.guard else ""


def _standing(rule: Rule) -> str:
    return "enforced" if rule.enforced else "enforceable" if rule.guard else ""
