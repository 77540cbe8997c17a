"""Keeps each conversation up to date with the rules, and /status with those that wait."""

from functools import partial

from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged
from agend.locales import Translator
from agend.services.knowledge.scopes import scopes_of
from agend.services.status import StatusLines
from memory.rules.briefing import BriefedRule, KnownRules, brief
from memory.rules.policy import Rules


def install(
    rules: Rules, text: Translator, briefing: Briefing, status: StatusLines, bus: Bus
) -> None:
    briefing.add("memory", partial(_brief, rules))
    status.add("memory", partial(_status, rules, text))
    bus.subscribe(AgentsChanged, lambda _: rules.admit_waiting())  # a budget may have grown


def _brief(rules: Rules, agent: Agent, told: BriefingState) -> Brief:
    active = [BriefedRule(r.scope_key.scope, r.text) for r in rules.active(scopes_of(agent))]
    known = KnownRules.loads(told.state) if told.state else KnownRules()
    news, known = brief(known, active, lost=told.lost)
    return Brief(news, known.dumps())


def _status(rules: Rules, text: Translator, agent: Agent | None) -> str:
    pending = rules.pending(scopes_of(agent))
    return text("memory.status", count=len(pending)) if pending else ""
