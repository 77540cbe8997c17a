"""Keeps each agent's `TestState`, from the calls that it ends and those that its gate lets by.

The gate is needed too: a sub-agent's calls may bring no events, and events can lag.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from adapters.events import Category, ToolFinished, ToolStarted
from adapters.recorded import recorded_call
from adapters.session import ToolCall
from agend.features.guards.refusals import is_refusal
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, TurnFinished
from agend.services.guards.testing import TEST_STATE, TestState, changes_work, effects_of, locate
from memory.db import Database

EDITED = TestState(edited=True)


@dataclass(slots=True)
class _Calls:
    running: dict[str, ToolStarted] = field(default_factory=dict)  # edits and tests, by id
    overtaken: bool = False  # an edit began after the latest test did
    # The files of the edit that was last let by, and the state to go back to if it fails.
    undo: tuple[set[Path], TestState] | None = None


@dataclass(eq=False, repr=False)
class TestTracker:
    db: Database
    _calls: dict[str, _Calls] = field(default_factory=lambda: defaultdict(_Calls))  # by agent

    def install(self, bus: Bus) -> None:
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._turn_finished)

    async def let_by(self, agent: Agent, call: ToolCall) -> None:
        """An edit is stored before it runs."""
        calls, directory = self._calls[agent.name], agent.configured.working_directory
        line = effects_of(call.command, directory, passed=False)
        if line.edits or (call.writes and changes_work(call.writes, directory)):
            files = {locate(path, directory) for path in call.writes}
            calls.overtaken, calls.undo = True, (files, agent.store.get(TEST_STATE))
            await self.db.persist(partial(_save, agent, EDITED))
        calls.overtaken &= not line.tests

    def _observed(self, seen: Observed) -> None:
        calls = self._calls[seen.agent.name]
        match seen.event:
            case ToolStarted(category=Category.EDIT | Category.TEST) as call:
                calls.running[call.call_id] = call
                calls.overtaken &= call.category is not Category.TEST
            case ToolFinished(call_id, ok, output) if call_id in calls.running:
                if ok or not is_refusal(output):
                    _save(seen.agent, _after(seen.agent, calls, calls.running[call_id], ok=ok))
                self.db.after_commit(partial(calls.running.pop, call_id, None))
                self.db.after_commit(partial(setattr, calls, "undo", None))

    def _turn_finished(self, finished: TurnFinished) -> None:
        agent = finished.agent
        if not (finished.retried or finished.ended.failure):
            _save(agent, TestState(passed=agent.store.get(TEST_STATE).passed))
        if not agent.has_background_work:
            self.db.after_commit(partial(self._calls.pop, agent.name, None))


def _after(agent: Agent, calls: _Calls, call: ToolStarted, *, ok: bool) -> TestState:
    state, directory = agent.store.get(TEST_STATE), agent.configured.working_directory
    if command := recorded_call(call.name, call.category, call.detail, directory).command:
        line = effects_of(command, directory, passed=state.passed)
        if not (line.edits or line.tests):
            return state
        passed = ok and line.passed and not calls.overtaken
        return TestState(passed=passed, edited=state.edited or line.edits)
    if ok:
        return EDITED if changes_work(call.paths, directory) else state
    files = {locate(path, directory) for path in call.paths}
    return calls.undo[1] if calls.undo and files and calls.undo[0] == files else state


def _save(agent: Agent, state: TestState) -> None:
    if state != agent.store.get(TEST_STATE):
        agent.store.set(TEST_STATE, state)
