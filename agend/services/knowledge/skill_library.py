"""The fleet's skills: which there are, their history, and the one way to change them."""

from collections.abc import Callable
from pathlib import Path

from agend.fleet.agent import Agent
from agend.services.knowledge.scopes import scopes_of
from memory.db import Database
from memory.skills.catalogue import Catalogue, Skill
from memory.skills.history import SkillHistory
from memory.skills.publisher import Publisher


class SkillLibrary:
    def __init__(
        self, db: Database, store: Path, user_home: Path, redact: Callable[[str], str]
    ) -> None:
        self.catalogue = Catalogue(store, user_home)
        self.history = SkillHistory(db, self.catalogue.store, redact)
        self.publisher = Publisher(db, self.history)

    def skills_of(self, agent: Agent) -> list[Skill]:
        return self.catalogue.skills(agent.configured.working_directory, scopes_of(agent).project)
