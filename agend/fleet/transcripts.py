"""Work that is seen only in the transcript: done at the desk, or while AgEnD was down.

The live stream owns each turn that AgEnD drives, and calls `skip` when it ends. What is written
after that belongs here. A transcript can lag, so its last records may be the end of a driven turn:
only a tool call that the journal lacks, or a prompt typed while attached, opens a turn here.
"""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from adapters.events import Compacted, Event, Outcome, ToolStarted, TurnEnded, UserMessage
from adapters.redaction.redactor import Redactor, redact_event
from adapters.tail import Position, Tailer, end_of
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.conversation import Reason
from agend.fleet.events import Observed, TurnBegan, TurnFinished
from agend.fleet.recorder import Recorder
from agend.fleet.spec import Specs
from agend.fleet.turn import Turn
from agend.fleet.work import Origin, Work
from memory.db import Database

FOLLOW_SECONDS = 0.5
QUIET_ROUNDS = 6  # a sleeping agent's transcript is looked at once in so many rounds
QUIET_SECONDS = 120  # ends a turn whose transcript marks no end


@dataclass(slots=True)
class _Reading:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    tailer: tuple[str, Tailer] | None = None
    last_heard: float = 0.0


class TranscriptFollower:
    def __init__(
        self, db: Database, bus: Bus, redact: Redactor, recorder: Recorder, specs: Specs
    ) -> None:
        self._db = db
        self._bus = bus
        self._redact = redact
        self._recorder = recorder
        self._specs = specs
        self._readings: dict[str, _Reading] = defaultdict(_Reading)

    async def follow(self, agents: Agents) -> None:
        for round_number in itertools.count():
            for agent in list(agents.values()):
                lively = agent.cli or agent.outside_turn or agent.attached
                if agent.turn is None and (lively or round_number % QUIET_ROUNDS == 0):
                    await self.catch_up(agent)
            await asyncio.sleep(FOLLOW_SECONDS)

    async def catch_up(self, agent: Agent) -> None:
        """Account for all that has been written, unless the stream owns it."""
        await self._read(agent, partial(self._take, agent))
        silence = time.monotonic() - self._readings[agent.name].last_heard
        if agent.outside_turn and silence > QUIET_SECONDS:
            await self.finish(agent)

    async def recover(self, agent: Agent, interrupted: Turn) -> None:
        """Count what a cut-off turn did after the last event that was stored."""

        def count(event: Event) -> None:
            if isinstance(event, ToolStarted):
                self._recorder.store(agent, interrupted, event)

        await self._read(agent, count)

    async def finish(self, agent: Agent) -> None:
        if agent.outside_turn:
            async with self._readings[agent.name].lock:
                await self._persist(agent, partial(self._end, agent, TurnEnded(Outcome.COMPLETED)))

    def skip(self, agent: Agent, transcript: Path | None) -> None:
        """The stream has accounted for everything up to here."""
        self._readings[agent.name].tailer = None
        if transcript:
            _save(agent, str(transcript), end_of(transcript))

    async def _read(self, agent: Agent, take: Callable[[Event], None]) -> None:
        reading = self._readings[agent.name]

        def store(events: list[Event], path: str, position: Position) -> None:
            for event in events:
                take(redact_event(event, self._redact))
            if agent.conversation.transcript == path:
                _save(agent, path, position)

        async with reading.lock:
            while not (agent.running and agent.running.sent) and (opened := self._open(agent)):
                path, tailer = opened
                if not (events := tailer.read()):
                    break
                reading.last_heard = time.monotonic()
                await self._persist(agent, partial(store, events, path, tailer.position))
                await asyncio.sleep(0)  # a long backlog must not starve the other agents

    async def _persist(self, agent: Agent, write: Callable[[], None]) -> None:
        """Each try starts from the same open turn, as the database does."""
        before = agent.outside_turn

        def attempt() -> None:
            agent.outside_turn = before
            write()

        await self._db.persist(attempt)

    def _open(self, agent: Agent) -> tuple[str, Tailer] | None:
        saved, reading = agent.conversation, self._readings[agent.name]
        if saved.transcript is None:
            return None
        if reading.tailer is None or reading.tailer[0] != saved.transcript:
            position = Position(saved.offset, saved.identity)
            tailer = Tailer(Path(saved.transcript), position, self._specs.classifier(agent))
            reading.tailer = (saved.transcript, tailer)
        return reading.tailer

    def _take(self, agent: Agent, event: Event) -> None:
        match event:
            case UserMessage(text):
                if agent.attached:
                    self._take_prompt(agent, text)
                elif agent.conversation.reason is Reason.CONTINUED:  # it may be the desk's again
                    _note_outside_work(agent)
            case ToolStarted():
                if self._recorder.store(agent, agent.outside_turn, event):
                    turn = agent.outside_turn or self._begin(agent, Work(Origin.OUTSIDE))
                    self._bus.publish(Observed(agent, turn, event))
            case TurnEnded():
                self._end(agent, event)
            case _ if agent.outside_turn:
                self._recorder.record(agent, agent.outside_turn, event)
            case Compacted():
                self._recorder.store(agent, None, event)

    def _take_prompt(self, agent: Agent, text: str) -> None:
        work = Work(Origin.OUTSIDE, text, words="" if text.startswith("/") else text)
        self._recorder.record_prompt(agent, work)
        turn = agent.outside_turn
        if turn and not turn.work.text:  # a first call can be written before its prompt
            agent.outside_turn = replace(turn, work=work)
        else:
            self._end(agent, TurnEnded(Outcome.COMPLETED))
            self._begin(agent, work)

    def _begin(self, agent: Agent, work: Work) -> Turn:
        agent.outside_turn = turn = Turn(work)
        _note_outside_work(agent)
        self._bus.publish(TurnBegan(agent, turn))
        return turn

    def _end(self, agent: Agent, ended: TurnEnded) -> None:
        """It has no outcome: whoever ran it has seen the answer."""
        if turn := agent.outside_turn:
            self._bus.publish(TurnFinished(agent, turn, ended))
            agent.outside_turn = None
            self._db.after_commit(turn.finished.set)


def _note_outside_work(agent: Agent) -> None:
    conversation = replace(agent.conversation, prompted_at=time.time())
    if conversation.reason is Reason.CONTINUED and not agent.attached:
        conversation = replace(conversation, shared=True)
        if agent.cli:
            agent.cli.outdated = True
    agent.conversation = conversation


def _save(agent: Agent, transcript: str, at: Position) -> None:
    agent.conversation = replace(
        agent.conversation, transcript=transcript, offset=at.offset, identity=at.identity
    )
