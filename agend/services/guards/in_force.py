"""Which guards hold for an agent, and what they say to a tool call. Needs no running fleet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adapters.session import ToolCall
from agend.config import Instance
from agend.config.live import LiveConfig
from agend.services.guards.testing import tests_passed
from agend.stored import Key, Model, Store
from memory.db import Database
from memory.guards.guard import Guard
from memory.guards.matching import matching
from memory.rules.store import Rule, RuleStatus, RuleStore
from memory.scopes import AgentScopes, Scope, ScopeKey, project_of


class Counts(Model):
    fired: int = 0  # it stopped a call, asked about one, or sent a turn back
    overridden: int = 0  # it asked, and the person allowed the call


COUNTS = Key[dict[str, Counts]]("guards.counts", {})  # by `ActiveGuard.key`


@dataclass(frozen=True, slots=True)
class ActiveGuard:
    guard: Guard
    rule: Rule | None = None  # None when it comes from fleet.yaml
    instance: str = ""  # in fleet.yaml, the instance that has it; empty under `defaults`

    @property
    def key(self) -> str:
        """Rewording a reason does not make another guard."""
        if self.rule:
            return self.rule.id
        what = self.guard.model_dump_json(exclude={"reason", "action"}, exclude_defaults=True)
        return f"{self.instance}:{what}"

    @property
    def reason(self) -> str:
        """In the person's words. Empty when they gave none."""
        return self.guard.reason or (self.rule.text if self.rule else "")

    @property
    def scope_key(self) -> ScopeKey:
        if self.rule:
            return self.rule.scope_key
        return ScopeKey(Scope.AGENT, self.instance) if self.instance else ScopeKey(Scope.USER)


@dataclass(frozen=True, slots=True)
class Verdict:
    action: Literal["allow", "ask", "deny"] = "allow"
    by: ActiveGuard | None = None  # set unless the call is allowed


@dataclass(eq=False, repr=False)
class GuardsInForce:
    """Everything is read afresh. An agent is given by its settings; None is the whole fleet."""

    db: Database
    config: LiveConfig

    def of(self, agent: Instance | None) -> list[ActiveGuard]:
        """Those of fleet.yaml, then those of rules."""
        config = self.config.current
        found = [ActiveGuard(guard) for guard in config.guards]
        for one in [agent] if agent else config.instances.values():
            found += [ActiveGuard(guard, instance=one.name) for guard in one.guards]
        return found + self._of_rules(agent, enforced=True)

    def verdict(self, agent: Instance | None, call: ToolCall) -> Verdict:
        """A guard that denies outranks one that asks. With no agent, those that all have count."""
        guards = [one for one in self.of(agent) if agent or one.scope_key.scope is Scope.USER]
        covering = [
            one
            for one in _covering(guards, agent, call)
            if not (one.guard.unless and agent and tests_passed(Store(self.db, agent.name)))
        ]
        strictest = min(covering, key=lambda one: one.guard.action != "deny", default=None)
        return Verdict(strictest.guard.action, strictest) if strictest else Verdict()

    def counts(self) -> dict[str, Counts]:
        """By `ActiveGuard.key`. A guard that never fired has none."""
        return Store(self.db).get(COUNTS)

    def count(self, guard: ActiveGuard, *, fired: int = 0, overridden: int = 0) -> None:
        counts = self.counts()
        old = counts.get(guard.key, Counts())
        new = Counts(fired=old.fired + fired, overridden=old.overridden + overridden)
        Store(self.db).set(COUNTS, counts | {guard.key: new})

    def _of_rules(self, agent: Instance | None, *, enforced: bool) -> list[ActiveGuard]:
        keys = None
        if agent:
            project = project_of(agent.working_directory, agent.memory_project)
            keys = AgentScopes(agent.name, project).keys
        rules = RuleStore(self.db).select([RuleStatus.ACTIVE], keys)
        return [ActiveGuard(r.guard, r) for r in rules if r.guard and r.enforced == enforced]


def _covering(
    guards: list[ActiveGuard], agent: Instance | None, call: ToolCall
) -> list[ActiveGuard]:
    directory = agent.working_directory if agent else Path.cwd()
    matched = set(matching((one.guard for one in guards), call, directory)) if guards else set()
    return [one for one in guards if one.guard in matched] if matched else []
