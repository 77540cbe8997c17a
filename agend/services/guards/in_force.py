"""Which guards hold for an agent, and what they say to a tool call. Needs no running fleet."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from adapters.session import ToolCall
from agend.config import FIRST_CHANNEL, Instance
from agend.config.live import LiveConfig
from agend.messaging.people import People
from agend.services.guards.stops import Outcome, Stop, Stops
from agend.services.guards.testing import TEST_STATE, effects_of
from agend.services.hops import speaker_of
from agend.stored import Key, Model, Store
from memory.db import Database
from memory.guards.guard import Guard
from memory.guards.matching import matching
from memory.rules.store import Rule, RuleStore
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
        agents = [agent] if agent else self.config.current.instances.values()
        return self.in_file(agents) + self._of_rules(agent, enforced=True)

    def in_file(self, agents: Iterable[Instance]) -> list[ActiveGuard]:
        own = (ActiveGuard(guard, instance=one.name) for one in agents for guard in one.guards)
        return [*map(ActiveGuard, self.config.current.guards), *own]

    def verdict(
        self, agent: Instance | None, call: ToolCall, guards: list[ActiveGuard] | None = None
    ) -> Verdict:
        """A guard that denies outranks one that asks. `guards` saves reading them again."""
        covering = self._broken(self.of(agent) if guards is None else guards, agent, call)
        strictest = min(covering, key=lambda one: one.guard.action != "deny", default=None)
        return Verdict(strictest.guard.action, strictest) if strictest else Verdict()

    def unenforced(self, agent: Instance, call: ToolCall) -> list[ActiveGuard]:
        """Of the rules whose guard is only on offer, those that the call would break."""
        return self._broken(self._of_rules(agent, enforced=False), agent, call)

    def stops(self, key: str) -> list[Stop]:
        """By `ActiveGuard.key`. Newest first."""
        return Stops(Store(self.db)).of(key)

    def record(self, guard: ActiveGuard, agent: str, outcome: Outcome, call: str = "") -> None:
        """`call` must be redacted."""
        stop = Stop(at=self.config.text.clock(), agent=agent, outcome=outcome, call=call)
        Stops(Store(self.db)).add(guard.key, stop)

    def counts(self) -> dict[str, Counts]:
        """By `ActiveGuard.key`. A guard that never fired has none."""
        return Store(self.db).get(COUNTS)

    def count(self, guard: ActiveGuard, *, fired: int = 0, overridden: int = 0) -> None:
        counts = self.counts()
        old = counts.get(guard.key, Counts())
        new = Counts(fired=old.fired + fired, overridden=old.overridden + overridden)
        Store(self.db).set(COUNTS, counts | {guard.key: new})

    def _of_rules(self, agent: Instance | None, *, enforced: bool) -> list[ActiveGuard]:
        """An owner's own guards hold whoever speaks, or admitting someone would be a way round."""
        keys, people = None, People(self.db, self.config)
        if agent:
            speaker = speaker_of(Store(self.db, agent.name), agent, people)
            owners = (*people.owners(FIRST_CHANNEL), *people.owners(agent.channel_id))
            project = project_of(agent.working_directory, agent.memory_project)
            keys = AgentScopes(agent.name, project, speaker, owners).keys
        rules = RuleStore(self.db).guarded(keys, enforced=enforced)
        return [ActiveGuard(rule.guard, rule) for rule in rules if rule.guard]

    def _broken(
        self, guards: list[ActiveGuard], agent: Instance | None, call: ToolCall
    ) -> list[ActiveGuard]:
        directory = agent.working_directory if agent else Path.cwd()
        matched = matching([one.guard for one in guards], call, directory) if guards else []
        if excusable := [guard for guard in matched if guard.unless]:
            state = Store(self.db, agent.name).get(TEST_STATE) if agent else TEST_STATE.default
            # While a write waits, the failure of a later test may be among what is not stored.
            passed = state.passed and not self.db.write_errors
            excused = [one for one in excusable if _is_tested(one, call, directory, passed)]
            matched = [guard for guard in matched if guard not in excused]
        return [one for one in guards if one.guard in found] if (found := set(matched)) else []


def _is_tested(guard: Guard, call: ToolCall, directory: Path, passed: bool) -> bool:
    """In `npm test && git commit` the commit is, and in `sed -i … && git commit` it is not."""
    if not call.command:
        return passed
    line = effects_of(call.command, directory, passed=passed)
    untested = replace(call, command="\n".join(line.untested))
    return (passed or line.tests) and not (line.untested and matching([guard], untested, directory))
