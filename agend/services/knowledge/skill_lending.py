"""Gives each agent's CLI that agent's skills, and no others, for its own skill tool."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.session import LentSkills
from agend.fleet.agent import Agent
from agend.home import Home
from agend.services.knowledge.skill_library import SkillLibrary
from memory.skills import index
from memory.skills.lending import lend, lending_version

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class SkillLending:
    home: Home
    library: SkillLibrary
    _written: dict[str, tuple[str, frozenset[str]]] = field(default_factory=dict)  # by agent

    def to(self, agent: Agent) -> LentSkills:
        return LentSkills(self.home.lent_skills(agent.name), partial(self._refresh, agent))

    async def _refresh(self, agent: Agent, own: frozenset[str]) -> str:
        skills = index.offered(self.library.skills_of(agent))
        version = lending_version(skills)  # of the CLI's own too, whose repairs need a reload
        folder = self.to(agent).skills
        if self._written.get(agent.name) == (version, own) and folder.is_dir():
            return version
        lent = [skill for skill in skills if skill.source not in own]
        try:
            await asyncio.to_thread(lend, lent, folder)
        except OSError as error:
            log.warning("cannot lend skills", agent=agent.name, reason=str(error))
            return ""
        self._written[agent.name] = version, own
        return version
