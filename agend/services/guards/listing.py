"""The guards that an agent or the fleet has, in force or on offer, and how each is described."""

from dataclasses import dataclass

from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.services.guards.in_force import ActiveGuard, Counts, GuardsInForce
from agend.services.guards.views import effect, exists_for_guard, unenforced
from agend.services.knowledge.scopes import readers_of
from agend.services.knowledge.views import scope_name
from memory.guards.errors import GuardDeclined
from memory.guards.guard import Guard
from memory.rules.policy import Rules
from memory.rules.store import Rule, RuleStatus
from memory.scopes import ScopeKey, Scopes
from memory.text import one_line


@dataclass(frozen=True, slots=True)
class GuardEntry:
    guard: Guard
    scope_key: ScopeKey
    counts: Counts
    rule: Rule | None  # None when it comes from fleet.yaml
    key: str  # its `ActiveGuard.key`

    @property
    def enforced(self) -> bool:
        return self.rule is None or self.rule.enforced

    def lines(self, text: Translator) -> list[str]:
        """What it does; why; and who has it, from where, and how often it has acted."""
        guard, rule, counts = self.guard, self.rule, self.counts
        does = effect(guard, text)
        why = rule.text if rule and not exists_for_guard(rule) else one_line(guard.reason)
        facts = [scope_name(self.scope_key, text)]
        if not rule:
            facts.append("fleet.yaml")
        if self.enforced or counts.fired:
            facts.append(text("guards.fired", count=counts.fired))
        if counts.overridden:
            facts.append(text("guards.overridden", count=counts.overridden))
        headline = does[0].upper() + does[1:] if self.enforced else text("guards.off", effect=does)
        return [headline, *([why] if why else []), " · ".join(facts)]


@dataclass(eq=False, repr=False)
class GuardListing:
    rules: Rules
    in_force: GuardsInForce
    agents: Agents  # those that its reader may see
    subject: Agent | None  # None is all of them
    scopes: Scopes | None  # None is every scope

    def entries(self) -> list[GuardEntry]:
        """Those in force come first."""
        stored = sorted(self.rules.active(self.scopes), key=lambda rule: not rule.enforced)
        guards = self.in_force.in_file(agent.configured for agent in self._subjects())
        guards += [ActiveGuard(rule.guard, rule) for rule in stored if rule.guard]
        counts = self.in_force.counts()
        return [_entry(one, counts) for one in guards]

    def entry(self, rule: Rule) -> GuardEntry:
        assert rule.guard
        return self.entry_for(ActiveGuard(rule.guard, rule))

    def entry_for(self, active: ActiveGuard) -> GuardEntry:
        return _entry(active, self.in_force.counts())

    def find(self, typed: str) -> Rule:
        """The rule of the one stored guard in force that has this pattern or id."""
        typed = one_line(typed)
        found = [one for one in self.entries() if one.enforced and typed in _names(one)]
        stored = [one.rule for one in found if one.rule]
        if not stored:
            raise GuardDeclined("in_fleet_yaml" if found else "unknown", name=typed)
        if len(stored) > 1:
            choices = ", ".join(f"{rule.id} ({rule.scope_key})" for rule in stored)
            raise GuardDeclined("ambiguous", name=typed, choices=choices)
        return stored[0]

    def warnings(self, text: Translator) -> list[str]:
        return unenforced(self._subjects(), text)

    def readers(self, rule: Rule) -> list[Agent]:
        return list(readers_of(self.agents, rule.scope_key))

    def _subjects(self) -> list[Agent]:
        return [self.subject] if self.subject else list(self.agents.values())


def _entry(active: ActiveGuard, counts: dict[str, Counts]) -> GuardEntry:
    key = active.key
    return GuardEntry(active.guard, active.scope_key, counts.get(key, Counts()), active.rule, key)


def _names(entry: GuardEntry) -> set[str]:
    guard = entry.guard
    pattern = one_line(guard.command or guard.edit or guard.tool) or "finish"
    return {pattern, entry.rule.id} if entry.rule else {pattern}


def removal(rule: Rule, text: Translator) -> str:
    """What became of a rule whose guard was removed."""
    assert rule.guard
    key = "guards.turned_off" if rule.status is RuleStatus.ACTIVE else "guards.removed"
    return text(key, effect=effect(rule.guard, text), rule=rule.text)
