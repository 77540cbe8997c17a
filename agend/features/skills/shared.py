"""The fleet's skills, and the words for what goes wrong with them."""

from functools import cache
from pathlib import Path

from agend.features.memory.shared import scopes_of
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.locales import Translator
from memory.skills.catalogue import Catalogue, Skill
from memory.skills.errors import SkillError
from memory.skills.history import SkillHistory
from memory.skills.publisher import Publisher


class Library:
    def __init__(self, fleet: Fleet) -> None:
        self.catalogue = Catalogue(fleet.home.skills, Path.home())
        self.history = SkillHistory(fleet.db, self.catalogue.store, fleet.redact.real)
        self.publisher = Publisher(fleet.db, self.history)


@cache
def library_of(fleet: Fleet) -> Library:
    return Library(fleet)


def skills_of(agent: Agent) -> list[Skill]:
    catalogue = library_of(agent.fleet).catalogue
    return catalogue.skills(agent.configured.working_directory, scopes_of(agent).project)


def explain(error: SkillError, text: Translator) -> str:
    return text(f"skills.{error.reason}", **error.values)
