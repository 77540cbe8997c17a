"""Shows a private chat's owner what colleagues ask in chats of their own, as a group would."""

from dataclasses import dataclass

from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Steered, TurnBegan
from agend.fleet.work import Work
from agend.messaging.address import WEB, whole_channel
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority


@dataclass(eq=False, repr=False)
class ColleagueRequests:
    chat: Chat

    def install(self, bus: Bus) -> None:
        bus.subscribe(TurnBegan, lambda began: self._show(began.agent, began.turn.work))
        bus.subscribe(Steered, lambda steered: self._show(steered.agent, steered.work))

    def _show(self, agent: Agent, work: Work) -> None:
        if (channel := whole_channel(work.channel)) not in (work.channel, WEB) and work.request:
            # As urgent as an approval, which must not come without it.
            heading, address = f"💬 {work.speaker}", agent.address.on(channel)
            message = Message(
                address, heading, Priority.APPROVAL, details=work.request, is_echo=True
            )
            self.chat.post(message)
