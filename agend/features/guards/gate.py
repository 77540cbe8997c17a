"""Decides each tool call before it runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from adapters.events import Cause, Failure
from adapters.redaction.redactor import Redactor
from adapters.session import ToolCall
from agend.background import Background
from agend.config import Instance
from agend.features.guards import refusals
from agend.features.guards.breaches import Breaches
from agend.features.guards.cards import GuardCards, described
from agend.features.guards.protection import changes_guards
from agend.features.guards.testing import TestTracker
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import Noted
from agend.fleet.failures import explain
from agend.fleet.recorder import storable
from agend.fleet.sessions import SessionManager
from agend.fleet.spec import GateStage, Specs
from agend.health import Health, Issue
from agend.locales import Translator
from agend.services.guards import views
from agend.services.guards.in_force import ActiveGuard, GuardsInForce
from agend.services.guards.stops import Outcome
from agend.wording import clip
from memory.db import Database
from memory.rules.policy import RulesChanged

REASON_CHARS = 100


@dataclass(eq=False, repr=False)
class GuardGate:
    db: Database
    bus: Bus
    text: Translator
    redact: Redactor
    agents: Agents
    background: Background
    sessions: SessionManager
    guards: GuardsInForce
    cards: GuardCards
    tests: TestTracker
    breaches: Breaches

    def install(self, specs: Specs, health: Health) -> None:
        specs.gates[GateStage.GUARDS], specs.is_guarded = self._check, self._is_guarded
        self.bus.subscribe(RulesChanged, self._stop_the_unchecked)
        health.add_check(self._issues)

    def _is_guarded(self, agent: Agent) -> bool:
        return bool(self.guards.of(agent.configured))

    async def _check(self, agent: Agent, call: ToolCall) -> str | None:
        """An adapter's `Gate`: if this raises, or waits for the disk, the call does not run."""
        settings = _settings_in_use(agent)
        guards = self.guards.of(settings)
        verdict = self.guards.verdict(settings, call, guards)
        self.cards.saw(agent, call)
        if verdict.by:
            await self.db.persist(partial(self.guards.count, verdict.by, fired=1))
            self.breaches.handled(agent, verdict.by)
        if verdict.by and verdict.action == "deny":
            return await self._stop(agent, call, verdict.by)
        config_path, directory = self.guards.config.current.path, settings.working_directory
        is_change = changes_guards(call, config_path, directory, guarded=bool(guards))
        if verdict.by or is_change:
            refusal = await self.cards.ask(agent, call, verdict.by, is_change=is_change)
            if verdict.by:
                await self._record(agent, call, verdict.by, "refused" if refusal else "allowed")
            if refusal:
                return refusal
            if verdict.by:
                await self.db.persist(partial(self.guards.count, verdict.by, overridden=1))
            now = self.guards.verdict(settings, call)  # the answer may have taken hours
            if now.by and now.action == "deny":
                return await self._stop(agent, call, now.by)
        if any(one.guard.unless for one in guards):
            await self.tests.let_by(agent, call)
        return None

    async def _record(
        self, agent: Agent, call: ToolCall, by: ActiveGuard, outcome: Outcome
    ) -> None:
        _, shown = described(call, agent.directory_in_use)
        shown = shown if call.command else f"{call.name} {shown}".strip()
        shown = self.redact(storable(shown))
        await self.db.persist(partial(self.guards.record, by, agent.name, outcome, shown))

    async def _stop(self, agent: Agent, call: ToolCall, by: ActiveGuard) -> str:
        await self._record(agent, call, by, "stopped")
        line = self.text("enforcing.stopped", target=views.target(by.guard, self.text))
        if by.reason:
            line += f" · {clip(self.redact(by.reason), REASON_CHARS)}"
        await self.db.persist(partial(self.bus.publish, Noted(agent, line)))
        return refusals.stopped(by)

    def _stop_the_unchecked(self, _: RulesChanged) -> None:
        for agent in self.agents.values():
            if agent.cli and agent.cli.session.gate_problem:
                self.background.spawn(partial(self.sessions.tighten, agent))

    def _issues(self) -> Iterator[Issue]:
        for agent in self.agents.values():
            if agent.gate_problem and self._is_guarded(agent):
                reason, remedy = explain(agent, Failure(Cause.UNGUARDED), self.text)
                yield Issue(f"{reason} ({self.redact(agent.gate_problem)})", remedy, agent.name)


def _settings_in_use(agent: Agent) -> Instance:
    settings = agent.configured
    if agent.directory_in_use != settings.working_directory:
        return settings.model_copy(update={"working_directory": agent.directory_in_use})
    return settings
