"""Loop signals: each forces a summary, and an episode of the serious ones gets one notice."""

from dataclasses import dataclass

import structlog

from adapters.events import Event
from agend.fleet.cancelling import cancel
from agend.features.context.jobs import queue_job
from agend.features.context.resume import Reason
from agend.features.context.summaries import Summaries
from agend.fleet.agent import Agent
from agend.fleet.bus import ConversationStarted, Observed, Steered, TurnBegan, TurnFinished
from agend.messaging.buttons import Action
from agend.fleet.channel import Message
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Press
from agend.fleet.turn import Turn
from agend.wording import clip
from reflection.loops import Alarm, LoopWatch

log = structlog.get_logger()

TRIGGER_CHARS = 160
SETTLE_SECONDS = 2  # a looping turn may never end, so its summary hardly waits for it


@dataclass(slots=True)
class _Watched:
    watch: LoopWatch
    announced: int = 0  # the last episode that had its notice
    last_event: Event | None = None


class Alerts:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        self._agents: dict[str, _Watched] = {}

    def started(self, started: ConversationStarted) -> None:
        if started.reason != Reason.GATEKEEPER:  # where each turn is a conversation
            self._agents.pop(started.agent.name, None)
            self.said(started.agent, started.turn.work.words)

    def said(self, agent: Agent, words: str) -> None:
        if words:
            self._of(agent).watch.person_said(agent.fleet.redact(words))

    def observe(self, agent: Agent, turn: Turn | None, event: Event) -> None:
        watched, settings = self._of(agent), agent.settings.context
        # The same event comes again after a storage failure, and must not look like a repeat.
        if event is watched.last_event or not settings.enabled:
            return
        watched.last_event = event
        for alarm in watched.watch.observe(event):
            log.warning("loop signal", agent=agent.name, signal=alarm.signal.value)
            if settings.on_loop:
                self._summaries.request(agent, alarm.signal.value, SETTLE_SECONDS)
            if alarm.signal in settings.alert_on and alarm.episode != watched.announced:
                watched.announced = alarm.episode
                _announce(agent, turn, alarm)

    def _of(self, agent: Agent) -> _Watched:
        if agent.name not in self._agents:
            self._agents[agent.name] = _Watched(LoopWatch(str(agent.settings.working_directory)))
        return self._agents[agent.name]


def _announce(agent: Agent, turn: Turn | None, alarm: Alarm) -> None:
    fleet, text = agent.fleet, agent.fleet.text
    evidence = clip(fleet.redact(alarm.trigger), TRIGGER_CHARS)
    forced = agent.settings.context.on_loop
    notice = text(
        "context.alert",
        signal=alarm.signal.value,
        trigger=text(f"context.{alarm.signal.value}", evidence=evidence),
        action=text("context.summary_forced" if forced else "context.no_action"),
        advice=text("context.advice"),
    )
    data = {"turn": turn.id if turn else None}
    buttons = [
        Action(text("context.new_conversation"), "leave_loop", data),
        Action(text("turn.cancel"), "cancel_loop", data, anyone=True),
    ]
    fleet.chat.post(Message(agent.place, notice), [buttons])


def _cancel_the_turn(press: Press) -> bool:
    """Only the turn that looped; a later one may be doing well."""
    turn = press.agent.turn
    return bool(turn and turn.id == press.data["turn"] and cancel(press.agent))


def _press_cancel(press: Press) -> str:
    return press.fleet.text("turn.cancelling" if _cancel_the_turn(press) else "context.turn_over")


def _press_new(press: Press) -> str:
    queue_job(press, "new", first=True)
    _cancel_the_turn(press)
    return press.fleet.text("context.starting_new")


def install(fleet: Fleet, summaries: Summaries) -> None:
    alerts, subscribe = Alerts(summaries), fleet.bus.subscribe
    subscribe(ConversationStarted, alerts.started)
    subscribe(TurnBegan, lambda began: alerts.said(began.agent, began.turn.work.words))
    subscribe(Steered, lambda steered: alerts.said(steered.agent, steered.work.words))
    subscribe(Observed, lambda seen: alerts.observe(seen.agent, seen.turn, seen.event))
    subscribe(TurnFinished, lambda done: alerts.observe(done.agent, done.turn, done.ended))
    fleet.tables.actions.update(leave_loop=_press_new, cancel_loop=_press_cancel)
