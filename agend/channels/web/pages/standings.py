"""Where each agent stands. That is slow to find out, and every page's frame shows it."""

import math
import time
from dataclasses import dataclass, field

from agend.fleet.agent import Agent, State
from agend.fleet.agents import Agents
from agend.services.overview.entries import Entry, Standing
from agend.services.overview.service import Overview

FRESH_SECONDS = 1
_STATES = {Standing.NEEDS_YOU: State.WAITING, Standing.FAILED: State.FAILED}


@dataclass(eq=False, repr=False)
class Standings:
    agents: Agents
    overview: Overview
    _latest: dict[str, Standing] = field(default_factory=dict)
    _found_at: float = -math.inf

    def entries(self) -> list[Entry]:
        entries = self.overview.entries(self.agents)
        self._latest = {entry.agent: entry.standing for entry in entries}
        self._found_at = time.monotonic()
        return entries

    def state_of(self, agent: Agent) -> State:
        """One at rest counts as waiting or failed if the Fleet page would list it so."""
        if (state := agent.state) is State.WORKING:
            return state
        if time.monotonic() - self._found_at > FRESH_SECONDS:
            self.entries()
        return _STATES.get(self._latest.get(agent.name, Standing.IDLE), state)
