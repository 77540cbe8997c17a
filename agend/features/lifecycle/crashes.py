"""Starting a crashed CLI again under `restart_policy`, and /restart."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.session import BackendError
from agend.background import Background
from agend.config import RestartPolicy
from agend.features.lifecycle.waking import Waking
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.cancelling import Cancelling
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.events import SessionClosed
from agend.fleet.sessions import SessionManager
from agend.health import Health, Issue
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from memory.db import Database

log = structlog.get_logger()

BACKING_OFF, GAVE_UP = "backing_off", "gave_up"
MAX_DELAY_SECONDS = 60


class Restart(Action, kind="restart"):
    pass


def delay_before(restart: int, policy: RestartPolicy) -> float:
    """Seconds. The first restart is immediate: one crash is no sign of a crash loop."""
    steps = restart - 1
    return float(min(steps if policy.backoff == "linear" else 2**steps - 1, MAX_DELAY_SECONDS))


@dataclass(eq=False, repr=False)
class Crashes:
    db: Database
    chat: Chat
    text: Translator
    agents: Agents
    background: Background
    sessions: SessionManager
    cancelling: Cancelling
    waking: Waking
    _counts: Counter[str] = field(default_factory=Counter)

    def install(self, commands: Commands, bus: Bus, health: Health) -> None:
        commands.add("restart", self._command, "lifecycle.restart_command", Group.AGENT, "[AGENT]")
        commands.on_press(Restart, self._press)
        bus.subscribe(SessionClosed, self._closed)
        health.add_check(self._issues)

    def _closed(self, closed: SessionClosed) -> None:
        if closed.crashed:
            self.background.spawn(partial(self._recover, closed.agent, closed.seconds_open))

    def _command(self, call: Call) -> None:
        self._restart(call.subject(call.args) or call.agent, call.address)

    def _press(self, press: Press, _: Restart) -> str:
        self._restart(press.agent, press.address)
        return self.text("lifecycle.restarting")

    def _issues(self) -> Iterator[Issue]:
        for agent in self.agents.values():
            if hold := agent.holds.get(GAVE_UP):
                yield Issue(hold.explanation, self.text("lifecycle.see_logs"), agent.name)

    async def _recover(self, agent: Agent, seconds_open: float) -> None:
        policy = agent.configured.restart_policy
        if seconds_open > policy.reset_after:
            del self._counts[agent.name]
        self._counts[agent.name] += 1
        count = self._counts[agent.name]
        log.warning("the CLI crashed", agent=agent.name, count=count)
        if count > policy.max_retries:
            hold = Hold(State.FAILED, self.text("lifecycle.gave_up", count=count))
            agent.hold(GAVE_UP, hold)
            message = Message(agent.address, hold.explanation, Priority.ANSWER, buzz=True)
            buttons = [[Button(self.text("lifecycle.restart"), Restart())]]
            await self.db.persist(partial(self.chat.post, message, buttons))
            return
        if delay := delay_before(count, policy):
            agent.hold(BACKING_OFF, Hold(State.SLEEPING))
            await asyncio.sleep(delay)
            agent.release(BACKING_OFF)
        async with agent.between_turns():
            with contextlib.suppress(BackendError):  # the next turn will report it
                if not agent.holds:
                    await self.sessions.wake(agent)

    def _restart(self, agent: Agent, asked_at: Address) -> None:
        self.cancelling.cancel(agent)
        self.background.spawn(partial(self._start_again, agent, asked_at))

    async def _start_again(self, agent: Agent, asked_at: Address) -> None:
        del self._counts[agent.name]
        async with agent.between_turns():
            agent.release(GAVE_UP)
            agent.release(BACKING_OFF)
            await self.sessions.sleep(agent)
            await self.waking.wake_and_report(agent, self.text("lifecycle.restarted"), asked_at)
