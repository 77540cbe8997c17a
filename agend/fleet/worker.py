"""The loop that takes an agent's work in order."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from agend.fleet.agent import Agent
from agend.fleet.bus import isolated
from agend.fleet.driver import TurnDriver
from agend.fleet.jobs import Jobs
from agend.fleet.tracker import TurnTracker
from agend.fleet.transcripts import TranscriptFollower
from agend.fleet.turn import RunningTurn
from agend.fleet.work import Origin, Work
from memory.db import Database


@dataclass(eq=False, repr=False)
class Worker:
    db: Database
    transcripts: TranscriptFollower
    tracker: TurnTracker
    driver: TurnDriver
    jobs: Jobs
    _is_stale: dict[Origin, Callable[[Agent, Work], bool]] = field(default_factory=dict)

    def drop_if(self, origin: Origin, is_stale: Callable[[Agent, Work], bool]) -> None:
        """For the feature that queues such work: asked just before each turn would begin."""
        self._is_stale[origin] = is_stale

    async def run(self, agent: Agent) -> None:
        while True:
            agent.changed.clear()
            if agent.next_work() is None:
                await agent.changed.wait()
                continue
            async with agent.between_turns():
                await self.transcripts.catch_up(agent)
                await self.transcripts.finish(agent)
                match await self.db.persist(partial(self._take, agent)):
                    case RunningTurn() as running:
                        await self.driver.drive(agent, running)
                    case Work() as job:
                        await self.jobs.run(agent, job)

    def _take(self, agent: Agent) -> RunningTurn | Work | None:
        work = None if agent.turn else agent.next_work()
        if work is None or work.job:
            return work
        is_stale = self._is_stale.get(work.origin)
        if is_stale and isolated(self.db, partial(is_stale, agent), work):
            agent.inbox.remove(work)
            return None
        return self.tracker.begin(agent, work)
