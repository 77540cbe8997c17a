"""Carrying on after a limit: with the next model, on another backend, or when it resets."""

import asyncio
import time
from dataclasses import replace
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from adapters.events import Cause, Failure
from adapters.session import Json
from agend.features.context import handover
from agend.fleet.recovery import continuation, continue_action
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted, TurnBegan, TurnFinished
from agend.messaging.buttons import Action
from agend.fleet.channel import Message
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin, Work
from agend.fleet.store import persist
from agend.fleet.tables import Press
from agend.fleet.turn import Turn

FAILOVER_SECONDS = 15 * 60  # on a fallback model, when the provider names no reset time
RESET_MARGIN_SECONDS = 2
CLOCK_CHECK_SECONDS = 30  # timers stand still while a laptop sleeps; the wall clock does not
DAY_SECONDS = 24 * 3600

_FAILOVER = "context.failover"  # the model to go back to, the one in its place, and until when
_WAITING = "context.waiting"  # turns to take at a reset, by the key of the notice


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(TurnFinished, _after_turn)
    fleet.bus.subscribe(TurnBegan, _before_turn)
    fleet.bus.subscribe(FleetStarted, lambda _: _set_alarms(fleet))
    fleet.tables.actions["continue_at_reset"] = _wait_for_reset


def _after_turn(finished: TurnFinished) -> None:
    agent, turn, failure = finished.agent, finished.turn, finished.ended.failure
    if failure is None or failure.cause not in (Cause.RATE_LIMIT, Cause.USAGE_LIMIT):
        return
    if turn.origin in (Origin.UPKEEP, Origin.OUTSIDE) or turn.cancelled:
        return
    if model := _fail_over(agent, failure):
        turn.quiet = True
        notice = agent.fleet.text("context.failover", model=model)
        agent.fleet.chat.post(Message(agent.place, notice, preface=turn.preface))
        agent.submit(_again(turn), first=True)
    elif failure.cause is Cause.USAGE_LIMIT:
        again = agent.fleet.originals.put_aside(_again(turn))
        turn.offers += handover.offers(agent, again)
        if failure.resets_at:
            at = failure.resets_at.timestamp()
            label = agent.fleet.text("context.continue_at", time=_clock(agent.fleet, at))
            data = {"at": at, "then": again.to_json()}
            turn.offers.append(Action(label, "continue_at_reset", data))
        else:
            turn.offers.append(continue_action(agent, turn, agent.fleet.text("turn.retry")))


def _again(turn: Turn) -> Work:
    work = continuation(turn.work, begun=turn.heard)
    return replace(work, data=work.data | {"retry": True})


def _fail_over(agent: Agent, failure: Failure) -> str | None:
    """Move to the next model in `model_failover`, if one is left."""
    settings = agent.settings
    if settings.backend != agent.configured.backend:
        return None  # the list names another backend's models
    until = failure.resets_at.timestamp() if failure.resets_at else time.time() + FAILOVER_SECONDS
    state = _failover(agent) or {"usual": settings.model, "tried": [], "until": until}
    tried = [*state["tried"], settings.model]
    model = next((model for model in settings.model_failover if model not in tried), None)
    if model is None:
        _go_back(agent)
        return None
    agent.override(model=model)
    agent.store.set(_FAILOVER, state | {"tried": tried, "model": model, "on": settings.backend})
    return model


def _before_turn(began: TurnBegan) -> None:
    """Not for the retry itself, which could otherwise go round the list for ever."""
    state = _failover(began.agent)
    if state and state["until"] <= time.time() and not began.turn.work.data.get("retry"):
        _go_back(began.agent)


def _failover(agent: Agent) -> Json | None:
    """None also when the person has chosen a model or a backend since."""
    state: Json | None = agent.store.get(_FAILOVER)
    now = (agent.settings.model, agent.settings.backend)
    return state if state and (state["model"], state["on"]) == now else None


def _go_back(agent: Agent) -> None:
    if state := _failover(agent):
        agent.override(model=state["usual"])
    agent.store.set(_FAILOVER, None)


def _wait_for_reset(press: Press) -> str:
    agent = press.agent
    agent.store.set(_WAITING, agent.store.get(_WAITING, {}) | {press.message: press.data})
    press.fleet.spawn(partial(_continue_at, agent, press.message, press.data["at"]))
    return press.fleet.text("context.will_continue", time=_clock(press.fleet, press.data["at"]))


def _set_alarms(fleet: Fleet) -> None:
    for agent in fleet.agents.values():
        for key, waiting in agent.store.get(_WAITING, {}).items():
            fleet.spawn(partial(_continue_at, agent, key, waiting["at"]))


async def _continue_at(agent: Agent, key: str, at: float) -> None:
    while (left := at + RESET_MARGIN_SECONDS - time.time()) > 0:
        await asyncio.sleep(min(left, CLOCK_CHECK_SECONDS))

    def submit() -> None:
        waiting = agent.store.get(_WAITING, {})
        if due := waiting.pop(key, None):
            agent.store.set(_WAITING, waiting or None)
            agent.resubmit(Work.from_json(due["then"]))

    await persist(agent.fleet.db, submit)


def _clock(fleet: Fleet, at: float) -> str:
    zone = fleet.config.defaults.cost_guard.timezone
    when = datetime.fromtimestamp(at, ZoneInfo(zone) if zone else None)
    return when.strftime("%H:%M" if at - time.time() < DAY_SECONDS else "%m-%d %H:%M")
