"""Takes a snapshot before a turn's first call that could change a file, and another at its end.

No failure here stops a call or a turn. A store stays locked until a row names its new snapshot, or
tidying would take that for a forgotten one.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from adapters.events import SubagentFinished, ToolFinished
from adapters.redaction.redactor import Redactor
from adapters.registry import enforces_guards
from adapters.session import ToolCall
from adapters.transport.mcp import SERVER
from agend.background import Background
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.cards.open import OpenCards
from agend.fleet.conversation import Conversation
from agend.fleet.events import (
    DigestExtended,
    FleetStarted,
    Observed,
    Prompted,
    SessionClosed,
    TurnFinished,
)
from agend.fleet.spec import GateStage, Specs
from agend.fleet.turn import Turn
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.services.changes import views
from agend.services.changes.activity import Activity
from agend.services.changes.closing import absorb, close
from agend.services.changes.problems import FAILURES, SnapshotProblems
from agend.services.changes.quiet import QuietSpells
from agend.services.changes.records import Change, ChangeRecords, Rewind
from agend.services.changes.stores import KEPT_DAYS, Stores
from agend.wording import clip
from memory.db import Database
from memory.journal import Journal

REQUEST_CHARS = 60
ORPHAN_SECONDS = 60  # for which a killed fleet's CLI is taken to have worked on
LONG_WAIT_SECONDS = 0.05  # anything shorter was answered by AgEnD itself
MAX_RETRIED = 3  # of an agent's failed closing snapshots
REPORT_SECONDS = 5  # in which a CLI begins a turn about its background work, if it ever does


@dataclass(eq=False, slots=True)
class _Watch:
    """From one snapshot to the next."""

    agent: Agent
    activity: Activity
    earlier: Conversation | None = None  # as it was before the turn, if it could go back there
    is_safe: asyncio.Event = field(default_factory=asyncio.Event)  # for a call to run
    opening: asyncio.Task[None] | None = None
    change: Change | None = None  # None if the first snapshot failed
    rewind: Rewind | None = None
    ended: float = 0  # Unix time
    turn: Turn | None = None  # whose digest shows it


@dataclass(eq=False, repr=False)
class ChangeTracker:
    db: Database
    bus: Bus
    text: Translator
    redact: Redactor
    journal: Journal
    background: Background
    records: ChangeRecords
    stores: Stores
    problems: SnapshotProblems
    clock: Callable[[], float]
    _quiet: QuietSpells = field(default_factory=QuietSpells)
    # By agent.
    _earlier: dict[str, Conversation] = field(default_factory=dict)
    _watches: dict[str, _Watch] = field(default_factory=dict)
    _closings: dict[str, asyncio.Task[None]] = field(default_factory=dict)  # the latest
    _failed: dict[str, list[_Watch]] = field(default_factory=dict)  # to close

    def install(self, specs: Specs, agents: Agents, cards: OpenCards) -> None:
        specs.gates[GateStage.SNAPSHOT] = self._hold
        cards.after_waiting = self._catch_up
        self._quiet.install(self.bus)
        self.bus.subscribe(Prompted, self._prompted)
        self.bus.subscribe(Observed, self._observed)
        self.bus.subscribe(TurnFinished, self._finished)
        self.bus.subscribe(SessionClosed, self._session_closed)
        self.bus.subscribe(FleetStarted, lambda _: self._close_the_cut_off(agents))
        self.background.add_loop(self.stores.keep_bounded)

    def is_changing(self, agent: Agent) -> bool:
        return agent.name in self._watches

    async def ended(self, agent: Agent) -> list[Change]:
        """Those that can still be shown, once the last turn's is among them. The latest first."""
        self._close_soon(agent)
        await asyncio.wait([self._closings[agent.name]])
        directory = agent.settings.working_directory.resolve()
        return list(filter(self.stores.holds, self.records.of(agent.name, directory)))

    def find(self, change_id: int) -> Change:
        """Raises `UserError` once it has expired."""
        change = self.records.get(change_id)
        if not (change and self.stores.holds(change)):
            raise UserError(self.text("undo.expired", days=KEPT_DAYS))
        return change

    async def _hold(self, agent: Agent, call: ToolCall) -> None:
        is_harmless = call.read_only or call.name.startswith(f"mcp__{SERVER}__")
        if agent.configured.snapshots and not is_harmless:
            watch = self._watch(agent)
            await watch.is_safe.wait()
            watch.activity.note(call)

    def _prompted(self, prompted: Prompted) -> None:
        agent = prompted.agent
        self.db.after_commit(partial(self._earlier.update, {agent.name: prompted.earlier}))
        if agent.configured.snapshots and not _has_hook(agent):  # no call can be held, so begin now
            self.db.after_commit(partial(self._watch, agent))

    def _watch(self, agent: Agent) -> _Watch:
        if agent.name not in self._watches:
            activity = Activity(agent.name, agent.directory_in_use.resolve(), _has_hook(agent))
            for other in self._watches.values():
                activity.meet(other.activity)
            watch = _Watch(agent, activity, self._earlier.get(agent.name))
            closing = self._closings.get(agent.name)
            watch.opening = self.background.tasks.spawn(self._open(watch, closing))
            watch.opening.add_done_callback(lambda _: watch.is_safe.set())
            self._watches[agent.name] = watch
        return self._watches[agent.name]

    async def _open(self, watch: _Watch, closing: asyncio.Task[None] | None) -> None:
        agent, directory = watch.agent, watch.activity.directory
        request = clip(self.redact(agent.turn.work.request), REQUEST_CHARS) if agent.turn else ""
        if self.problems.rule_out(agent, directory):
            return
        if closing:
            await asyncio.wait([closing])
        store = self.stores.of(directory)
        async with store.lock:
            before, head = await asyncio.gather(self._take(watch), store.repository.head())
            watch.is_safe.set()  # the row is stored first, unless it must wait for a full disk
            if before:
                change = Change(agent.name, directory, request, self.clock(), head, before)
                watch.change = await self.db.persist(partial(self.records.add, change))

    async def _take(self, watch: _Watch) -> str | None:
        agent, directory = watch.agent, watch.activity.directory
        try:
            snapshot = await self.stores.of(directory).take()
        except FAILURES as error:
            self.problems.failed(agent, directory, error)
            return None
        self.problems.worked(agent, directory)
        return snapshot

    async def _catch_up(self, agent: Agent, asked_at: float) -> None:
        """While a card waited, the person may have worked on. The call must not destroy that."""
        watch, since = self._watches.get(agent.name), self._quiet.since(agent, asked_at)
        if not (watch and watch.change and since) or time.time() - since < LONG_WAIT_SECONDS:
            return
        store = self.stores.of(watch.activity.directory)
        with suppress(*FAILURES):  # the closing snapshot will report it
            async with store.lock:
                before = await absorb(store, watch.change.before, since)
                if not watch.ended and before != watch.change.before:
                    watch.change = change = replace(watch.change, before=before)
                    await self.db.persist(partial(self.records.update, change, change.began))

    def _finished(self, finished: TurnFinished) -> None:
        if finished.turn.origin is not Origin.OUTSIDE:
            self.db.after_commit(partial(self._stop_watching, finished.agent, finished.turn))

    def _session_closed(self, closed: SessionClosed) -> None:
        if not closed.agent.turn:  # its background work ended with it
            self.db.after_commit(partial(self._stop_watching, closed.agent, None))

    def _observed(self, seen: Observed) -> None:
        is_an_end = isinstance(seen.event, ToolFinished | SubagentFinished)
        if is_an_end and not seen.turn and self.is_changing(seen.agent):
            self.background.spawn(partial(self._stop_if_idle, seen.agent))

    async def _stop_if_idle(self, agent: Agent) -> None:
        await asyncio.sleep(REPORT_SECONDS)
        if not (agent.turn or agent.has_background_work):
            self._stop_watching(agent, None)

    def _stop_watching(self, agent: Agent, turn: Turn | None) -> None:
        self._earlier.pop(agent.name, None)
        if watch := self._watches.pop(agent.name, None):
            watch.ended, watch.turn, after = time.time(), turn, agent.conversation
            if watch.earlier:
                watch.rewind = Rewind(after.prompted_at, watch.earlier, after)
            self._close_soon(agent, watch)

    def _close_the_cut_off(self, agents: Agents) -> None:
        """What changed long after an agent was last heard is the person's."""
        watches: list[_Watch] = []
        for change in reversed(self.records.unfinished()):
            if not (change.agent in agents and self.stores.holds(change)):
                self.records.remove(change)
                continue
            activity = Activity(change.agent, change.directory, False, change.began)
            heard = [call.at for call in self.journal.newest_calls([change.agent], 1)]
            ended = max([change.began, *heard]) + ORPHAN_SECONDS
            for other in watches:
                activity.meet(other.activity)
            watches.append(_Watch(agents[change.agent], activity, change=change, ended=ended))
            self.db.after_commit(partial(self._close_soon, watches[-1].agent, watches[-1]))

    def _close_soon(self, agent: Agent, *watches: _Watch) -> None:
        """In order. Any that failed is tried again: its first snapshot may be all that is left."""

        async def close_them(previous: asyncio.Task[None] | None) -> None:
            if previous:
                await asyncio.wait([previous])
            for watch in [*self._failed.pop(agent.name, [])[-MAX_RETRIED:], *watches]:
                await self._close(watch)

        closing = close_them(self._closings.get(agent.name))
        self._closings[agent.name] = self.background.run_reply(closing)

    async def _close(self, watch: _Watch) -> None:
        agent, store = watch.agent, self.stores.of(watch.activity.directory)
        if watch.opening:
            await asyncio.wait([watch.opening])
        if watch.change is None:
            if self.problems.claim_retry(agent, store.directory):
                self.background.spawn(partial(self._retry, watch))
            return
        try:
            async with store.lock:
                opened = replace(watch.change, rewind=watch.rewind)
                change = await close(store, opened, watch.activity, watch.ended, self.redact)
                await self.db.persist(partial(self._conclude, watch, change))
        except FAILURES as error:
            self.problems.failed(agent, store.directory, error)
            self._failed.setdefault(agent.name, []).append(watch)
        else:
            self.problems.worked(agent, store.directory)
            watch.activity.beside.clear()  # or a busy pair would keep every turn in memory
            self.background.spawn(partial(self.stores.look_after, store))

    async def _retry(self, watch: _Watch) -> None:
        async with self.stores.of(watch.activity.directory).lock:
            await self._take(watch)

    def _conclude(self, watch: _Watch, change: Change) -> None:
        left, text = change.leftovers, self.text
        named = left.lost.count + left.outside.count + left.only_copies.count
        if not (change.size.files or named or left.pushed or left.head != change.head):
            self.records.remove(change)
            return
        self.records.update(change, self.clock())
        if watch.turn and change.size.files:
            line = views.size_line(change.size, text)
            buttons = views.diff_button(change.id, text), views.undo_button(change.id, text)
            self.bus.publish(DigestExtended(watch.turn, line, buttons))


def _has_hook(agent: Agent) -> bool:
    """Whether every call comes to the gate before it runs."""
    cli = agent.cli
    return bool(cli and enforces_guards(cli.backend_name) and not cli.session.gate_problem)
