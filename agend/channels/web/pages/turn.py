"""The foot of a conversation: the turn that is running, and what waits behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from agend.channels.web.pages.page import Part
from agend.channels.web.pages.timeline import Said, said
from agend.channels.web.tabs import Tabs
from agend.fleet.agent import Agent, State
from agend.fleet.inbox import Stage
from agend.fleet.turn import PROGRESS_KEY
from agend.fleet.work import Origin
from agend.messaging.messages import ProgressView
from memory.journal import MAX_MESSAGE_CHARS, shorten

QUEUED_SHOWN = 20  # at each stage


@dataclass(frozen=True, slots=True)
class Waiting:
    said: Said
    stage: Stage


def progress_of(agent: Agent, tabs: Tabs) -> ProgressView | None:
    turn, view = agent.turn or agent.outside_turn, tabs.progress.get(agent.address.thread)
    if not (turn and view and view.key == PROGRESS_KEY + turn.id):
        return None
    return None if view.waiting and not agent.waiting_for else view  # it has just been answered


def turn_parts(agent: Agent, tabs: Tabs, redact: Callable[[str], str]) -> list[Part]:
    parts, draft = [], tabs.drafts.get(agent.address.thread)
    if agent.turn and draft and (words := draft.read()):
        parts.append(Part("draft", "draft", words))
    if agent.turn or agent.state is State.WORKING:
        parts.append(Part("progress", "progress", progress_of(agent, tabs)))
    for stage in (Stage.ANSWERING, Stage.STEERING, Stage.QUEUED, Stage.HELD):
        for work in agent.inbox.at(stage, QUEUED_SHOWN):
            if work.origin is Origin.PERSON:
                rest = work.text.replace(work.words, "", 1)
                waiting = Waiting(
                    said(0, _shown(work.words, redact), _shown(rest, redact), work.speaker), stage
                )
                parts.append(Part(f"work:{work.id}", "waiting", waiting))
    return parts


@lru_cache(maxsize=8 * QUEUED_SHOWN)
def _shown(text: str, redact: Callable[[str], str]) -> str:
    """As the journal will have it."""
    return shorten(redact(text), MAX_MESSAGE_CHARS)
