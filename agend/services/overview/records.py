"""How each agent's work last ended. It is stored, so it outlasts sleep and restarts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from adapters.events import AssistantText, Category, Failure, Outcome, ToolFinished, ToolStarted
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, Steered, TurnBegan, TurnFinished, TurnInterrupted
from agend.fleet.turn import Turn
from agend.fleet.work import IS_RETRY, Origin
from agend.services.overview.last_line import last_line
from agend.stored import Key
from memory.db import Database

MAX_CHANGED = 200


@dataclass(frozen=True, slots=True)
class Said:
    at: float
    line: str
    cancelled: bool = False


@dataclass(frozen=True, slots=True)
class Fault:
    at: float
    backend: str
    failure: Failure | None  # None when AgEnD stopped during the turn


ENDING = Key[Said | None]("overview.ending", None)
QUESTION = Key[Said | None]("overview.question", None)  # until the person writes
FAULT = Key[Fault | None]("overview.fault", None)  # until a turn gets through
CHANGED = Key[tuple[str, ...]]("overview.changed", ())


@dataclass(slots=True)
class OpenTurn:
    turn: Turn
    began: float
    said: str = ""  # its latest message, whole
    edits: dict[str, tuple[str, ...]] = field(default_factory=dict)  # paths, by call id


@dataclass(eq=False, repr=False)
class TurnRecords:
    db: Database
    clock: Callable[[], float]
    _open: dict[str, OpenTurn] = field(default_factory=dict)  # by agent

    def install(self, bus: Bus) -> None:
        bus.subscribe(TurnBegan, self._began)
        bus.subscribe(Steered, lambda steered: steered.agent.store.delete(QUESTION))
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(TurnInterrupted, self._interrupted)

    def open_turn(self, agent: Agent) -> OpenTurn | None:
        return self._open.get(agent.name)

    def _began(self, began: TurnBegan) -> None:
        agent, turn = began.agent, began.turn
        opened = {agent.name: OpenTurn(turn, self.clock())}
        self.db.after_commit(lambda: self._open.update(opened))
        if turn.origin in (Origin.PERSON, Origin.OUTSIDE):
            agent.store.delete(QUESTION)
        goes_on = turn.origin is Origin.BACKEND or turn.work.tag(IS_RETRY)
        if turn.counted and not (goes_on or turn.work.silent):
            agent.store.delete(CHANGED)

    def _observed(self, seen: Observed) -> None:
        if (opened := self.open_turn(seen.agent)) is None:
            return
        match seen.event:
            case AssistantText(text):
                opened.said = text
            case ToolStarted(call_id=call_id, category=Category.EDIT, paths=paths):
                opened.edits[call_id] = paths
            case ToolFinished(call_id, ok=True) if call_id in opened.edits:
                _note_changes(seen.agent, opened.edits[call_id])

    def _finished(self, finished: TurnFinished) -> None:
        agent, ended, now = finished.agent, finished.ended, self.clock()
        self.db.after_commit(lambda: self._open.pop(agent.name, None))
        if not finished.turn.counted or finished.retried:
            return
        if ended.failure:
            backend = agent.cli.backend_name if agent.cli else agent.settings.backend
            agent.store.set(FAULT, Fault(now, backend, replace(ended.failure, detail="")))
            return
        if finished.completed or finished.heard:
            agent.store.delete(FAULT)
        if finished.turn.work.silent and not (finished.steered or finished.awaited):
            return  # nobody was to read its answer
        line = last_line(ended.answer)
        said = Said(now, line.text, cancelled=ended.outcome is Outcome.CANCELLED)
        agent.store.set(ENDING, said)
        if line.asks and finished.completed and _speaks_to_the_person(finished):
            agent.store.set(QUESTION, said)

    def _interrupted(self, found: TurnInterrupted) -> None:
        if found.turn.counted:
            found.agent.store.set(FAULT, Fault(self.clock(), found.agent.settings.backend, None))


def note_restore(agent: Agent, line: str, now: float) -> None:
    """What its last turn said and changed no longer holds."""
    agent.store.set(ENDING, Said(now, line))
    agent.store.delete(CHANGED)
    agent.store.delete(QUESTION)


def _speaks_to_the_person(finished: TurnFinished) -> bool:
    """A question to another agent is that agent's to answer, and one at the desk has been seen."""
    elsewhere = finished.turn.origin in (Origin.AGENT, Origin.OUTSIDE)
    return not elsewhere or finished.awaited or finished.steered


def _note_changes(agent: Agent, paths: tuple[str, ...]) -> None:
    directory, known = agent.settings.working_directory, agent.store.get(CHANGED)
    whole = (directory / Path(path) for path in paths)
    names = (
        str(one.relative_to(directory) if one.is_relative_to(directory) else one) for one in whole
    )
    if (changed := tuple(dict.fromkeys([*known, *names]))[:MAX_CHANGED]) != known:
        agent.store.set(CHANGED, changed)
