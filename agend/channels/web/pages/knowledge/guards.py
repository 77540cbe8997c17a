"""Guards, in force or on offer, with the calls that each acted on."""

from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from agend.channels.web.pages.knowledge.choices import Choices, one_page
from agend.channels.web.pages.page import Part
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.messaging.buttons import Button
from agend.services.guards.changes import change_buttons
from agend.services.guards.in_force import ActiveGuard, GuardsInForce
from agend.services.guards.listing import GuardEntry, GuardListing
from agend.services.guards.stops import Stop
from agend.services.knowledge.scopes import scopes_at_desk
from memory.rules.policy import Rules
from memory.rules.store import Rule

PAGE_SIZE = 30


@dataclass(frozen=True, slots=True)
class GuardCard:
    lines: list[str]  # what it does, why if that is known, and its facts
    enforced: bool
    fired: int
    stops: list[Stop]
    buttons: list[Button]
    link: str  # to its rule; empty for one from fleet.yaml


@dataclass(eq=False, repr=False)
class GuardList:
    text: Translator
    redact: Redactor
    agents: Agents
    rules: Rules
    in_force: GuardsInForce

    def parts(self, choices: Choices) -> list[Part]:
        listing = self._listing(choices.agent)
        found = [
            entry
            for entry in listing.entries()
            if choices.only in ("", "enforced" if entry.enforced else "enforceable")
            and choices.matches(*entry.lines(self.text))
        ]
        shown, below = one_page(found, PAGE_SIZE, choices)
        warnings = listing.warnings(self.text) if found else []
        cards = [
            Part(f"guard-{one.rule.id if one.rule else n}", "guard", self._card(one, choices))
            for n, one in enumerate(shown)
        ]
        return [Part("warnings", "warnings", warnings)] * bool(warnings) + cards + below

    def card_of(self, rule: Rule) -> GuardCard:
        assert rule.guard
        return self._card(self._listing("").entry_for(ActiveGuard(rule.guard, rule)), Choices())

    def _listing(self, name: str) -> GuardListing:
        agent = self.agents.named(name) if name else None
        scopes = scopes_at_desk(self.agents, agent)
        return GuardListing(self.rules, self.in_force, self.agents, agent, scopes)

    def _card(self, entry: GuardEntry, choices: Choices) -> GuardCard:
        """Enforce is only beside the open rule, where its effect on past calls is shown."""
        return GuardCard(
            [self.redact(line) for line in entry.lines(self.text)],
            entry.enforced,
            entry.counts.fired,
            self.in_force.stops(entry.key),
            change_buttons(entry, self.text) if entry.enforced else [],
            choices.link(rule=entry.rule.id) if entry.rule else "",
        )
