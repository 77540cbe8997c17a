"""Gives a turn's prompt to its CLI, and takes it back."""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import structlog

from adapters.events import Cause, Failure, Outcome, TurnEnded
from adapters.redaction.redactor import Redactor, redact_event
from adapters.session import BackendError, Prompt, Session
from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.briefing import Briefing
from agend.fleet.bus import Bus
from agend.fleet.events import ConversationStarted, Prompted
from agend.fleet.sessions import SessionManager
from agend.fleet.tracker import TurnTracker
from agend.fleet.turn import RunningTurn
from agend.fleet.work import Origin, Work
from memory.db import Database

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class TurnDriver:
    db: Database
    bus: Bus
    redact: Redactor
    background: Background
    briefing: Briefing
    sessions: SessionManager
    tracker: TurnTracker

    async def drive(self, agent: Agent, running: RunningTurn) -> None:
        """Takes a turn that has begun to its end."""
        # A task of its own, so that a cancel need not wait for a CLI that is slow to start.
        running.starting = self.background.tasks.spawn(self._start(agent, running))
        await running.turn.finished.wait()

    async def compact(self, agent: Agent) -> Outcome:
        """Have the CLI compact its history; COMPLETED if it did. From a job or between turns."""
        if agent.conversation.session_id is None:
            return Outcome.FAILED
        await agent.turn_over()
        running = await self.db.persist(partial(self.tracker.begin, agent, Work(Origin.UPKEEP)))
        try:
            await self.drive(agent, running)
        except asyncio.CancelledError:  # the job was cancelled just as this turn began
            self.cancel(agent, running)
            raise
        if running.compacted:
            return Outcome.COMPLETED
        return Outcome.CANCELLED if running.cancelled else Outcome.FAILED

    async def handed_over(self, agent: Agent, running: RunningTurn) -> Session | None:
        """Waits until the CLI has the prompt. None if the turn is over by then."""
        if running.starting:
            await asyncio.wait([running.starting])
        return agent.cli.session if agent.cli and agent.running is running else None

    def cancel(self, agent: Agent, running: RunningTurn) -> None:
        """Once the caller's transaction has committed."""
        self.db.after_commit(partial(setattr, running, "cancelled", True))
        self.background.spawn(partial(self._interrupt, agent, running))

    async def _interrupt(self, agent: Agent, running: RunningTurn) -> None:
        if not running.sent:
            await self.tracker.finish(agent, running, TurnEnded(Outcome.CANCELLED))
        elif session := await self.handed_over(agent, running):
            await session.interrupt()

    async def _start(self, agent: Agent, running: RunningTurn) -> None:
        try:
            session = await self.sessions.wake(agent)
            if prompt := await self.db.persist(partial(self._prepare, agent, running, session)):
                running.sent = True
                compacts = running.turn.origin is Origin.UPKEEP
                await (session.compact() if compacts else session.send(prompt))
            return
        except BackendError as error:
            failure = error.failure
        except Exception as error:
            log.exception("cannot start a turn", agent=agent.name)
            failure = Failure(Cause.OTHER, repr(error))
        ended = redact_event(TurnEnded(Outcome.FAILED, failure=failure), self.redact)
        await self.tracker.finish(agent, running, ended)

    def _prepare(self, agent: Agent, running: RunningTurn, session: Session) -> Prompt | None:
        if running.cancelled:
            return None
        if not agent.cli or agent.cli.session is not session:  # nobody would hear it
            raise BackendError(Failure(Cause.CRASHED))
        work, conversation = running.turn.work, agent.conversation
        running.prompted_at = time.time()
        self.bus.publish(Prompted(agent, conversation))
        if conversation.session_id is None:
            agent.conversation = replace(
                conversation,
                session_id=session.id,
                backend=agent.cli.backend_name,
                profile=agent.cli.profile,
                directory=str(agent.cli.spec.directory),
                transcript=str(session.transcript) if session.transcript else None,
            )
            self.bus.publish(ConversationStarted(agent, running.turn, conversation.reason))
        if work.origin is Origin.UPKEEP:
            return Prompt("")
        return Prompt(work.prompt, self.briefing.news(agent), tuple(map(Path, work.images)))
