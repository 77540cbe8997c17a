"""Without it, a topic would show answers to questions that nobody there had seen."""

from functools import partial

from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Steered, TurnBegan
from agend.fleet.prompts import ATTACHMENT
from agend.fleet.work import IS_RETRY, Work
from agend.messaging.address import WEB, whole_channel
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.uploads import given_name


def install(chat: Chat, bus: Bus) -> None:
    echo = partial(_echo, chat)
    bus.subscribe(TurnBegan, lambda began: echo(began.agent, began.turn.work))
    bus.subscribe(Steered, lambda steered: echo(steered.agent, steered.work))


def _echo(chat: Chat, agent: Agent, work: Work) -> None:
    if whole_channel(work.channel) != WEB or work.tag(IS_RETRY):
        return
    files = [f"📎 {given_name(path)}" for path in ATTACHMENT.findall(work.text)]
    if said := "\n".join(filter(None, [work.words, *files])):
        speaker = f"{work.speaker}: " if work.speaker else ""
        preface = f"🖥 {speaker}{said}"  # which is collapsed when it is long
        chat.post(Message(agent.address, "", Priority.REPLY, preface=preface, is_echo=True))
