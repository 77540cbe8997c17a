"""Telling a stuck agent from one that runs a long command or waits for the person."""

import asyncio
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from adapters.events import ToolFinished, ToolStarted
from agend.background import Background
from agend.features.lifecycle.crashes import Restart
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.cancelling import CancelTurn
from agend.fleet.commands import Commands, Press
from agend.fleet.events import Observed, TurnBegan, TurnFinished, TurnInterrupted
from agend.fleet.turn import Turn
from agend.fleet.work import Origin
from agend.health import Health, Issue
from agend.locales import Translator
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.people import Role
from agend.services.overview.entries import Finding, Standing
from agend.wording import clip, duration
from memory.db import Database

CHECK_SECONDS = 1
COMMAND_PATIENCE = 6  # a running command is given so many times the timeout
SUBJECT_CHARS = 60


class KeepWaiting(Action, kind="wait", role=Role.GUEST):
    pass


@dataclass(slots=True)
class Watch:
    agent: Agent
    turn: Turn
    running: dict[str, str] = field(default_factory=dict)  # subjects, by call id
    excused_at: float = 0.0  # when it last waited for the person, or was told to go on
    alert: str = ""

    @property
    def silence(self) -> float:
        return time.monotonic() - max(self.agent.last_heard, self.excused_at)


@dataclass(eq=False, repr=False)
class Hangs:
    db: Database
    chat: Chat
    text: Translator
    _watches: dict[str, Watch] = field(default_factory=dict)  # by agent

    def install(self, commands: Commands, bus: Bus, health: Health, background: Background) -> None:
        commands.on_press(KeepWaiting, self._wait)
        bus.subscribe(TurnBegan, self._began)
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(TurnInterrupted, self._finished)
        health.add_check(self._issues)
        background.add_loop(self._watch)

    def finding(self, agent: Agent) -> Finding | None:
        if (watch := self._watches.get(agent.name)) and watch.alert:
            return Finding(Standing.NEEDS_YOU, watch.alert, self.text.clock() - watch.silence)
        return None

    def _began(self, began: TurnBegan) -> None:
        if began.turn.origin is not Origin.OUTSIDE:
            watch = {began.agent.name: Watch(began.agent, began.turn)}
            self.db.after_commit(lambda: self._watches.update(watch))

    def _observed(self, seen: Observed) -> None:
        if watch := self._watches.get(seen.agent.name):
            if watch.alert:
                watch.alert = ""
                self._settle(watch.turn)
            match seen.event:
                case ToolStarted(call_id=call_id, subject=subject):
                    watch.running[call_id] = subject
                case ToolFinished(call_id):
                    watch.running.pop(call_id, None)

    def _finished(self, finished: TurnFinished | TurnInterrupted) -> None:
        self._watches.pop(finished.agent.name, None)
        self._settle(finished.turn)

    def _wait(self, press: Press, _: KeepWaiting) -> str:
        if watch := self._watches.get(press.agent.name):
            watch.excused_at, watch.alert = time.monotonic(), ""
        return self.text("lifecycle.waiting_on")

    def _issues(self) -> Iterator[Issue]:
        for name, watch in self._watches.items():
            if watch.alert:
                yield Issue(watch.alert, self.text("lifecycle.hang_remedy"), name)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            for watch in self._watches.values():
                detector = watch.agent.configured.hang_detector
                minutes = detector.timeout_minutes * (COMMAND_PATIENCE if watch.running else 1)
                if watch.agent.waiting_for:
                    watch.excused_at = time.monotonic()
                elif detector.enabled and not watch.alert and watch.silence > minutes * 60:
                    with suppress(sqlite3.OperationalError):  # a full disk: try at the next check
                        self._raise_alert(watch)

    def _raise_alert(self, watch: Watch) -> None:
        text, command = self.text, clip(", ".join(watch.running.values()), SUBJECT_CHARS)
        wording = "lifecycle.long_command" if watch.running else "lifecycle.silent"
        alert = text(wording, command=command, duration=duration(watch.silence))
        buttons = [
            Button(text("turn.cancel"), CancelTurn(turn=watch.turn.id)),
            Button(text("lifecycle.restart"), Restart()),
            Button(text("lifecycle.wait"), KeepWaiting()),
        ]
        # A key is edited in place, which does not notify, so each alert gets a new one.
        key = f"{_prefix(watch.turn)}{time.time_ns()}"
        message = Message(watch.agent.address, alert, Priority.ANSWER, buzz=True, key=key)
        self.chat.post(message, [buttons])
        watch.alert = alert

    def _settle(self, turn: Turn) -> None:
        self.chat.settle_all(_prefix(turn), self.text("turn.request_expired"))


def _prefix(turn: Turn) -> str:
    return f"hang:{turn.id}:"
