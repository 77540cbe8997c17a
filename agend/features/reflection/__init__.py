"""Background reviews, and the proposals that they leave for the person."""

from functools import partial

from agend.features.memory.shared import knowledge_of, scopes_of
from agend.features.reflection import commands, requests
from agend.features.reflection.planner import Planner
from agend.features.reflection.reviews import reviews_of, wiki_of
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Brief, Told


def install(fleet: Fleet) -> None:
    reviews_of(fleet).install()
    Planner(fleet).install()
    commands.install(fleet)
    requests.install(fleet)
    fleet.tables.briefers["wiki"] = _point_to_wiki
    fleet.tables.status.append(partial(_status, fleet))


def _point_to_wiki(agent: Agent, told: Told) -> Brief | None:
    index = wiki_of(agent).index
    if (told.state == str(index) and not told.lost) or not index.is_file():
        return None
    note = f"The wiki's index is {index}. Look there when you need background on this project."
    return Brief(note, str(index))


def _status(fleet: Fleet, agent: Agent | None) -> str:
    waiting = knowledge_of(fleet).waiting(scopes_of(agent) if agent else None)
    return fleet.text("reflection.status", count=len(waiting)) if waiting else ""
