"""Keeps each conversation up to date with the rules, and /status with those that wait."""

from functools import partial

from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.commands import Context
from agend.fleet.events import AgentsChanged
from agend.locales import Translator
from agend.messaging.people import People
from agend.services.knowledge.access import scopes_among
from agend.services.knowledge.scopes import scopes_in_turn
from agend.services.status import StatusLines
from memory.rules.briefing import BriefedRule, KnownRules, brief
from memory.rules.policy import Rules
from memory.rules.store import Rule


def install(
    rules: Rules,
    people: People,
    text: Translator,
    briefing: Briefing,
    status: StatusLines,
    bus: Bus,
) -> None:
    briefing.add("memory", partial(_brief, rules, people))
    status.add("memory", partial(_status, rules, people, text))
    status.add_for_fleet("memory", partial(_fleet_status, rules))
    bus.subscribe(AgentsChanged, lambda _: rules.admit_waiting())  # a budget may have grown


def _brief(rules: Rules, people: People, agent: Agent, told: BriefingState) -> Brief:
    """When another person speaks, the last one's own rules are withdrawn."""
    holding = rules.active(scopes_in_turn(agent, people))
    overridden = {rule.replaces for rule in holding if rule.scope_key.is_personal}
    active = [BriefedRule(r.scope_key.scope, r.text) for r in holding if r.id not in overridden]
    known = KnownRules.loads(told.state) if told.state else KnownRules()
    news, known = brief(known, active, lost=told.lost)
    return Brief(news, known.dumps())


def _status(rules: Rules, people: People, text: Translator, agent: Agent) -> str:
    return _waiting(rules.pending(scopes_in_turn(agent, people)), text)


def _fleet_status(rules: Rules, context: Context) -> str:
    return _waiting(rules.pending(scopes_among(context.agents, context.person)), context.text)


def _waiting(pending: list[Rule], text: Translator) -> str:
    return text("memory.status", count=len(pending)) if pending else ""
