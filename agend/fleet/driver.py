"""Takes one turn from its prompt to its end."""

from __future__ import annotations

import asyncio
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from adapters import events
from adapters.events import Cause, Event, Failure, Outcome, TurnEnded
from adapters.redaction.redactor import redact_event, redactor_for
from adapters.session import BackendError, Prompt, Session
from agend.fleet import answer, recorder
from agend.fleet.bus import ConversationStarted, Observed, Steered, TurnBegan, TurnFinished
from agend.fleet.conversation import brief
from agend.fleet.inbox import Origin, Stage, Work
from agend.fleet.originals import explain_masks
from agend.fleet.store import persist
from agend.fleet.turn import Turn

if TYPE_CHECKING:
    from agend.fleet.agent import Agent

log = structlog.get_logger()


class Driver:
    def __init__(self, agent: Agent) -> None:
        self.turn: Turn | None = None
        self.last_heard = time.monotonic()
        self._agent = agent
        self._db = agent.fleet.db
        self._bus = agent.fleet.bus
        self._starting: asyncio.Task[None] | None = None

    def begin(self, work: Work) -> Turn:
        """Store that the turn has begun. Call it in a transaction, and then `drive`."""
        turn = Turn(work, sent=work.origin is Origin.BACKEND, quiet=work.origin is Origin.UPKEEP)
        self._agent.inbox.start(work)
        recorder.record_prompt(self._agent, work, counted=turn.counted)
        self._bus.publish(TurnBegan(self._agent, turn))
        self._db.after_commit(partial(self._become, turn))
        return turn

    async def drive(self, turn: Turn) -> None:
        # A task of its own, so that a cancel need not wait for a CLI that is slow to start.
        self._starting = self._agent.fleet.tasks.spawn(self._start(turn))
        await turn.finished.wait()

    async def handed_over(self) -> Session | None:
        """Waits until the CLI has the turn's prompt, or never will."""
        if self._starting and not self._starting.done():
            await asyncio.wait([self._starting])
        return self._agent.link.session

    async def cancel(self, turn: Turn) -> None:
        turn.cancelled = True
        if not turn.sent:
            await self._finish(turn, TurnEnded(Outcome.CANCELLED))
        elif (session := await self.handed_over()) and self.turn is turn:
            await session.interrupt()

    async def hear(self, event: Event) -> None:
        agent, turn = self._agent, self.turn if self.turn and self.turn.sent else None
        event = redact_event(event, _storable)
        self.last_heard = time.monotonic()
        if turn and isinstance(event, TurnEnded):
            event = replace(event, answer=answer.compose(turn.remarks, event.answer))
            turn.raw_answer = event.answer
            turn.remarks.clear()
        elif turn:
            answer.note(turn.remarks, event)
        event = redact_event(event, redactor_for(event, agent.fleet.redact))
        match event:
            case events.TurnStarted():
                await persist(self._db, self._adopt)
            case TurnEnded() if self.turn and self.turn.ends_due > 1:
                self.turn.ends_due -= 1
                await persist(self._db, partial(self._bus.publish, Observed(agent, turn, event)))
            case TurnEnded() if turn:
                await self._finish(turn, event)
            case TurnEnded():  # the CLI's own, which had joined a turn that was then cancelled
                await persist(self._db, partial(self._bus.publish, Observed(agent, None, event)))
            case events.SteerDelivered(steer_id) if turn:
                await persist(self._db, partial(self._accept_steer, turn, steer_id))
            case _:
                if turn and isinstance(event, events.AssistantText | events.ToolStarted):
                    turn.heard = True
                if turn and isinstance(event, events.Compacted):
                    turn.compacted = True
                await persist(self._db, partial(recorder.record, agent, turn, event))

    def _adopt(self) -> None:
        """The CLI began a turn by itself. The queue may have begun one while the disk was full."""
        if turn := self.turn:
            self._db.after_commit(partial(setattr, turn, "ends_due", turn.ends_due + 1))
        else:
            self.begin(self._agent.inbox.add(Work(Origin.BACKEND)))

    def _become(self, turn: Turn | None) -> None:
        self.turn, self.last_heard = turn, time.monotonic()

    async def _start(self, turn: Turn) -> None:
        try:
            session = await self._agent.link.wake()
            prompt = await persist(self._db, partial(self._prepare, turn, session))
            if prompt is not None:
                turn.sent = True
                await (session.compact() if turn.origin is Origin.UPKEEP else session.send(prompt))
        except BackendError as error:
            await self._fail(turn, error.failure)
        except Exception as error:
            log.exception("cannot start a turn", agent=self._agent.name)
            await self._fail(turn, Failure(Cause.OTHER, repr(error)))

    def _prepare(self, turn: Turn, session: Session) -> Prompt | None:
        agent, work = self._agent, turn.work
        if turn.cancelled:
            return None
        if agent.link.session is not session:  # it died meanwhile, and nobody would hear it
            raise BackendError(Failure(Cause.CRASHED))
        if agent.conversation.session_id is None:
            agent.conversations.update(
                session_id=session.id,
                backend=agent.settings.backend,
                directory=str(agent.settings.working_directory),
                transcript=str(session.transcript) if session.transcript else None,
            )
            self._bus.publish(ConversationStarted(agent, turn, agent.conversation.reason))
        if turn.origin is Origin.UPKEEP:
            return Prompt("")
        context, told = brief(agent, lost=agent.conversation.briefing_lost)
        agent.conversations.update(told=told, briefing_lost=False)
        return Prompt(work.text, explain_masks(context), tuple(map(Path, work.images)))

    def _accept_steer(self, turn: Turn, steer_id: str) -> None:
        agent = self._agent
        for work in agent.inbox.at(Stage.STEERING):
            if str(work.id) == steer_id:
                agent.inbox.remove(work)
                recorder.record_prompt(agent, work)
                self._bus.publish(Steered(agent, turn, work.redacted(agent.fleet.redact)))

    async def _fail(self, turn: Turn, failure: Failure) -> None:
        ended = redact_event(TurnEnded(Outcome.FAILED, failure=failure), self._agent.fleet.redact)
        assert isinstance(ended, TurnEnded)
        await self._finish(turn, ended)

    async def _finish(self, turn: Turn, ended: TurnEnded) -> None:
        await persist(self._db, partial(self._close, turn, ended))

    def _close(self, turn: Turn, ended: TurnEnded) -> None:
        """One transaction takes the work out of the inbox and puts the answer in the outbox."""
        agent, session = self._agent, self._agent.link.session
        if self.turn is not turn:
            return
        agent.inbox.remove(turn.work)
        if turn.sent:
            if session:
                agent.conversations.update(session_id=session.id)  # a CLI's /clear changes it
                agent.outside.skip(session.transcript)
            # A CLI may take a failed turn out of its history, and the briefing with it.
            if ended.failure or (ended.outcome is Outcome.CANCELLED and not turn.heard):
                agent.conversations.update(briefing_lost=True)
        log.info("turn ended", agent=agent.name, origin=turn.origin, outcome=ended.outcome)
        self._bus.publish(TurnFinished(agent, turn, ended))
        self._db.after_commit(partial(self._become, None))
        self._db.after_commit(turn.finished.set)


def _storable(text: str) -> str:
    """JavaScript can cut a string inside an emoji, and SQLite refuses the half that is left."""
    return text.encode(errors="replace").decode()
