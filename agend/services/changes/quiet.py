"""Since when none of an agent's calls can have written anything, because all of them wait."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

from adapters.events import ToolFinished, ToolStarted
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, TurnBegan


@dataclass(eq=False, repr=False)
class QuietSpells:
    # By agent.
    _open: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # calls' ids
    _last_end: dict[str, float] = field(default_factory=dict)
    # Noted between calls, as Codex counts the very call that waits as background work.
    _left_running: dict[str, bool] = field(default_factory=dict)

    def install(self, bus: Bus) -> None:
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnBegan, self._began)

    def since(self, agent: Agent, asked_at: float) -> float | None:
        """As a card from that time is answered. None if some call may be running beside it."""
        waiting = len(agent.waiting_for) + 1
        is_busy = agent.has_background_work and self._left_running.get(agent.name)
        if is_busy or len(self._open[agent.name]) > waiting:
            return None
        return max(asked_at, self._last_end.get(agent.name, 0))

    def _began(self, began: TurnBegan) -> None:
        self._open[began.agent.name].clear()
        self._left_running[began.agent.name] = began.agent.has_background_work

    def _observed(self, seen: Observed) -> None:
        if isinstance(seen.event, ToolStarted):
            self._open[seen.agent.name].add(seen.event.call_id)
        elif isinstance(seen.event, ToolFinished):
            self._open[seen.agent.name].discard(seen.event.call_id)
            self._last_end[seen.agent.name] = time.time()
            self._left_running[seen.agent.name] = seen.agent.has_background_work
