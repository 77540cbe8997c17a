"""Tells agents which skills they have, and counts each use."""

from functools import partial

from adapters.events import Category, ToolStarted
from adapters.redaction.redactor import Redactor
from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.events import Observed
from agend.services.knowledge.skill_library import SkillLibrary
from memory.skills import index


def install(library: SkillLibrary, redact: Redactor, briefing: Briefing, bus: Bus) -> None:
    briefing.add("skills", partial(_brief, library, redact))
    bus.subscribe(Observed, partial(_count_use, library))


def _brief(library: SkillLibrary, redact: Redactor, agent: Agent, told: BriefingState) -> Brief:
    return Brief(*index.brief(library.skills_of(agent), told.state, redact, lost=told.lost))


def _count_use(library: SkillLibrary, seen: Observed) -> None:
    call = seen.event
    if not isinstance(call, ToolStarted) or call.category is not Category.SKILL:
        return
    if seen.turn and not seen.turn.counted:
        return  # reading a draft is no use of the skill
    namesakes = [skill for skill in library.skills_of(seen.agent) if skill.name == call.subject]
    if used := min(namesakes, key=lambda skill: skill.main not in call.paths, default=None):
        library.history.count_use(used.location)
