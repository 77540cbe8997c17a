"""Follows each turn, and shows it."""

import asyncio
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from adapters.events import ToolStarted
from adapters.transport.mcp import SERVER
from agend.background import Background
from agend.features.progress import render
from agend.features.progress.fold import Progress, fold, noted
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.cancelling import CancelTurn
from agend.fleet.events import Noted, Observed, Steered, TurnBegan, TurnFinished, TurnInterrupted
from agend.fleet.inbox import Stage
from agend.fleet.turn import PROGRESS_KEY, Turn
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.messaging.buttons import Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Keyboard, ProgressView
from agend.services.status import StatusLines
from agend.wording import duration
from memory.db import Database

# A rule has its own notice. The tool's name is as each CLI spells it.
REMEMBER = {"remember", f"mcp__{SERVER}__remember", f"{SERVER}_remember", f"@{SERVER}/remember"}
FIRST_SHOWN_SECONDS = 3  # a turn that is quicker, and calls no tool, costs only its answer
TICK_SECONDS = 10  # how often the clock moves when nothing else does


@dataclass(slots=True)
class Live:
    agent: Agent
    turn: Turn
    hidden: bool  # nobody is waiting for it
    progress: Progress = field(default_factory=Progress)
    buttons: Keyboard | None = None  # None until it is first shown


@dataclass(eq=False, repr=False)
class ProgressMessages:
    db: Database
    chat: Chat
    text: Translator
    background: Background
    _live: dict[str, Live] = field(default_factory=dict)  # by agent

    def install(self, bus: Bus, status: StatusLines) -> None:
        bus.subscribe(TurnBegan, self._began)
        bus.subscribe(Observed, self._observed)
        bus.subscribe(Noted, self._noted)
        bus.subscribe(Steered, self._steered)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(TurnInterrupted, self._interrupted)
        status.add("activity", lambda agent: view.text if (view := self._view_of(agent)) else "")
        status.add_activity("turn", self._activity)

    def _began(self, began: TurnBegan) -> None:
        hidden = began.turn.work.silent or began.turn.origin is Origin.UPKEEP
        live = self._live[began.agent.name] = Live(began.agent, began.turn, hidden)
        self.background.spawn(partial(self._tick, live))

    def _observed(self, seen: Observed) -> None:
        if (live := self._following(seen.agent, seen.turn)) is None:
            return
        if isinstance(seen.event, ToolStarted):
            if seen.event.name in REMEMBER:
                return
            self._offer_cancel(live)

        def advance() -> None:
            live.progress = fold(live.progress, seen.event)
            self._show(live)

        self.db.after_commit(advance)

    def _noted(self, note: Noted) -> None:
        if (live := self._live.get(note.agent.name)) is None:
            return
        self._offer_cancel(live)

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
            self._show(live, f"progress.{finished.ended.outcome}")
            if self._live.get(live.agent.name) is live:
                del self._live[live.agent.name]

        self.db.after_commit(conclude)

    def _interrupted(self, found: TurnInterrupted) -> None:
        self.chat.settle(PROGRESS_KEY + found.turn.id, self.text("progress.cut_off"))

    def _following(self, agent: Agent, turn: Turn | None) -> Live | None:
        live = self._live.get(agent.name)
        return live if live and turn and live.turn.id == turn.id else None

    async def _tick(self, live: Live) -> None:
        pause = FIRST_SHOWN_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await live.turn.finished.wait()
            if live.turn.finished.is_set():
                return
            with suppress(sqlite3.OperationalError):  # the disk is full: try at the next tick
                self._offer_cancel(live)
            self._show(live)
            pause = TICK_SECONDS

    def _offer_cancel(self, live: Live) -> None:
        if live.buttons is not None or live.hidden or live.agent.configured.tool_progress == "off":
            return
        turn = live.turn
        cancel = Button(self.text("turn.cancel"), CancelTurn(turn=turn.id), Spends.NOTHING)
        rows = [] if turn.origin is Origin.OUTSIDE else [[cancel]]
        buttons = self.chat.buttons.offer(PROGRESS_KEY + turn.id, live.agent.address, rows)
        self.db.after_commit(partial(setattr, live, "buttons", buttons))

    def _show(self, live: Live, ending: str = "") -> None:
        if live.buttons is not None:
            self.chat.show(self._view(live, ending))

    def _activity(self, agent: Agent) -> str:
        view = self._view_of(agent)
        return " · ".join(filter(None, [view.text.partition("\n")[0], view.line])) if view else ""

    def _view_of(self, agent: Agent | None) -> ProgressView | None:
        live = self._live.get(agent.name) if agent else None
        return self._view(live) if live else None

    def _view(self, live: Live, ending: str = "") -> ProgressView:
        text, agent, progress = self.text, live.agent, live.progress
        waiting = "progress.waiting" if agent.waiting_for else "progress.working"
        heading = [text(ending or waiting), duration(live.turn.elapsed)]
        if ending and progress.calls:
            heading.append(text("progress.calls", count=progress.calls))
        verbose = agent.configured.tool_progress == "verbose"
        lines = [
            " · ".join(heading),
            *render.body(progress, text, live=not ending, verbose=verbose),
        ]
        if not ending and agent.inbox.count(Stage.STEERING):
            lines.append(text("progress.steer_pending"))
        return ProgressView(
            agent.address,
            PROGRESS_KEY + live.turn.id,
            text="\n".join(lines),
            line=render.latest(progress, text),
            buttons=() if ending else live.buttons or (),
            final=bool(ending),
            kept=bool(progress.notes),
            waiting=bool(agent.waiting_for),
        )
