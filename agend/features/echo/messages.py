"""Without it, a topic would show answers to questions that nobody there had seen."""

from collections.abc import Callable
from dataclasses import dataclass

from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Steered, TurnBegan
from agend.fleet.prompts import ATTACHMENT
from agend.fleet.work import IS_RETRY, Work
from agend.messaging.address import is_in_console
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.uploads import given_name
from memory.journal import shorten

ECHO_CHARS = 1_500  # so that it costs a group one write


@dataclass(eq=False, repr=False)
class Echoes:
    chat: Chat
    redact: Callable[[str], str]

    def install(self, bus: Bus) -> None:
        bus.subscribe(TurnBegan, lambda began: self._echo(began.agent, began.turn.work))
        bus.subscribe(Steered, lambda steered: self._echo(steered.agent, steered.work))

    def _echo(self, agent: Agent, work: Work) -> None:
        if not is_in_console(work.channel) or work.tag(IS_RETRY):
            return
        words = work.words or (work.text if work.text.startswith("/") else "")
        files = [f"📎 {given_name(path)}" for path in ATTACHMENT.findall(work.text)]
        if said := "\n".join(filter(None, [shorten(self.redact(words), ECHO_CHARS), *files])):
            speaker = f"{work.speaker}: " if work.speaker else ""
            preface = f"🖥 {speaker}{said}"  # which is collapsed when it is long
            self.chat.post(
                Message(agent.address, "", Priority.REPLY, preface=preface, is_echo=True)
            )
