"""Somebody at the phone, who writes to the agents and taps whatever gets the work going again."""

import re
import time
from dataclasses import dataclass

from benchmarks.faults.model import ANSWER

KINDS = ("JOB", "TOOL", "TOOL", "STEER")
QUOTED = re.compile(r"\n\n📋 (?s:.*)|\n💬 .*")
MOST_UNANSWERED = 3  # for each agent
GOING_ON = ("Continue", "Retry", "Run", "Restart", "Approve")
CANCELLED, STEERED, STUCK = "⏹ Cancelled", "↪️ Steer delivered", "The agent may be stuck"


@dataclass(frozen=True, slots=True)
class Said:
    agent: str
    kind: str
    number: int
    at: float


class Person:
    def __init__(self, fleet, agents, dice):
        self.said = []
        self.taps = 0
        self._fleet = fleet
        self._agents = agents
        self._dice = dice
        self._tapped = set()

    def write(self):
        agent = self._dice.choice(self._agents)
        if len(self.unanswered(agent)) >= MOST_UNANSWERED:
            return
        said = Said(agent, self._dice.choice(KINDS), len(self.said) + 1, time.monotonic())
        self.said.append(said)
        command = "/steer " if said.kind == "STEER" else ""
        self._fleet.say(agent, f"{command}Please {said.kind}-{said.number}")
        if said.number % 10 == 0:
            self._fleet.say("general", "/reflection pending")

    def tap(self):
        for message in self._fleet.telegram.sent():
            for label, token in _wanted_buttons(message):
                if (label, token) not in self._tapped:
                    self._tapped.add((label, token))
                    self._fleet.telegram.tap(message, token)
                    self.taps += 1

    def unanswered(self, agent):
        """Neither named in an answer, nor followed by a notice of its own that settles it."""
        shown = self._fleet.telegram.sent(self._fleet.topics[agent])
        answers = (found for message in shown for found in ANSWER.finditer(own_words(message.text)))
        answered = {int(n) for found in answers for n in (found[2], *found[3].split())}
        notices = [m for m in shown if own_words(m.text).startswith((CANCELLED, STEERED))]
        notices.sort(key=lambda notice: CANCELLED in notice.text)  # kept for the last
        missing = []
        for said in self.said:
            if said.agent == agent and said.number not in answered:
                if notice := next((one for one in notices if _settles(one, said)), None):
                    notices.remove(notice)
                else:
                    missing.append(said)
        return missing


def own_words(text):
    """Without a first answer's summary or the progress's sentence, which may quote answers."""
    return QUOTED.sub("", text)


def _settles(notice, said):
    return notice.at > said.at and (CANCELLED in notice.text or said.kind == "STEER")


def _wanted_buttons(message):
    buttons = message.buttons.items()
    if STUCK in message.text:
        return [(label, token) for label, token in buttons if label == "Cancel"]
    return [(label, token) for label, token in buttons if label.startswith(GOING_ON)]
