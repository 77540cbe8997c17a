"""Gathers the message that an agent is writing, for a channel that can show it as it grows."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from adapters.events import AssistantText, Event, TextDelta, ToolStarted, TurnEnded
from agend.config.live import LiveConfig
from agend.fleet.agent import Agent
from agend.fleet.recorder import storable
from agend.fleet.turn import RunningTurn
from agend.fleet.work import Origin
from agend.messaging.chat import Chat
from agend.messaging.messages import Draft

MOST_CHARS = 16_000  # a longer answer is sent as a file, and redacting it would hold up the fleet


@dataclass(eq=False, repr=False)
class Drafts:
    """The pieces are unredacted, so they stay in memory and reach only `Chat.draft`."""

    chat: Chat
    config: LiveConfig
    has_console: bool = False  # it has been opened
    # From the clock, so that a restart does not go on with a draft that is still on screen.
    _numbers: Iterator[int] = field(
        default_factory=lambda: itertools.count(int(time.time()) % 10**9)
    )
    _writing: dict[str, tuple[Draft, list[str]]] = field(default_factory=dict)  # by agent

    def are_shown(self, agent: Agent) -> bool:
        """A group cannot show them, and the pieces cost a CLI and the fleet some work."""
        config = self.config.current
        channel = config.channels.get(agent.configured.channel_id)
        return self.has_console or config.web.enabled or bool(channel and channel.chat_id)

    def hear(self, agent: Agent, running: RunningTurn | None, event: Event) -> None:
        begins_anew = isinstance(event, TextDelta) and event.first
        if begins_anew or isinstance(event, AssistantText | ToolStarted | TurnEnded):
            _, pieces = self._writing.pop(agent.name, (None, []))
            pieces.clear()
        if not (isinstance(event, TextDelta) and running and running.turn.origin is Origin.PERSON):
            return
        if agent.name not in self._writing:
            self._begin(agent, running)
        draft, pieces = self._writing[agent.name]
        pieces.append(event.text)
        self.chat.draft(draft)

    def _begin(self, agent: Agent, running: RunningTurn) -> None:
        pieces: list[str] = []
        address = agent.address.on(running.turn.work.channel)
        draft = Draft(address, next(self._numbers), lambda: storable("".join(pieces)[:MOST_CHARS]))
        self._writing[agent.name] = draft, pieces
