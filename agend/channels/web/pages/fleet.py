"""Every agent at a glance, those who need the person first."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePath

from adapters.redaction.redactor import Redactor
from adapters.registry import BACKENDS
from agend.channels.web.pages.messages import MessagePart, MessageParts
from agend.channels.web.pages.page import Part, View, Visit
from agend.channels.web.pages.standings import Standings
from agend.channels.web.pages.turn import progress_of
from agend.channels.web.tabs import Tabs
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.health import Health
from agend.locales import Translator
from agend.messaging.address import Thread
from agend.messaging.history import History
from agend.messaging.messages import Keyboard, ProgressView
from agend.messaging.store import MessageStore
from agend.services.overview.entries import Entry, Standing
from agend.services.overview.records import QUESTION
from agend.wording import age, some_of

PROGRESS_LINES = 3
FILES_SHOWN = 4
RECENT_MESSAGES = 5


@dataclass(frozen=True, slots=True)
class Card:
    entry: Entry
    thread: str
    backend: str
    age: str
    progress: tuple[str, ...]
    buttons: Keyboard  # of its progress or its failure
    requests: tuple[MessagePart, ...]
    changed: str  # files
    asks: bool  # at the end of its answer


@dataclass(eq=False, repr=False)
class FleetPage:
    text: Translator
    redact: Redactor
    agents: Agents
    standings: Standings
    health: Health
    store: MessageStore
    history: History
    messages: MessageParts
    tabs: Tabs

    def view(self, visit: Visit) -> View:
        wanted, requests = visit.query.get("q", ""), self._requests()
        groups: dict[Standing, list[Part]] = {standing: [] for standing in Standing}
        for entry in self.standings.entries():
            agent = self.agents[entry.agent]
            card = self._card(agent, entry, requests.pop(agent.address.thread, []))
            if wanted.strip().casefold() in f"{entry.agent} {card.backend}".casefold():
                macro = "chip" if entry.standing is Standing.IDLE and not entry.notes else "card"
                groups[entry.standing].append(Part(f"agent:{entry.agent}", macro, card))
        regions = {
            str(standing): [Part(standing, "heading", (standing, len(parts))), *parts]
            if parts
            else []
            for standing, parts in groups.items()
        }
        unowned = (request for some in requests.values() for request in some)
        regions["notices"] = [
            *self._issues(),
            *(Part(f"request:{one.message.key}", "notice", one) for one in unowned),
            *([] if any(groups.values()) else [Part("nobody", "nobody", bool(self.agents))]),
        ]
        return View(self.text("web.fleet"), regions, {"wanted": wanted}, follows=lambda _: True)

    def _requests(self) -> dict[Thread, list[MessagePart]]:
        """A question with no options has no buttons, so only its agent knows that it is open."""
        keys = {key for agent in self.agents.values() for key in agent.waiting_for}
        keys.update(card.message.key or "" for card in self.store.open_requests().values())
        requests = defaultdict(list)
        for shown in self.history.keyed(list(keys)):
            requests[shown.message.address.thread].append(self.messages.of(shown))
        return requests

    def _card(self, agent: Agent, entry: Entry, requests: list[MessagePart]) -> Card:
        is_working = entry.standing is Standing.WORKING
        progress = progress_of(agent, self.tabs) if is_working else None
        changed = [self.redact(PurePath(path).name) for path in entry.changed]
        is_waiting = entry.standing is Standing.NEEDS_YOU
        buttons = progress.buttons if progress else ()
        if entry.standing is Standing.FAILED:
            buttons = next((one.message.buttons for one in self._last_call(agent)), ())
        elif is_waiting and not requests:
            requests = self._last_call(agent)
        return Card(
            entry,
            agent.address.thread.value,
            BACKENDS[agent.settings.backend].title,
            age(entry.since, self.text) if entry.since else "",
            progress=_doing(progress) if progress else (),
            buttons=buttons,
            requests=tuple(requests),
            changed="" if is_working else some_of(changed, FILES_SHOWN),
            asks=is_waiting and not requests and agent.store.get(QUESTION) is not None,
        )

    def _last_call(self, agent: Agent) -> list[MessagePart]:
        """What last notified the person, if it still has buttons: a plan, a limit or a failure."""
        recent = self.history.before(agent.address.thread, math.inf, RECENT_MESSAGES)
        calls = [shown for shown in recent if shown.message.buzz][-1:]
        return [self.messages.of(shown) for shown in calls if shown.message.buttons]

    def _issues(self) -> list[Part]:
        """An agent's own are on its card."""
        issues = (issue for issue in self.health.issues() if not issue.agent)
        return [
            Part(f"issue:{number}", "issue", (self.redact(issue.reason), self.redact(issue.remedy)))
            for number, issue in enumerate(issues)
        ]


def _doing(progress: ProgressView) -> tuple[str, ...]:
    """Less its heading and what the agent last said, which the card has already."""
    _, *lines = progress.text.splitlines()
    step = [f"📋 {progress.step}"] if progress.step else []
    calls = [line for line in lines if not line.startswith("💬")]
    return (*step, *calls[len(step) - PROGRESS_LINES :])
