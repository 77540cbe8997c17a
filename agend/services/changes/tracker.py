"""Takes a snapshot before a turn's first call that could change a file, and another at its end.

No failure here stops a call or a turn.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import structlog

from adapters.redaction.redactor import Redactor
from adapters.registry import enforces_guards
from adapters.session import ToolCall
from adapters.transport.mcp import SERVER
from agend.background import Background
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.conversation import Conversation
from agend.fleet.events import DigestExtended, FleetStarted, Prompted, SessionClosed, TurnFinished
from agend.fleet.spec import GateStage, Specs
from agend.fleet.turn import Turn
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.services.changes import views
from agend.services.changes.activity import Activity
from agend.services.changes.closing import close
from agend.services.changes.problems import FAILURES, SnapshotProblems
from agend.services.changes.records import Change, ChangeRecords, Rewind
from agend.services.changes.stores import KEPT_DAYS, Stores
from agend.wording import clip
from memory.db import Database
from memory.journal import Journal

log = structlog.get_logger()

REQUEST_CHARS = 60
ORPHAN_SECONDS = 60  # for which a killed fleet's CLI is taken to have worked on


@dataclass(eq=False, slots=True)
class _Watch:
    """From one snapshot to the next. Work between turns is counted with the turn that follows."""

    activity: Activity
    opening: asyncio.Task[asyncio.Task[Change] | None]
    earlier: Conversation | None  # as it was before the turn, if it could go back there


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
    # By agent.
    _earlier: dict[str, Conversation] = field(default_factory=dict)
    _watches: dict[str, _Watch] = field(default_factory=dict)
    _closings: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    def install(self, specs: Specs, agents: Agents) -> None:
        specs.gates[GateStage.SNAPSHOT] = self._hold
        self.bus.subscribe(Prompted, self._prompted)
        self.bus.subscribe(TurnFinished, self._finished)
        self.bus.subscribe(SessionClosed, self._session_closed)
        self.bus.subscribe(FleetStarted, lambda _: self._close_the_cut_off(agents))
        self.background.add_loop(self.stores.keep_bounded)

    def is_changing(self, agent: Agent) -> bool:
        return agent.name in self._watches

    async def ended(self, agent: Agent) -> list[Change]:
        """Those that can still be shown, once the last turn's is among them. The latest first."""
        if closing := self._closings.get(agent.name):
            await asyncio.wait([closing])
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
            watch.activity.note(call)
            await asyncio.wait([watch.opening])

    def _prompted(self, prompted: Prompted) -> None:
        agent = prompted.agent
        self.db.after_commit(partial(self._earlier.update, {agent.name: prompted.earlier}))
        assert agent.cli
        has_hook = enforces_guards(agent.cli.backend_name) and not agent.cli.session.gate_problem
        if agent.configured.snapshots and not has_hook:  # so it is taken while the model thinks
            self.db.after_commit(partial(self._watch, agent))

    def _watch(self, agent: Agent) -> _Watch:
        if agent.name not in self._watches:
            activity = Activity(agent.name, agent.directory_in_use.resolve())
            for other in self._watches.values():
                activity.meet(other.activity)
            opening = self._open(agent, activity.directory, self._closings.get(agent.name))
            task = self.background.tasks.spawn(opening)
            self._watches[agent.name] = _Watch(activity, task, self._earlier.get(agent.name))
        return self._watches[agent.name]

    async def _open(
        self, agent: Agent, directory: Path, closing: asyncio.Task[None] | None
    ) -> asyncio.Task[Change] | None:
        """Ends once the files are safe. Storing the row may have to wait for a full disk."""
        request = clip(self.redact(agent.turn.work.request), REQUEST_CHARS) if agent.turn else ""
        if self.problems.rule_out(agent, directory):
            return None
        if closing:
            await asyncio.wait([closing])
        repository = self.stores.of(directory).repository
        before, head = await asyncio.gather(self._take(agent, directory), repository.head())
        if before is None:
            return None
        change = Change(agent.name, directory, request, self.clock(), head, before)
        return self.background.tasks.spawn(self.db.persist(partial(self.records.add, change)))

    async def _take(self, agent: Agent, directory: Path) -> str | None:
        store = self.stores.of(directory)
        try:
            async with store.lock:
                snapshot = await store.take()
        except FAILURES as error:
            self.problems.failed(agent, directory, error)
            return None
        self.problems.worked(agent, directory)
        return snapshot

    def _finished(self, finished: TurnFinished) -> None:
        if finished.turn.origin is not Origin.OUTSIDE:
            self.db.after_commit(partial(self._stop_watching, finished.agent, finished.turn))

    def _session_closed(self, closed: SessionClosed) -> None:
        if not closed.agent.turn:  # its background work ended with it
            self.db.after_commit(partial(self._stop_watching, closed.agent, None))

    def _stop_watching(self, agent: Agent, turn: Turn | None) -> None:
        self._earlier.pop(agent.name, None)
        if watch := self._watches.pop(agent.name, None):
            after = agent.conversation
            rewind = Rewind(after.prompted_at, watch.earlier, after) if watch.earlier else None
            closing = self._end(agent, turn, watch, rewind, time.time())
            self._closings[agent.name] = self.background.run_awaited(closing)

    async def _end(
        self, agent: Agent, turn: Turn | None, watch: _Watch, rewind: Rewind | None, ended: float
    ) -> None:
        if storing := await watch.opening:
            opened = replace(await storing, rewind=rewind)
            await self._close(agent, opened, watch.activity, ended, turn)
        elif self.problems.claim_retry(agent, watch.activity.directory):
            self.background.spawn(partial(self._take, agent, watch.activity.directory))
        watch.activity.beside.clear()

    async def _close(
        self, agent: Agent, opened: Change, activity: Activity, ended: float, turn: Turn | None
    ) -> None:
        store = self.stores.of(opened.directory)
        try:
            change = await close(store, opened, activity, ended, self.redact)
        except FAILURES as error:
            await self.db.persist(partial(self.records.remove, opened))
            self.problems.failed(agent, opened.directory, error)
            return
        await self.db.persist(partial(self._conclude, agent, change, turn))
        self.stores.note_growth(store)
        self.background.spawn(partial(self._follow_ignore_rules, opened.directory))

    def _conclude(self, agent: Agent, change: Change, turn: Turn | None) -> None:
        left = change.leftovers
        if not (change.size.files or left.head != change.head or left.pushed or left.lost.count):
            self.records.remove(change)
            return
        self.records.update(change, self.clock())
        if turn and change.size.files:
            text = self.text
            buttons = views.diff_button(change.id, text), views.undo_button(change.id, text)
            self.bus.publish(
                DigestExtended(agent, turn, views.size_line(change.size, text), buttons)
            )

    def _close_the_cut_off(self, agents: Agents) -> None:
        for change in self.records.unfinished():
            if (agent := agents.get(change.agent)) and self.stores.holds(change):
                self.db.after_commit(partial(self._close_late, agent, change))
            else:
                self.records.remove(change)

    def _close_late(self, agent: Agent, change: Change) -> None:
        """What changed long after the agent was last heard is the person's."""
        heard = [call.at for call in self.journal.newest_calls([agent.name], 1)]
        ended = max([change.began, *heard]) + ORPHAN_SECONDS
        activity = Activity(agent.name, change.directory)
        closing = self._close(agent, change, activity, ended, turn=None)
        self._closings[agent.name] = self.background.tasks.spawn(closing)

    async def _follow_ignore_rules(self, directory: Path) -> None:
        try:
            await self.stores.of(directory).follow_ignore_rules()
        except FAILURES as error:
            log.warning("ignore rules not followed", directory=str(directory), error=repr(error))
