"""Puts the invented past of history.yaml into the fleet's own stores."""

import random
from datetime import date, timedelta

import yaml

from adapters.session import Json
from agend.app import App
from agend.demo.busy.scenes import FOLDER
from agend.services.knowledge.scopes import scopes_of
from agend.services.task_board import Task
from agend.services.usage.store import WORK, Totals, UsageRow, UsageStore
from agend.stored import Codec
from memory.guards.guard import Guard
from memory.journal import EntryKind
from memory.proposals import Proposal, ProposalKind
from memory.provenance import Evidence
from memory.rules.store import PendingReason, Rule
from memory.scopes import Scope
from memory.skills.bundle import version_of

DAYS = 14
DAY_SECONDS = 86_400
REVIEW_SHARE = 0.04  # of an agent's cost


def invent(fleet: App) -> None:
    history = yaml.safe_load((FOLDER / "history.yaml").read_bytes())
    with fleet.db.transaction():
        for rule in history["rules"]:
            _add_rule(fleet, rule)
        for proposal in history["proposals"]:
            _add_proposal(fleet, proposal)
        for schedule in history["schedules"]:
            fleet.server.answer("schedule.add", {"changes": schedule})
        for task in history["tasks"]:
            fleet.task_board.save(Codec[Task]().decode(task))
        _add_usage(fleet, history["usage"], history["near_the_limit"])


def _evidence(fleet: App, written: Json) -> Evidence:
    at = fleet.clock() - written.get("days_ago", 0.1) * DAY_SECONDS
    return Evidence(written["agent"], written["quote"], EntryKind.USER, at)


def _add_rule(fleet: App, written: Json) -> None:
    scope_key = scopes_of(fleet.agents[written["agent"]]).key(Scope(written["scope"]))
    rule = Rule(
        scope_key,
        written["text"],
        stated=True,
        evidence=_evidence(fleet, written),
        guard=Guard.model_validate(written["guard"]) if "guard" in written else None,
        enforced=written.get("enforced", False),
    )
    waits = PendingReason(written["waits"]) if "waits" in written else None
    fleet.knowledge.rules.take(rule, [scope_key], waits)


def _add_proposal(fleet: App, written: Json) -> None:
    agent, kind = fleet.agents[written["agent"]], ProposalKind(written["kind"])
    skills = {skill.name: skill for skill in fleet.skills.skills_of(agent)}
    is_skill = kind is ProposalKind.SKILL
    proposal = Proposal(
        kind,
        scopes_of(agent).key(Scope.PROJECT),
        written["name"],
        written["change"],
        written["summary"],
        base_version=version_of(skills[written["name"]].location.read()) if is_skill else "",
        target="" if is_skill else str(fleet.home.wiki),
        evidence=_evidence(fleet, written),
    )
    fleet.knowledge.offer(proposal)


def _add_usage(fleet: App, usual: dict[str, float], near_the_limit: str) -> None:
    store, chance = UsageStore(fleet.db), random.Random(0)
    today = fleet.text.local(fleet.clock()).date()
    limit = fleet.config.current.defaults.cost_guard.daily_limit_usd

    def add(day: date, agent: str, purpose: str, dollars: float) -> None:
        totals = Totals(
            turns=round(dollars * 4) if purpose == WORK else 0,
            input_tokens=round(dollars * chance.uniform(500_000, 700_000)),
            output_tokens=round(dollars * chance.uniform(12_000, 18_000)),
            cost_usd=dollars,
        )
        store.add(day, day, UsageRow(agent, fleet.agents[agent].settings.backend, purpose, totals))

    for day in (today - timedelta(days=back) for back in range(DAYS)):
        effort = 0.6 if day == today else 0.25 if day.weekday() >= 5 else 1
        for agent, dollars in usual.items():
            if (day, agent) == (today, near_the_limit):
                add(day, agent, WORK, limit * 0.87)
                continue
            spent = dollars * effort * chance.uniform(0.5, 1.4)
            add(day, agent, WORK, spent)
            add(day, agent, "review", spent * REVIEW_SHARE)
