"""Idle agents give their memory back, and resume with their next message."""

import asyncio
import time
from collections.abc import Iterable

from agend.config.live import LiveConfig
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.sessions import SessionManager

CHECK_SECONDS = 1


def due_for_sleep(agents: Iterable[Agent], warm_cap: int, now: float) -> list[Agent]:
    awake = [agent for agent in agents if agent.cli]
    idle = sorted(filter(_may_sleep, awake), key=lambda agent: agent.last_heard)
    over_the_cap = len(awake) - warm_cap if warm_cap else 0
    return [
        agent
        for rank, agent in enumerate(idle)
        if rank < over_the_cap
        or 0 < agent.configured.auto_pause_after * 60 <= now - agent.last_heard
    ]


async def watch(config: LiveConfig, agents: Agents, sessions: SessionManager) -> None:
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        warm_cap = config.current.defaults.warm_cap
        for agent in due_for_sleep(agents.values(), warm_cap, time.monotonic()):
            if _may_sleep(agent):  # still, after the wait for the last one
                await sessions.sleep(agent)


def _may_sleep(agent: Agent) -> bool:
    stays = agent.busy or agent.has_background_work or agent.configured.general_topic
    return not stays and agent.next_work() is None
