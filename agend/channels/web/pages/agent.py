"""One conversation: an agent's, or that of a General thread which has none."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from adapters.redaction.redactor import Redactor
from adapters.registry import BACKENDS
from agend.channels.web.pages.messages import MessageParts
from agend.channels.web.pages.page import Part, View, Visit, page_of
from agend.channels.web.pages.standings import Standings
from agend.channels.web.pages.timeline import Placed, timeline
from agend.channels.web.pages.turn import turn_parts
from agend.channels.web.tabs import Tabs
from agend.errors import UserError
from agend.fleet.agent import Agent, State
from agend.fleet.agents import Agents
from agend.fleet.commands import Commands
from agend.locales import Translator
from agend.messaging.address import AgentThread, GeneralThread, Thread
from agend.messaging.buttons import Button
from agend.messaging.history import History, HistoryEntry
from agend.services.changes import views
from agend.services.changes.records import ChangeRecords
from agend.services.knowledge.views import from_home
from memory.journal import Journal, JournalEntry

# One screenful and more. "Earlier" leads to the rest.
MESSAGES_SHOWN = 40
ENTRIES_SHOWN = 300


@dataclass(frozen=True, slots=True)
class Heading:
    name: str
    state: State
    facts: tuple[str, ...]
    context_percent: int | None


@dataclass(frozen=True, slots=True)
class Link:
    label: str  # a locale key
    address: str


@dataclass(frozen=True, slots=True)
class Changed:
    size: str
    undone: bool
    buttons: tuple[Button, ...]


@dataclass(eq=False, repr=False)
class AgentPage:
    text: Translator
    redact: Redactor
    agents: Agents
    standings: Standings
    commands: Commands
    journal: Journal
    history: History
    messages: MessageParts
    changes: ChangeRecords
    tabs: Tabs

    def view(self, visit: Visit) -> View:
        name, before = visit.query.get("agent"), self._time(visit.query.get("before", "inf"))
        general = GeneralThread(visit.query.get("chat", ""))
        agent = self.agents.named(name) if name else self.agents.at(general)
        thread = agent.address.thread if agent else general
        is_latest = before == math.inf
        conversation = self._conversation(thread, agent, before)
        if agent and is_latest:
            conversation += turn_parts(agent, self.tabs, self.redact)
        if not is_latest:
            conversation.append(Part("latest", "paging", Link("web.latest", _address(thread))))
        regions = {
            "heading": [Part("heading", "heading", self._heading(agent) if agent else None)],
            "conversation": conversation or [Part("silence", "silence", agent and agent.name)],
            "sending": [Part("sending", "sending", bool(agent and agent.turn))],
        }
        values = {"agent": agent and agent.name, "commands": self.commands.menu()}
        title = agent.name if agent else self.text("web.general")
        return View(title, regions, values, follows=lambda one: one == thread, thread=thread)

    def _conversation(self, thread: Thread, agent: Agent | None, before: float) -> list[Part]:
        messages = self.history.before(thread, before, MESSAGES_SHOWN)
        entries = self._entries(agent, before) if agent else []
        start = max(  # before this, one of the two has more than was read
            messages[0].at if len(messages) == MESSAGES_SHOWN else 0,
            entries[0].at if len(entries) == ENTRIES_SHOWN else 0,
        )
        placed = [*map(self._message, filter(_is_for_here, messages)), *self._changes(agent)]
        parts = timeline(
            [entry for entry in entries if entry.at >= start],
            [one for one in placed if start <= one.at < before],
            self.text.name_of,
            after=[*map(self._message, self.history.at(thread, before))],
        )
        earlier = Link("web.earlier", _address(thread, before=start))
        return [Part("earlier", "paging", earlier), *parts] if start else parts

    def _entries(self, agent: Agent, before: float) -> list[JournalEntry]:
        through = self.journal.last_before(agent.name, before)
        return self.journal.read(agent.name, through=through, newest=ENTRIES_SHOWN)

    def _message(self, shown: HistoryEntry) -> Placed:
        part = Part(f"message:{shown.id}", "message", self.messages.of(shown))
        return Placed(shown.at, part, shown.message)

    def _changes(self, agent: Agent | None) -> Iterator[Placed]:
        if agent is None:
            return
        text, directory = self.text, agent.settings.working_directory.resolve()
        for change in self.changes.of(agent.name, directory):
            if change.size.files:
                undo = views.undo_button(change.id, text, redo=change.undone)
                buttons = views.diff_button(change.id, text), undo
                changed = Changed(views.size_line(change.size, text), change.undone, buttons)
                at = change.ended or change.began
                yield Placed(at, Part(f"change:{change.id}", "changed", changed))

    def _heading(self, agent: Agent) -> Heading:
        settings, used = agent.settings, agent.conversation.context_used
        directory = from_home(settings.working_directory)
        facts = filter(None, [BACKENDS[settings.backend].title, settings.model, directory])
        percent = None if used is None else round(100 * used)
        return Heading(
            agent.name, self.standings.state_of(agent), tuple(map(self.redact, facts)), percent
        )

    def _time(self, typed: str) -> float:
        try:
            return float(typed)
        except ValueError:
            raise UserError(self.text("web.no_such_page")) from None


def _address(thread: Thread, **query: float) -> str:
    if isinstance(thread, AgentThread):
        return f"{page_of(thread.agent)}?{urlencode(query)}"
    return f"general?{urlencode({'chat': thread.channel_id, **query})}"


def _is_for_here(shown: HistoryEntry) -> bool:
    """The journal has what an echo says."""
    return not shown.message.is_echo
