"""Stores a turn's beginning, each event that its CLI reports, and its end."""

import time
from dataclasses import dataclass, replace
from functools import partial

import structlog

from adapters import events
from adapters.events import Event, Outcome, TurnEnded
from adapters.redaction.redactor import Redactor, redact_event, redactor_for
from agend.fleet import answer
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, Steered, TurnBegan, TurnFinished
from agend.fleet.inbox import Stage
from agend.fleet.outcome import Outcomes
from agend.fleet.recorder import Recorder, storable
from agend.fleet.transcripts import TranscriptFollower
from agend.fleet.turn import RunningTurn, Turn
from agend.fleet.work import Origin, Work
from memory.db import Database

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class TurnTracker:
    db: Database
    bus: Bus
    redact: Redactor
    recorder: Recorder
    transcripts: TranscriptFollower
    outcomes: Outcomes

    def begin(self, agent: Agent, work: Work) -> RunningTurn:
        """Call it in a transaction."""
        running = RunningTurn(Turn(work), sent=work.origin is Origin.BACKEND)
        agent.inbox.start(work)
        self.recorder.record_prompt(agent, work, counted=running.turn.counted)
        self.db.after_commit(partial(_become, agent, running))
        self.bus.publish(TurnBegan(agent, running.turn))
        return running

    async def hear(self, agent: Agent, event: Event) -> None:
        running = agent.running if agent.running and agent.running.sent else None
        turn = running.turn if running else None
        agent.last_heard = time.monotonic()
        event = redact_event(event, storable)
        if running:
            event = _note(running, event)
        event = redact_event(event, redactor_for(event, self.redact))
        match event:
            case events.TurnStarted():
                await self.db.persist(partial(self._adopt, agent))
            case TurnEnded() if agent.running and agent.running.ends_due > 1:
                agent.running.ends_due -= 1
                await self.db.persist(partial(self._end_early, agent, turn, event))
            case TurnEnded() if running:
                await self.finish(agent, running, event)
            case TurnEnded():  # the CLI's own, which had joined a turn that was then cancelled
                await self.db.persist(partial(self._end_early, agent, None, event))
            case events.SteerDelivered(steer_id) if running:
                await self.db.persist(partial(self._accept_steer, agent, running, steer_id))
            case _:
                await self.db.persist(partial(self.recorder.record, agent, turn, event))

    async def finish(self, agent: Agent, running: RunningTurn, ended: TurnEnded) -> None:
        await self.db.persist(partial(self._close, agent, running, ended))

    def _adopt(self, agent: Agent) -> None:
        """The CLI began a turn by itself. The queue may have begun one while the disk was full."""
        if running := agent.running:
            self.db.after_commit(partial(setattr, running, "ends_due", running.ends_due + 1))
        else:
            self.begin(agent, agent.inbox.add(Work(Origin.BACKEND)))

    def _end_early(self, agent: Agent, turn: Turn | None, ended: TurnEnded) -> None:
        self.outcomes.post_early_answer(agent, ended.answer)
        self.bus.publish(Observed(agent, turn, ended))

    def _accept_steer(self, agent: Agent, running: RunningTurn, steer_id: str) -> None:
        for work in agent.inbox.at(Stage.STEERING):
            if str(work.id) == steer_id:
                running.steered = True
                agent.inbox.remove(work)
                self.recorder.record_prompt(agent, work)
                self.bus.publish(Steered(agent, running.turn, work.redacted(self.redact)))

    def _close(self, agent: Agent, running: RunningTurn, ended: TurnEnded) -> None:
        """One transaction takes the work out of the inbox and puts the answer in the store."""
        if agent.running is not running:
            return
        turn = running.turn
        agent.inbox.remove(turn.work)
        if running.sent and agent.cli:
            session = agent.cli.session  # a CLI's /clear changes its id
            agent.conversation = replace(agent.conversation, session_id=session.id)
            self.transcripts.skip(agent, session.transcript)
        # A CLI may take a failed turn out of its history, and the briefing with it.
        unheard = ended.outcome is Outcome.CANCELLED and not running.heard
        if running.sent and (ended.failure or unheard):
            agent.conversation = replace(agent.conversation, briefing_lost=True)
        log.info("turn ended", agent=agent.name, origin=turn.origin, outcome=ended.outcome)
        finished = TurnFinished(
            *(agent, turn, ended, running.raw_answer),
            sent=running.sent,
            heard=running.heard,
            steered=running.steered,
            cancelled=running.cancelled,
        )
        self.outcomes.conclude(finished, running)
        self.db.after_commit(partial(_become, agent, None))
        self.db.after_commit(turn.finished.set)


def _become(agent: Agent, running: RunningTurn | None) -> None:
    agent.running, agent.last_heard = running, time.monotonic()


def _note(running: RunningTurn, event: Event) -> Event:
    """An end comes back with all that the agent said of substance as its answer."""
    if isinstance(event, TurnEnded):
        running.raw_answer = answer.compose(running.remarks, event.answer)
        running.remarks.clear()
        return replace(event, answer=running.raw_answer)
    answer.note(running.remarks, event)
    running.heard |= isinstance(event, events.AssistantText | events.ToolStarted)
    running.compacted |= isinstance(event, events.Compacted)
    return event
