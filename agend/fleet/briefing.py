"""What AgEnD tells a model: standing instructions, and news before each turn.

Parts are joined in the order of their names.
"""

import contextlib
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace

import structlog

from agend.fleet.agent import Agent
from agend.fleet.retries import explain_masks

log = structlog.get_logger()

SETTING = (
    "You are run by AgEnD. The person writes to you from a chat, usually on a phone, and may "
    "miss what you say between tool calls: make each turn's last message complete and short."
)


@dataclass(frozen=True, slots=True)
class BriefingState:
    """What a briefer has said in this conversation."""

    state: str | None  # from its last `Brief`; None when it has said nothing
    lost: bool  # a compaction or a failed turn may have removed it, so say it all again


@dataclass(frozen=True, slots=True)
class Brief:
    text: str  # goes to the model with the next prompt; may be empty
    state: str


Briefer = Callable[[Agent, BriefingState], Brief | None]


class Briefing:
    def __init__(self) -> None:
        self._instructions: dict[str, Callable[[Agent], str]] = {}
        self._briefers: dict[str, Briefer] = {}

    def add_instructions(self, name: str, instruct: Callable[[Agent], str]) -> None:
        """Part of the system prompt. A change in it restarts the agent's CLI."""
        self._instructions[name] = instruct

    def add(self, name: str, briefer: Briefer) -> None:
        """It is asked before every turn, so it must be quick, and must change nothing."""
        self._briefers[name] = briefer

    def instructions(self, agent: Agent) -> str:
        parts = (self._instructions[name](agent) for name in sorted(self._instructions))
        return "\n\n".join(filter(None, [_persona(agent), *parts]))

    def news(self, agent: Agent) -> str:
        """What to tell the model with its next prompt, which now counts as told."""
        conversation = agent.conversation
        text, told = self._gather(agent, lost=conversation.briefing_lost)
        agent.conversation = replace(conversation, told=told, briefing_lost=False)
        return text

    def recall(self, agent: Agent) -> str:
        """All of it again, in the middle of a turn."""
        text, told = self._gather(agent, lost=True)
        with contextlib.suppress(sqlite3.OperationalError):  # the next turn repeats it anyway
            agent.conversation = replace(agent.conversation, told=told)
        return text

    def _gather(self, agent: Agent, *, lost: bool) -> tuple[str, dict[str, str]]:
        told, texts = dict(agent.conversation.told), []
        for name in sorted(self._briefers):
            try:
                brief = self._briefers[name](agent, BriefingState(told.get(name), lost))
            except Exception:  # the turn is worth more than one part of its briefing
                log.exception("briefer failed", agent=agent.name, briefer=name)
                continue
            if brief is not None:
                texts.append(brief.text)
                told[name] = brief.state
        return explain_masks("\n\n".join(filter(None, texts))), told


def _persona(agent: Agent) -> str:
    settings = agent.configured
    lines = [
        f"{SETTING} Your instance name is {agent.name}.",
        f"You go by {settings.display_name}." if settings.display_name else "",
        f"Your role: {settings.description}" if settings.description else "",
        settings.system_prompt,
    ]
    return "\n".join(filter(None, lines))
