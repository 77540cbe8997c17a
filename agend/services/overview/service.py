"""Puts each agent in the one group that says most about it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from adapters.redaction.redactor import Redactor
from agend.fleet.agent import Agent, State
from agend.fleet.agents import Agents
from agend.fleet.cancelling import Cancelling
from agend.fleet.failures import explain
from agend.fleet.inbox import Stage
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.store import MessageStore, Posted
from agend.services.overview.entries import Entry, Finding, Standing
from agend.services.overview.last_line import LINE_CHARS, last_line
from agend.services.overview.records import CHANGED, ENDING, FAULT, QUESTION, Fault, TurnRecords
from agend.wording import clip

_RANKS = {standing: rank for rank, standing in enumerate(Standing)}


@dataclass(eq=False, repr=False)
class Overview:
    chat: Chat
    text: Translator
    redact: Redactor
    messages: MessageStore
    records: TurnRecords
    _finders: dict[str, Callable[[Agent], Finding | None]] = field(default_factory=dict)

    def install(self, cancelling: Cancelling) -> None:
        cancelling.also_drop("question", self._dismiss)

    def add(self, name: str, find: Callable[[Agent], Finding | None]) -> None:
        """For a feature that knows what an agent waits for. It outranks how the last turn ended."""
        self._finders[name] = find

    def entries(self, agents: Agents) -> list[Entry]:
        """By group, and the oldest first. Of those that have finished, the latest first."""
        cards = self.messages.open_requests()
        entries = (self._entry(one, cards.get(one.address.thread)) for one in agents.values())
        return sorted(entries, key=_place)

    def entry(self, agent: Agent) -> Entry:
        return self._entry(agent, self.messages.open_requests().get(agent.address.thread))

    def _entry(self, agent: Agent, card: Posted | None) -> Entry:
        added = [found for _, find in sorted(self._finders.items()) if (found := find(agent))]
        best, ending = next(self._findings(agent, card, added)), agent.store.get(ENDING)
        since = best.since or (ending.at if ending and best.standing != Standing.WORKING else None)
        notes = [found.line for found in added if found is not best]
        if agent.state in (State.PAUSED, State.ATTACHED) and best not in added:
            notes.append(self.text(f"fleet.{agent.state}"))
        return Entry(
            agent.name,
            best.standing,
            since,
            self._one_line(best.line),
            tuple(map(self._one_line, notes)),
            agent.store.get(CHANGED),
            self.chat.link_to(agent.address),
        )

    def _findings(
        self, agent: Agent, card: Posted | None, added: list[Finding]
    ) -> Iterator[Finding]:
        """The most telling first."""
        text, store = self.text, agent.store
        if agent.waiting_for:
            yield Finding(Standing.NEEDS_YOU, agent.asks, card.at if card else None)
        yield from (found for found in added if found.standing is Standing.NEEDS_YOU)
        if agent.running or agent.job or agent.outside_turn:
            yield self._at_work(agent)
        fault = store.get(FAULT)
        for hold in agent.holds.values():
            if hold.state is State.FAILED:
                yield Finding(Standing.FAILED, hold.explanation, fault.at if fault else None)
        yield from added
        if fault and (reason := self._reason(agent, fault)):
            yield Finding(Standing.FAILED, reason, fault.at)
        if card:  # one that holds up no turn
            yield _asking(card)
        if question := store.get(QUESTION):
            yield Finding(Standing.NEEDS_YOU, f"❓ {question.line}", question.at)
        if held := agent.inbox.count(Stage.HELD):
            yield Finding(Standing.NEEDS_YOU, text("overview.held", count=held))
        if agent.has_background_work:
            yield Finding(Standing.WORKING, text("overview.background"))
        if (ending := store.get(ENDING)) and not fault:
            line = text("overview.cancelled") if ending.cancelled else ending.line
            yield Finding(Standing.FINISHED, line, ending.at)
        yield Finding(Standing.IDLE)

    def _at_work(self, agent: Agent) -> Finding:
        opened = self.records.open_turn(agent)
        if opened is None or not opened.turn.counted:
            return Finding(Standing.WORKING, self.text("overview.upkeep"))
        request = self._one_line(opened.turn.work.words)
        line = last_line(opened.said).text or (f"“{request}”" if request else "")
        return Finding(Standing.WORKING, line, opened.began)

    def _reason(self, agent: Agent, fault: Fault) -> str:
        """Empty once the agent has left the backend that failed."""
        if (failure := fault.failure) is None:
            return self.text("overview.cut_off")
        if fault.backend != agent.settings.backend:
            return ""
        if failure.resets_at and failure.resets_at.timestamp() <= self.text.clock():
            return self.text("overview.has_reset")
        return explain(agent, failure, self.text)[0]

    def _dismiss(self, agent: Agent) -> str:
        if agent.store.get(QUESTION) is None:
            return ""
        agent.store.delete(QUESTION)
        return self.text("overview.dismissed")

    def _one_line(self, words: str) -> str:
        return clip(self.redact(words), LINE_CHARS)


def _asking(card: Posted) -> Finding:
    """Its heading, and its command if it has one. A diff or a plan would say nothing in a line."""
    heading, code = card.message.text.strip().partition("\n")[0], card.message.code.strip()
    return Finding(Standing.NEEDS_YOU, heading if "\n" in code else f"{heading} {code}", card.at)


def _place(entry: Entry) -> tuple[int, float]:
    since = entry.since or 0
    return _RANKS[entry.standing], -since if entry.standing is Standing.FINISHED else since
