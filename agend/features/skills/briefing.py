"""Tells agents which skills they have."""

from functools import partial

from adapters.redaction.redactor import Redactor
from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.services.knowledge.skill_library import SkillLibrary
from memory.skills import index


def install(library: SkillLibrary, redact: Redactor, briefing: Briefing) -> None:
    briefing.add("skills", partial(_brief, library, redact))


def _brief(library: SkillLibrary, redact: Redactor, agent: Agent, told: BriefingState) -> Brief:
    skills, own = library.skills_of(agent), agent.cli.backend.skill_folders if agent.cli else ()
    return Brief(*index.brief(skills, told.state, redact, lost=told.lost, cli_lists=own))
