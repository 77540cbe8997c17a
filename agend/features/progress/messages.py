"""Follows each turn, and shows it."""

import sqlite3
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from adapters.events import AssistantText, ToolStarted
from adapters.tasks import wait_for
from agend.background import Background
from agend.features.progress.fold import fold, noted
from agend.features.progress.live import Live, gist, view_of
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.cancelling import CancelTurn
from agend.fleet.events import (
    DigestExtended,
    Noted,
    Observed,
    Steered,
    TurnBegan,
    TurnFinished,
    TurnInterrupted,
)
from agend.fleet.inbox import Stage
from agend.fleet.steering import SteerQueued
from agend.fleet.turn import PROGRESS_KEY, Turn
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.messaging.buttons import Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import ProgressView
from agend.services.status import StatusLines
from memory.db import Database

FIRST_SHOWN_SECONDS = 3  # a turn that is quicker, and calls no tool, costs only its answer
TICK_SECONDS = 10  # how often the clock moves when nothing else does
DIGESTS_KEPT = 500  # so that a line can still be added to one
REMARK_SECONDS = 2  # if the turn ends within this time, the remark was its answer


@dataclass(eq=False, repr=False)
class ProgressMessages:
    db: Database
    chat: Chat
    text: Translator
    background: Background
    _live: dict[str, Live] = field(default_factory=dict)  # by agent
    _digests: deque[ProgressView] = field(default_factory=lambda: deque(maxlen=DIGESTS_KEPT))

    def install(self, bus: Bus, status: StatusLines) -> None:
        bus.subscribe(TurnBegan, self._began)
        bus.subscribe(Observed, self._observed)
        bus.subscribe(Noted, self._noted)
        bus.subscribe(Steered, self._steered)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(DigestExtended, self._extend_digest)
        bus.subscribe(TurnInterrupted, self._interrupted)
        status.add("activity", lambda agent: view.text if (view := self._view_of(agent)) else "")
        status.add_activity("turn", self._activity)

    def _began(self, began: TurnBegan) -> None:
        hidden = began.turn.work.silent or began.turn.origin is Origin.UPKEEP
        live = self._live[began.agent.name] = Live(began.agent, began.turn, hidden)
        self.background.spawn(partial(self._tick, live))
        if began.turn.origin is not Origin.OUTSIDE:  # which gives way to whatever is queued
            self.background.spawn(partial(self._follow_queue, live))

    def _observed(self, seen: Observed) -> None:
        if (live := self._following(seen.agent, seen.turn)) is None:
            return
        event = seen.event
        if isinstance(event, AssistantText):
            self.db.after_commit(partial(setattr, live, "remark", event))
            self.background.spawn(partial(self._show_remark, live, event))
            return
        if isinstance(event, ToolStarted) and not event.bookkeeping:
            self._open(live)

        def advance() -> None:
            if isinstance(event, ToolStarted):
                live.take_remark()
            live.progress = fold(live.progress, event)
            self._show_news(live)

        self.db.after_commit(advance)

    def _noted(self, note: Noted) -> None:
        if (live := self._live.get(note.agent.name)) is None:
            return
        self._open(live)

        def advance() -> None:
            live.progress = noted(live.progress, note.line)
            self._show(live)

        self.db.after_commit(advance)

    def _steered(self, steered: Steered) -> None:
        if live := self._following(steered.agent, steered.turn):
            live.hidden = False

    def _finished(self, finished: TurnFinished) -> None:
        if (live := self._following(finished.agent, finished.turn)) is None:
            return
        self.chat.buttons.withdraw(PROGRESS_KEY + live.turn.id)

        def conclude() -> None:
            if live.buttons is not None or live.is_wanted:
                digest = view_of(live, self.text, f"progress.{finished.ended.outcome}")
                self._digests.append(digest)
                if live.buttons is not None:
                    self.chat.show(digest)
            if self._live.get(live.agent.name) is live:
                del self._live[live.agent.name]

        self.db.after_commit(conclude)

    def _extend_digest(self, extended: DigestExtended) -> None:
        key = PROGRESS_KEY + extended.turn.id
        if digest := next((one for one in self._digests if one.key == key), None):
            buttons = self.chat.buttons.offer(digest.key, digest.address, [extended.buttons])
            digest = replace(digest, text=f"{digest.text}\n{extended.line}", buttons=buttons)
            self.db.after_commit(partial(self.chat.show, digest))

    def _interrupted(self, found: TurnInterrupted) -> None:
        self.chat.settle(PROGRESS_KEY + found.turn.id, self.text("progress.cut_off"))

    def _following(self, agent: Agent, turn: Turn | None) -> Live | None:
        live = self._live.get(agent.name)
        return live if live and turn and live.turn.id == turn.id else None

    async def _tick(self, live: Live) -> None:
        await wait_for(live.turn.finished, FIRST_SHOWN_SECONDS)
        while not live.turn.finished.is_set():
            self._try_to_open(live)
            (self._show_news if live.agent.waiting_for else self._show)(live)
            await wait_for(live.turn.finished, TICK_SECONDS)

    async def _show_remark(self, live: Live, remark: AssistantText) -> None:
        await wait_for(live.turn.finished, REMARK_SECONDS)
        if live.remark is remark and not live.turn.finished.is_set():
            live.take_remark()
            self._show_news(live)

    async def _follow_queue(self, live: Live) -> None:
        """The turn's own end is a change to the inbox too."""
        inbox = live.agent.inbox
        while not live.turn.finished.is_set():
            inbox.changed.clear()
            earlier, live.queue = live.queued, inbox.at(Stage.QUEUED)
            live.steers = inbox.count(Stage.STEERING)
            if live.hidden and live.queued > earlier:  # now somebody is waiting for it
                live.hidden = False
                if live.turn.elapsed >= FIRST_SHOWN_SECONDS:
                    self._try_to_open(live)
            self._show_news(live)
            await inbox.changed.wait()

    def _try_to_open(self, live: Live) -> None:
        with suppress(sqlite3.OperationalError):  # the disk is full: try at the next tick
            self._open(live)

    def _open(self, live: Live) -> None:
        """Both buttons are stored now: storing them anew would break those on the screen."""
        if live.buttons is not None or not live.is_wanted:
            return
        turn = live.turn
        steer = Button(self.text("progress.steer_now"), SteerQueued(turn=turn.id), Spends.NOTHING)
        cancel = Button(self.text("turn.cancel"), CancelTurn(turn=turn.id), Spends.NOTHING)
        rows = [] if turn.origin is Origin.OUTSIDE else [[steer, cancel]]
        buttons = self.chat.buttons.offer(PROGRESS_KEY + turn.id, live.agent.address, rows)
        self.db.after_commit(partial(setattr, live, "buttons", buttons))

    def _show_news(self, live: Live) -> None:
        """The clock alone is worth a write only at a tick."""
        if live.buttons is not None and gist(view_of(live, self.text)) != live.shown:
            self._show(live)

    def _show(self, live: Live) -> None:
        if live.buttons is not None:
            view = view_of(live, self.text)
            live.shown = gist(view)
            self.chat.show(view)

    def _activity(self, agent: Agent) -> str:
        view = self._view_of(agent)
        return " · ".join(filter(None, [view.text.partition("\n")[0], view.line])) if view else ""

    def _view_of(self, agent: Agent) -> ProgressView | None:
        live = self._live.get(agent.name)
        return view_of(live, self.text) if live else None
