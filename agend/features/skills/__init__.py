"""Skills: proposals, the turns that carry them out, and telling agents what they can use."""

from functools import partial

from adapters.events import Category, ToolStarted
from agend.features.reflection.reviews import reviews_of
from agend.features.skills import changes, commands, offers, updates
from agend.features.skills.shared import library_of, skills_of
from agend.fleet.agent import Agent
from agend.fleet.bus import Observed
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Brief, Told
from memory.scopes import AgentScopes
from memory.skills import index
from memory.skills.bundle import MAIN, version_of
from memory.skills.catalogue import Skill
from memory.skills.errors import SkillError
from reflection.review.prompts import SkillView


def install(fleet: Fleet) -> None:
    fleet.tables.briefers["skills"] = _brief
    fleet.bus.subscribe(Observed, _count_use)
    reviews_of(fleet).reviewer.skills = partial(_for_review, fleet)
    for part in (offers, updates, changes, commands):
        part.install(fleet)


def _brief(agent: Agent, told: Told) -> Brief:
    return Brief(*index.brief(skills_of(agent), told.state, agent.fleet.redact, lost=told.lost))


def _count_use(seen: Observed) -> None:
    call = seen.event
    if not isinstance(call, ToolStarted) or call.category is not Category.SKILL:
        return
    if seen.turn and not seen.turn.counted:
        return  # reading a draft is no use of the skill
    namesakes = [skill for skill in skills_of(seen.agent) if skill.name == call.subject]
    if used := min(namesakes, key=lambda skill: skill.main not in call.paths, default=None):
        library_of(seen.agent.fleet).history.count_use(used.location)


def _for_review(fleet: Fleet, scopes: AgentScopes, used: frozenset[str]) -> list[SkillView]:
    agent = fleet.agents.get(scopes.agent)
    return [_view(skill, skill.name in used) for skill in skills_of(agent)] if agent else []


def _view(skill: Skill, used: bool) -> SkillView:
    try:
        bundle = skill.location.read()
    except SkillError:
        bundle = {}  # approving a change to it will say why
    text = bundle[MAIN].text if used and MAIN in bundle else ""
    version = version_of(bundle) or skill.stamp
    return SkillView(
        skill.name, skill.location.scope_key.scope, skill.description, version, text or ""
    )
