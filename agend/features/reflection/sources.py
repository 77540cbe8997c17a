"""An agent's wiki and skills, as a review reads them."""

from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.briefing import Brief, BriefingState
from agend.home import Home
from agend.services.knowledge.skill_library import SkillLibrary
from memory.scopes import AgentScopes
from memory.skills.bundle import MAIN, version_of
from memory.skills.catalogue import Skill
from memory.skills.errors import SkillError
from memory.wiki import Wiki
from reflection.review.prompts import SkillView


def wiki_of(home: Home, agent: Agent) -> Wiki:
    own = agent.configured.wiki_path
    return Wiki(agent.configured.working_directory / own if own else home.wiki)


def point_to_wiki(home: Home, agent: Agent, told: BriefingState) -> Brief | None:
    index = wiki_of(home, agent).index
    if (told.state == str(index) and not told.lost) or not index.is_file():
        return None
    note = f"The wiki's index is {index}. Look there when you need background on this project."
    return Brief(note, str(index))


def skill_views(
    agents: Agents, library: SkillLibrary, scopes: AgentScopes, used: frozenset[str]
) -> list[SkillView]:
    agent = agents.get(scopes.agent)
    return [_view(skill, skill.name in used) for skill in library.skills_of(agent)] if agent else []


def _view(skill: Skill, used: bool) -> SkillView:
    try:
        bundle = skill.location.read()
    except SkillError:
        bundle = {}  # approving a change to it will say why
    text = (bundle[MAIN].text or "") if used and MAIN in bundle else ""
    version = version_of(bundle) or skill.stamp
    return SkillView(skill.name, skill.location.scope_key.scope, skill.description, version, text)
