"""Stores a turn's beginning, each event that its CLI reports, and its end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import structlog

from adapters import events
from adapters.events import Cause, Event, Outcome, TurnEnded
from adapters.redaction.redactor import Redactor, redact_event, redactor_for
from adapters.session import Prompt
from agend.background import Background
from agend.fleet import answer
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus, isolated
from agend.fleet.drafts import Drafts
from agend.fleet.events import Observed, Steered, TurnBegan, TurnFinished
from agend.fleet.inbox import Stage
from agend.fleet.outcome import Outcomes
from agend.fleet.recorder import Recorder, storable
from agend.fleet.transcripts import TranscriptFollower
from agend.fleet.turn import HELD_ANSWER, RunningTurn, Turn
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
    background: Background
    drafts: Drafts
    # Asked as a turn completes, with how often it has been sent back. To send it back again, it
    # returns what to tell the model.
    objection: Callable[[Agent, Turn, int], str | None] = lambda *_: None

    def begin(self, agent: Agent, work: Work) -> RunningTurn:
        """Call it in a transaction."""
        running = RunningTurn(Turn(work), sent=work.origin is Origin.BACKEND)
        agent.inbox.start(work)
        self.recorder.record_prompt(agent, work, counted=running.turn.counted)
        self.db.after_commit(partial(_set_running, agent, running))
        self.bus.publish(TurnBegan(agent, running.turn))
        return running

    async def hear(self, agent: Agent, event: Event) -> None:
        running = agent.running if agent.running and agent.running.sent else None
        turn = running.turn if running else None
        agent.last_heard = time.monotonic()
        self.drafts.hear(agent, running, event)
        if isinstance(event, events.TextDelta):
            return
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
                await self.db.persist(partial(self._end_or_send_back, agent, running, event))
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

    def _end_or_send_back(self, agent: Agent, running: RunningTurn, ended: TurnEnded) -> None:
        """Sent back, it is the same turn: its steers, its Cancel and who awaits it stay."""
        cli, times = agent.cli, len(running.sent_back)
        goes_on = ended.outcome is Outcome.COMPLETED and not (running.cancelled or running.halted)
        if not (goes_on and cli and not cli.closing and agent.running is running):
            return self._close(agent, running, ended)
        text = isolated(self.db, partial(self.objection, agent, running.turn), times)
        if not text:
            return self._close(agent, running, ended)
        held = answer.join([*running.sent_back, running.raw_answer])
        agent.store.set(HELD_ANSWER, self.redact(held))

        def send() -> None:
            running.sent_back.append(running.raw_answer)
            # A cancel or a steer waits for this, as it does for the first prompt.
            running.starting = self.background.tasks.spawn(cli.session.send(Prompt(text)))

        return self.db.after_commit(send)

    def _close(self, agent: Agent, running: RunningTurn, ended: TurnEnded) -> None:
        """One transaction takes the work out of the inbox and puts the answer in the store."""
        if agent.running is not running:
            return
        turn, raw_answer = running.turn, running.raw_answer
        if running.sent_back:
            raw_answer = answer.join([*running.sent_back, raw_answer])
            ended = replace(ended, answer=self.redact(raw_answer))
            agent.store.delete(HELD_ANSWER)
        if running.halted and not running.cancelled:
            failure = replace(running.halted, detail=self.redact(running.halted.detail))
            ended = replace(ended, outcome=Outcome.FAILED, failure=failure)
        agent.inbox.remove(turn.work)
        if running.sent and agent.cli:
            session = agent.cli.session  # a CLI's /clear changes its id
            agent.conversation = replace(
                agent.conversation, session_id=session.id, prompted_at=running.prompted_at
            )
            self.transcripts.skip(agent, session.transcript)
        # A CLI may take a failed turn out of its history, and the briefing with it.
        unheard = ended.outcome is Outcome.CANCELLED and not running.heard
        if running.sent and (ended.failure or unheard):
            agent.conversation = replace(agent.conversation, briefing_lost=True)
        log.info("turn ended", agent=agent.name, origin=turn.origin, outcome=ended.outcome)
        finished = TurnFinished(
            *(agent, turn, ended, raw_answer),
            sent=running.sent,
            heard=running.heard,
            cut_off=_was_cut_off(running, ended),
            steered=running.steered,
            cancelled=running.cancelled,
        )
        self.outcomes.conclude(finished, running)
        self.db.after_commit(partial(_set_running, agent, None))
        self.db.after_commit(turn.finished.set)


def _set_running(agent: Agent, running: RunningTurn | None) -> None:
    agent.running, agent.last_heard = running, time.monotonic()


def _was_cut_off(running: RunningTurn, ended: TurnEnded) -> bool:
    crashed = ended.failure is not None and ended.failure.cause is Cause.CRASHED
    return running.sent and (crashed or running.restarted or running.halted is not None)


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
