"""Rules: telling agents about them, and letting the person manage them."""

from functools import partial

from agend.features.memory import commands, requests
from agend.features.memory.shared import knowledge_of, scopes_of
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted, Reconfigured
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Brief, Told
from memory.rules.briefing import BriefedRule, KnownRules, brief


def install(fleet: Fleet) -> None:
    fleet.tables.briefers["memory"] = _brief
    fleet.tables.status.append(partial(_status, fleet))
    for happening in (FleetStarted, Reconfigured):
        fleet.bus.subscribe(happening, lambda _: knowledge_of(fleet).rules.admit_waiting())
    commands.install(fleet)
    requests.install(fleet)


def _brief(agent: Agent, told: Told) -> Brief:
    rules = knowledge_of(agent.fleet).rules.active(scopes_of(agent))
    known = KnownRules.loads(told.state) if told.state else KnownRules()
    news, known = brief(
        known, [BriefedRule(r.scope_key.scope, r.text) for r in rules], lost=told.lost
    )
    return Brief(news, known.dumps())


def _status(fleet: Fleet, agent: Agent | None) -> str:
    pending = knowledge_of(fleet).rules.pending(scopes_of(agent) if agent else None)
    return fleet.text("memory.status", count=len(pending)) if pending else ""
