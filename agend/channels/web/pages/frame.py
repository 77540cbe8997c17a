"""What surrounds every page: the list of agents, and the replies to the page's own commands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from agend.channels.web.pages.messages import MessageParts
from agend.channels.web.pages.page import Part, View, Visit
from agend.channels.web.pages.standings import Standings
from agend.config import FIRST_CHANNEL
from agend.config.live import LiveConfig
from agend.fleet.agent import State
from agend.fleet.agents import Agents
from agend.messaging.address import WEB, GeneralThread, Thread
from agend.messaging.history import History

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
    standings: Standings
    history: History
    messages: MessageParts

    def around(self, view: View, visit: Visit) -> View:
        states = {name: self.standings.state_of(agent) for name, agent in self.agents.items()}
        waiting = sum(state is State.WAITING for state in states.values())
        regions = {
            **view.regions,
            "links": [*self._links(states, view.thread)],
            "waiting": [Part("waiting", "frame.waiting", waiting)],
            "tray": self._replies(visit.query.get("tray", "")),
        }
        count = f"({waiting}) " if waiting else ""
        return replace(view, title=f"{count}{view.title} · AgEnD", regions=regions)

    def _links(self, states: dict[str, State], current: Thread | None) -> Iterator[Part]:
        threads = {name: agent.address.thread for name, agent in self.agents.items()}
        for name, thread in threads.items():
            link = AgentLink(name, states[name], thread == current)
            yield Part(f"link:{name}", "frame.agent_link", link)
        for chat in self.config.current.channels or [FIRST_CHANNEL]:
            if (general := GeneralThread(chat)) not in threads.values():
                yield Part(
                    f"general:{chat}", "frame.general_link", GeneralLink(chat, general == current)
                )

    def _replies(self, tray: str) -> list[Part]:
        """Only the latest, or they would cover the page. The rest are in their conversation."""
        if not tray:
            return []
        replies = self.history.replies_on(f"{WEB}/{tray}", REPLIES_AMONG, most=1)
        return [Part(f"reply:{one.id}", "frame.reply", self.messages.of(one)) for one in replies]
