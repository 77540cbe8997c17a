"""Loop signals: each forces a summary, and an episode of the serious ones gets one notice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.events import Event
from agend.features.context.summaries import Summaries
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.cancelling import Cancelling
from agend.fleet.commands import Commands, Press
from agend.fleet.conversation import Reason
from agend.fleet.events import ConversationStarted, Observed, Steered, TurnBegan, TurnFinished
from agend.fleet.queueing import queue_job
from agend.fleet.turn import Turn
from agend.fleet.work import NewConversation
from agend.locales import Translator
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.messaging.people import Role
from agend.wording import clip
from memory.db import Database
from reflection.loops import Alarm, LoopWatch

log = structlog.get_logger()

TRIGGER_CHARS = 160
SETTLE_SECONDS = 2  # a looping turn may never end, so its summary hardly waits for it


class CancelLoop(Action, kind="cancel_loop", role=Role.GUEST):
    turn: str | None


class LeaveLoop(Action, kind="leave_loop"):
    turn: str | None


@dataclass(slots=True)
class _Watched:
    watch: LoopWatch
    announced: int = 0  # the last episode that had its notice
    last_event: Event | None = None
    alarms: Sequence[Alarm] = ()  # raised by it, until what they cause is stored

    def note_stored(self, announced: int) -> None:
        self.alarms, self.announced = (), announced


@dataclass(eq=False, repr=False)
class LoopAlerts:
    db: Database
    chat: Chat
    text: Translator
    redact: Callable[[str], str]
    cancelling: Cancelling
    summaries: Summaries
    _agents: dict[str, _Watched] = field(default_factory=dict)

    def install(self, commands: Commands, bus: Bus) -> None:
        bus.subscribe(ConversationStarted, self._started)
        bus.subscribe(TurnBegan, lambda began: self._said(began.agent, began.turn.work.words))
        bus.subscribe(Steered, lambda steered: self._said(steered.agent, steered.work.words))
        bus.subscribe(Observed, lambda seen: self._observe(seen.agent, seen.turn, seen.event))
        bus.subscribe(TurnFinished, lambda done: self._observe(done.agent, done.turn, done.ended))
        commands.on_press(CancelLoop, self._press_cancel)
        commands.on_press(LeaveLoop, self._press_new)

    def _started(self, started: ConversationStarted) -> None:
        if started.reason is not Reason.GATEKEEPER:  # where each turn is a conversation
            self._agents.pop(started.agent.name, None)
            self._said(started.agent, started.turn.work.words)

    def _said(self, agent: Agent, words: str) -> None:
        if words:
            self._of(agent).watch.person_said(self.redact(words))

    def _observe(self, agent: Agent, turn: Turn | None, event: Event) -> None:
        watched, settings = self._of(agent), agent.configured.context
        if not settings.enabled:
            return
        # The same event comes again after a storage failure, and must not look like a repeat.
        if event is not watched.last_event:
            watched.last_event, watched.alarms = event, watched.watch.observe(event)
        announced = watched.announced
        for alarm in watched.alarms:
            log.warning("loop signal", agent=agent.name, signal=alarm.signal.value)
            if settings.on_loop:
                self.summaries.request(agent, alarm.signal.value, SETTLE_SECONDS)
            if alarm.signal in settings.alert_on and alarm.episode != announced:
                announced = alarm.episode
                self._announce(agent, turn.id if turn else None, alarm)
        self.db.after_commit(partial(watched.note_stored, announced))

    def _of(self, agent: Agent) -> _Watched:
        if agent.name not in self._agents:
            self._agents[agent.name] = _Watched(LoopWatch(str(agent.configured.working_directory)))
        return self._agents[agent.name]

    def _announce(self, agent: Agent, turn: str | None, alarm: Alarm) -> None:
        text, forced = self.text, agent.configured.context.on_loop
        evidence = clip(self.redact(alarm.trigger), TRIGGER_CHARS)
        notice = text(
            "context.alert",
            signal=alarm.signal.value,
            trigger=text(f"context.{alarm.signal.value}", evidence=evidence),
            action=text("context.summary_forced" if forced else "context.no_action"),
            advice=text("context.advice"),
        )
        new = Button(text("context.new_conversation"), LeaveLoop(turn=turn))
        cancel = Button(text("turn.cancel"), CancelLoop(turn=turn))
        self.chat.post(Message(agent.address, notice), [[new, cancel]])

    def _cancel(self, agent: Agent, turn: str | None) -> bool:
        """Only the turn that looped; a later one may be doing well."""
        return bool(agent.turn and agent.turn.id == turn and self.cancelling.cancel(agent))

    def _press_cancel(self, press: Press, action: CancelLoop) -> str:
        cancelled = self._cancel(press.agent, action.turn)
        return self.text("turn.cancelling" if cancelled else "context.turn_over")

    def _press_new(self, press: Press, action: LeaveLoop) -> str:
        queue_job(press, NewConversation(), first=True)
        self._cancel(press.agent, action.turn)
        return self.text("context.starting_new")
