"""/steer: words that enter the running turn, or else run next. Never dropped, never doubled."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from adapters.events import Outcome
from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.driver import TurnDriver
from agend.fleet.events import Steered, TurnFinished
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.fleet.prompts import work_from
from agend.fleet.turn import PROGRESS_KEY, RunningTurn
from agend.fleet.work import Origin, Work
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from memory.db import Database

PROMPT_KEY = "steer:"
PROMPT_SECONDS = 120  # how long after a bare /steer the person's next message is taken as its text


@dataclass(eq=False, repr=False)
class Steering:
    db: Database
    chat: Chat
    text: Translator
    background: Background
    driver: TurnDriver
    held: HeldWork
    _prompted: dict[tuple[Address, str], float] = field(default_factory=dict)  # with the user
    _in_order: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.add("steer", self._command, "turn.steer_command", Group.DAILY, "TEXT", anyone=True)
        bus.subscribe(Steered, lambda e: self._tell(e.agent, e.work, "turn.steer_delivered"))
        bus.subscribe(TurnFinished, self._settle_undelivered)

    def claim(self, call: Call) -> bool:
        """Whether a plain message is a steer: a reply to progress, or to a bare /steer."""
        speaker = call.address, call.incoming.user
        prompted = self._prompted.get(speaker, 0) > time.monotonic()
        self.db.after_commit(partial(self._prompted.pop, speaker, None))
        if prompted or (call.incoming.replies_to or "").startswith((PROMPT_KEY, PROGRESS_KEY)):
            self._steer(call.agent, call)
            return True
        return False

    def _command(self, call: Call) -> None:
        agent = call.agent
        if call.args:
            self._steer(agent, call)
            return
        self._prompted[call.address, call.incoming.user] = time.monotonic() + PROMPT_SECONDS
        key = PROMPT_KEY + call.incoming.id
        call.reply(self.text("turn.steer_prompt"), key=key, asks_for_text=True)

    def _steer(self, agent: Agent, call: Call) -> None:
        work, running = work_from(call.incoming, call.args, with_quote=False), agent.running
        if running is None or running.turn.origin is Origin.UPKEEP or running.cancelled:
            agent.submit(work, first=True)
            self._tell(agent, work, "turn.steer_idle")
        else:
            work = agent.submit(work, first=True, stage=Stage.STEERING)
            self.background.spawn(partial(self._offer, agent, running, work))

    async def _offer(self, agent: Agent, running: RunningTurn, work: Work) -> None:
        async with self._in_order[agent.name]:
            session = await self.driver.handed_over(agent, running)
            if session is None or running.cancelled:
                return  # the end of the turn decides what becomes of it
            if await session.steer(str(work.id), work.text):
                return

        def refused() -> None:
            if work in agent.inbox.at(Stage.STEERING):
                self._run_next(agent, work, "turn.steer_refused")

        await self.db.persist(refused)

    def _settle_undelivered(self, finished: TurnFinished) -> None:
        agent, steers = finished.agent, finished.agent.inbox.at(Stage.STEERING)
        stopped = finished.ended.outcome is Outcome.CANCELLED and not finished.retried
        if stopped or finished.cancelled:
            self.held.hold(agent, steers)
        else:
            for work in steers:
                self._run_next(agent, work, "turn.steer_too_late")

    def _run_next(self, agent: Agent, work: Work, why: str) -> None:
        agent.requeue([work])
        self._tell(agent, work, why)

    def _tell(self, agent: Agent, work: Work, what: str) -> None:
        self.chat.post(Message(agent.address.on(work.channel), self.text(what), Priority.REPLY))
