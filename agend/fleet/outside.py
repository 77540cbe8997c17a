"""Work that is seen only in the transcript: done at the desk, or while AgEnD was down.

The live stream owns each turn that AgEnD drives, and calls `skip` when it ends. What is written
after that belongs here. A transcript can lag, so its last records may be the end of a driven turn:
only a tool call that the journal lacks, or a prompt typed while attached, opens a turn here.
"""

from __future__ import annotations

import asyncio
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from adapters.events import Compacted, Event, Outcome, ToolStarted, TurnEnded, UserMessage
from adapters.redaction.redactor import redact_event
from adapters.tail import Position, Tailer, end_of
from agend.fleet import recorder
from agend.fleet.bus import Observed, TurnBegan, TurnFinished
from agend.fleet.inbox import Origin, Work
from agend.fleet.spec import classifier_for
from agend.fleet.store import persist
from agend.fleet.turn import Turn

if TYPE_CHECKING:
    from agend.fleet.agent import Agent

QUIET_SECONDS = 120  # ends a turn whose transcript marks no end


class OutsideWork:
    def __init__(self, agent: Agent) -> None:
        self.turn: Turn | None = None
        self.attached = False  # the prompts in the transcript are the person's own
        self._agent = agent
        self._tailer: tuple[str, Tailer] | None = None
        self._last_heard = 0.0
        self._reading = asyncio.Lock()

    async def catch_up(self) -> None:
        """Account for all that has been written, unless the stream owns it."""
        agent = self._agent
        async with self._reading:
            while not (agent.turn and agent.turn.sent) and (tailer := self._open()):
                if not (events := tailer.read()):
                    break
                await persist(agent.fleet.db, partial(self._take, events, tailer.position))
                await asyncio.sleep(0)  # a long backlog must not starve the other agents
        if self.turn and time.monotonic() - self._last_heard > QUIET_SECONDS:
            await self.finish()

    async def recover(self, interrupted: Turn) -> None:
        """Count what a cut-off turn did after the last event that was stored."""
        agent = self._agent

        def count(events: list[Event], position: Position) -> None:
            for event in events:
                if isinstance(event, ToolStarted):
                    recorder.journal(agent, interrupted, redact_event(event, agent.fleet.redact))
            self._save(position)

        while (tailer := self._open()) and (events := tailer.read()):
            await persist(agent.fleet.db, partial(count, events, tailer.position))
            await asyncio.sleep(0)

    async def finish(self) -> None:
        if self.turn:
            await persist(self._agent.fleet.db, lambda: self._end(TurnEnded(Outcome.COMPLETED)))

    def skip(self, transcript: Path | None) -> None:
        """The stream has accounted for everything up to here."""
        self._tailer = None
        if transcript:
            self._save(end_of(transcript), transcript=str(transcript))

    def _open(self) -> Tailer | None:
        saved = self._agent.conversation
        if saved.transcript is None:
            return None
        if self._tailer is None or self._tailer[0] != saved.transcript:
            position = Position(saved.offset, saved.identity)
            tailer = Tailer(Path(saved.transcript), position, classifier_for(self._agent))
            self._tailer = (saved.transcript, tailer)
        return self._tailer[1]

    def _save(self, position: Position, **more: str) -> None:
        self._agent.conversations.update(offset=position.offset, identity=position.identity, **more)

    def _take(self, events: list[Event], position: Position) -> None:
        self._last_heard = time.monotonic()
        for event in events:
            self._take_one(redact_event(event, self._agent.fleet.redact))
        self._save(position)

    def _take_one(self, event: Event) -> None:
        agent = self._agent
        match event:
            case UserMessage(text):
                if self.attached:
                    self._take_prompt(text)
            case ToolStarted():
                if recorder.journal(agent, self.turn, event):
                    turn = self.turn or self._begin(Work(Origin.OUTSIDE))
                    agent.fleet.bus.publish(Observed(agent, turn, event))
            case TurnEnded():
                self._end(event)
            case _ if self.turn:
                recorder.record(agent, self.turn, event)
            case Compacted():
                recorder.journal(agent, None, event)

    def _take_prompt(self, text: str) -> None:
        work = Work(Origin.OUTSIDE, text, words="" if text.startswith("/") else text)
        recorder.record_prompt(self._agent, work)
        if self.turn and not self.turn.work.text:  # a first call can be written before its prompt
            self.turn.work = work
        else:
            self._end(TurnEnded(Outcome.COMPLETED))
            self._begin(work)

    def _begin(self, work: Work) -> Turn:
        self.turn = turn = Turn(work, sent=True, quiet=True)
        self._agent.fleet.bus.publish(TurnBegan(self._agent, turn))
        return turn

    def _end(self, ended: TurnEnded) -> None:
        if turn := self.turn:
            self._agent.fleet.bus.publish(TurnFinished(self._agent, turn, ended))
            self.turn = None
            turn.finished.set()
