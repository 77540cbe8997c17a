"""One rule beside the list: its words to edit, where to move it, its guard and its history."""

from dataclasses import dataclass, field
from typing import NamedTuple

from agend.channels.web.pages.knowledge.choices import Choices
from agend.channels.web.pages.knowledge.guards import GuardCard, GuardList
from agend.channels.web.pages.knowledge.recent import Recent
from agend.channels.web.pages.knowledge.rules import Origin
from agend.channels.web.pages.page import Part
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.messaging.buttons import Button
from agend.messaging.people import Person
from agend.services.guards.offers import GuardOffers, example
from agend.services.guards.views import unenforced
from agend.services.knowledge.access import own_scope
from agend.services.knowledge.rules import action_name, why_it_waits
from agend.services.knowledge.scopes import scopes_of
from agend.services.knowledge.versions import pinned_rule
from agend.services.knowledge.views import headings, scope_name
from memory.rules.policy import MAX_RULE_CHARS, Rules
from memory.rules.store import LIVE, Rule, RuleStatus
from memory.scopes import EVERYONE, Scope, ScopeKey

HISTORY_STEPS = 20
TRIAL_SECONDS = 30
SCOPES_SECONDS = 600


class NamedScope(NamedTuple):
    name: str
    readers: list[str]


@dataclass(frozen=True, slots=True)
class Trial:
    """What a guard on offer would have done."""

    line: str
    examples: list[tuple[float, str, str]]  # when, by whom, and the call
    warnings: list[str]
    enforce: Button


@dataclass(frozen=True, slots=True)
class OpenRule:
    id: str
    pin: str
    text: str
    scope: str
    status: RuleStatus
    origin: Origin
    waits: list[str]
    close: str
    limit: int = MAX_RULE_CHARS


@dataclass(eq=False, repr=False)
class RulePanel:
    text: Translator
    agents: Agents
    rules: Rules
    offers: GuardOffers
    guards: GuardList
    _trials: Recent[Trial | None] = field(init=False)
    _fleet_scopes: Recent[dict[ScopeKey, NamedScope]] = field(init=False)

    def __post_init__(self) -> None:
        self._trials = Recent(self.text, TRIAL_SECONDS)
        self._fleet_scopes = Recent(self.text, SCOPES_SECONDS)

    def prepare(self) -> None:
        """Does the slowest part of opening a rule beforehand."""
        self._scopes()

    def parts(self, choices: Choices, person: Person) -> list[Part]:
        if not choices.rule:
            return []
        text, close = self.text, choices.link(rule="")
        if (rule := self.rules.store.get(choices.rule)) is None:
            return [Part("no-rule", "no_rule", close)]
        shown = OpenRule(
            rule.id,
            pinned_rule(rule),
            rule.text,
            scope_name(rule.scope_key, text, whole=True),
            rule.status,
            Origin.of(rule.evidence, text),
            why_it_waits(rule, self.rules, text),
            close,
        )
        parts = [Part(f"open-{rule.id}", "open_rule", shown)]
        if rule.guard and rule.status is RuleStatus.ACTIVE:
            parts.append(Part("open-guard", "open_guard", self._guard(rule)))
        if rule.status in LIVE:
            move = shown.pin, self._moves(rule, person)
            parts += [Part(f"edit-{rule.id}", "edit", shown), Part(f"move-{rule.id}", "move", move)]
        return [*parts, Part("history", "history", self._history(rule))]

    def _guard(self, rule: Rule) -> tuple[GuardCard, Trial | None]:
        return self.guards.card_of(rule), self._trials.get(rule, lambda: self._trial(rule))

    def _trial(self, rule: Rule) -> Trial | None:
        names = self._scopes().get(rule.scope_key, NamedScope("", [])).readers
        is_for_all = rule.scope_key.scope is Scope.USER
        readers = [self.agents[name] for name in (self.agents if is_for_all else names)]
        if not (rule.guard and (offer := self.offers.offer_for(rule, readers))):
            return None
        examples = [(one.at, one.agent, example(rule.guard, one)) for one in offer.examples]
        return Trial(offer.line, examples, unenforced(readers, self.text), offer.buttons[0])

    def _moves(self, rule: Rule, person: Person) -> dict[Scope, list[tuple[str, str]]]:
        """By kind: each scope as `/memory move` takes it, and its name.

        A project goes by an agent in it, since two folders can have one name.
        """
        moves: dict[Scope, list[tuple[str, str]]] = {}
        for key, words in {own_scope(person): "user", EVERYONE: "everyone"}.items():
            if key != rule.scope_key:
                moves.setdefault(Scope.USER, []).append((words, scope_name(key, self.text)))
        for key, (name, readers) in self._scopes().items():
            if key != rule.scope_key:
                moves.setdefault(key.scope, []).append((f"{key.scope} {readers[0]}", name))
        return moves

    def _scopes(self) -> dict[ScopeKey, NamedScope]:
        """Those of every project and agent. Finding an agent's project takes the disk."""
        settings = (one.configured for one in self.agents.values())
        fleet = tuple((one.name, one.working_directory, one.memory_project) for one in settings)
        return self._fleet_scopes.get(fleet, self._find_scopes)

    def _find_scopes(self) -> dict[ScopeKey, NamedScope]:
        readers: dict[ScopeKey, list[str]] = {}
        for scopes in map(scopes_of, self.agents.values()):
            for scope in (Scope.PROJECT, Scope.AGENT):
                readers.setdefault(scopes.key(scope), []).append(scopes.agent)
        names = headings(sorted(readers, key=lambda key: key.rank), self.text)
        return {key: NamedScope(name, readers[key]) for key, name in names.items()}

    def _history(self, rule: Rule) -> list[tuple[float, str, str, str]]:
        """Newest first. A step has the scope and the words only where it changed them."""
        steps, last = [], None
        for step in self.rules.store.history(rule)[-HISTORY_STEPS:]:
            now = step.after
            is_moved = not last or last.scope_key != now.scope_key
            scope = scope_name(now.scope_key, self.text) if is_moved else ""
            words = now.text if not last or last.text != now.text else ""
            steps.append((step.at, action_name(step, self.text), scope, words))
            last = now
        return steps[::-1]
