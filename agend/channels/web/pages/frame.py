"""What surrounds every page: the list of agents, and the replies to the page's own commands."""

from dataclasses import dataclass

from agend.channels.web.pages.messages import MessageParts
from agend.channels.web.pages.page import Part, View, Visit
from agend.config import FIRST_CHANNEL
from agend.config.live import LiveConfig
from agend.fleet.agent import State
from agend.fleet.agents import Agents
from agend.messaging.address import WEB, GeneralThread
from agend.messaging.history import History

REPLIES_SHOWN = 3
REPLIES_AMONG = 500  # of the fleet's latest messages


@dataclass(frozen=True, slots=True)
class AgentLink:
    name: str
    state: State
    is_current: bool


@dataclass(frozen=True, slots=True)
class GeneralLink:
    chat: str
    is_current: bool


@dataclass(eq=False, repr=False)
class Frame:
    config: LiveConfig
    agents: Agents
    history: History
    messages: MessageParts

    def title(self, view: View) -> str:
        waiting = self._waiting()
        return f"{f'({waiting}) ' if waiting else ''}{view.title} · AgEnD"

    def regions(self, visit: Visit, view: View) -> dict[str, list[Part]]:
        links, served = [], set()
        for name, agent in self.agents.items():
            served.add(thread := agent.address.thread)
            link = AgentLink(name, agent.state, thread == view.thread)
            links.append(Part(f"link:{name}", "frame.agent_link", link))
        for chat in self.config.current.channels or [FIRST_CHANNEL]:
            if (thread := GeneralThread(chat)) not in served:
                general = GeneralLink(chat, thread == view.thread)
                links.append(Part(f"general:{chat}", "frame.general_link", general))
        return {
            "links": links,
            "waiting": [Part("waiting", "frame.waiting", self._waiting())],
            "tray": self._replies(visit.query.get("tray", "")),
        }

    def _waiting(self) -> int:
        return sum(bool(agent.waiting_for) for agent in self.agents.values())

    def _replies(self, tray: str) -> list[Part]:
        if not tray:
            return []
        replies = self.history.replies_on(f"{WEB}/{tray}", REPLIES_AMONG, REPLIES_SHOWN)
        return [Part(f"reply:{one.id}", "frame.reply", self.messages.of(one)) for one in replies]
