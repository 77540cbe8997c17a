"""One rule beside the list: its words to edit, where to move it, its guard and its history."""

from dataclasses import dataclass, field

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
from agend.services.knowledge.scopes import readers_of, scopes_of
from agend.services.knowledge.versions import pinned, rule_version
from agend.services.knowledge.views import headings, scope_name
from memory.rules.policy import MAX_RULE_CHARS, Rules
from memory.rules.store import LIVE, Rule, RuleStatus
from memory.scopes import EVERYONE, Scope, ScopeKey

HISTORY_STEPS = 20
REUSE_SECONDS = 30

Destinations = dict[ScopeKey, str]  # each as `/memory move` takes it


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
    _destinations: Recent[Destinations] = field(init=False)

    def __post_init__(self) -> None:
        self._trials = Recent(self.text.clock, REUSE_SECONDS)
        self._destinations = Recent(self.text.clock, REUSE_SECONDS)

    def parts(self, choices: Choices, person: Person) -> list[Part]:
        if not choices.rule:
            return []
        text, close = self.text, choices.link(rule="")
        if (rule := self.rules.store.get(choices.rule)) is None:
            return [Part("no-rule", "no_rule", close)]
        shown = OpenRule(
            rule.id,
            pinned(rule.id, rule_version(rule)),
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
        if not (rule.guard and (offer := self.offers.offer(rule, self.agents))):
            return None
        examples = [(one.at, one.agent, example(rule.guard, one)) for one in offer.examples]
        warnings = unenforced(readers_of(self.agents, rule.scope_key), self.text)
        return Trial(offer.line, examples, warnings, offer.buttons[0])

    def _moves(self, rule: Rule, person: Person) -> dict[Scope, list[tuple[str, str]]]:
        """By kind of scope: the words of the command, and their label."""
        settings = (one.configured for one in self.agents.values())
        fleet = tuple((one.name, one.working_directory, one.memory_project) for one in settings)
        found = {own_scope(person): "user", EVERYONE: "everyone"}
        found |= self._destinations.get(fleet, self._of_agents)
        moves: dict[Scope, list[tuple[str, str]]] = {}
        for key, name in sorted(headings(found, self.text).items(), key=lambda one: one[0].rank):
            if key != rule.scope_key:
                moves.setdefault(key.scope, []).append((found[key], name))
        return moves

    def _of_agents(self) -> Destinations:
        """A project goes by an agent in it, since two folders can have one name."""
        return {
            scopes.key(scope): f"{scope} {scopes.agent}"
            for scopes in map(scopes_of, self.agents.values())
            for scope in (Scope.PROJECT, Scope.AGENT)
        }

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
