"""Puts letters in agents' queues, and shows people that it has."""

from collections.abc import Sequence

from agend.features.cooperation.letters import Kind, Letter
from agend.fleet.agent import Agent
from agend.fleet.channel import MIRROR, Message
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin, Work
from agend.wording import clip
from memory.journal import shorten

SUBJECT_CHARS = 100
NAMES_CHARS = 120
COPY_CHARS = 3_000  # fits one Telegram message


def subject_of(fleet: Fleet, text: str) -> str:
    return clip(fleet.redact(text), SUBJECT_CHARS)


def deliver(fleet: Fleet, letters: Sequence[Letter], *, insist: bool = False) -> None:
    """Copies of one letter. Unless told to `insist`, a full queue raises `UserError`."""
    for letter in letters:
        if target := fleet.agents.get(letter.target):
            (_queue if insist else Agent.submit)(target, letter.as_work())
    _show(fleet, letters)


def notify(agent: Agent, news: str) -> None:
    """Start a turn with AgEnD's own words."""
    _queue(agent, Work(Origin.AGENT, f"[AgEnD] {news}"))


def line_for(fleet: Fleet, letters: Sequence[Letter]) -> str:
    first = letters[0]
    targets = clip(", ".join(letter.target for letter in letters), NAMES_CHARS)
    key = f"cooperation.line_{first.kind}"
    return fleet.text(key, sender=first.sender, target=targets, subject=first.subject)


def _queue(agent: Agent, work: Work) -> None:
    """Past the queue's limit, for what the agent is owed."""
    agent.inbox.add(work)
    agent.stir()


def _show(fleet: Fleet, letters: Sequence[Letter]) -> None:
    first, line = letters[0], line_for(fleet, letters)
    body = fleet.redact(first.body)
    copy = shorten(body, COPY_CHARS) if body != first.subject else ""
    if sender := fleet.agents.get(first.sender):
        has_no_reader = first.kind is Kind.REPORT and first.target not in fleet.agents
        fleet.chat.post(Message(sender.place, line, details=body if has_no_reader else ""))
    for letter in letters:
        if target := fleet.agents.get(letter.target):
            fleet.chat.post(Message(target.place, line_for(fleet, [letter])))
    fleet.chat.post(Message(MIRROR, line, details=copy))
