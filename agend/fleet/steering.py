"""Steers: words that enter the running turn, or else run next. Never dropped, never doubled."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.driver import TurnDriver
from agend.fleet.events import Noted, Steered, TurnFinished
from agend.fleet.follow_ups import FollowUps
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.fleet.prompts import work_from
from agend.fleet.turn import PROGRESS_KEY, RunningTurn
from agend.fleet.work import Origin, Work, plain_messages
from agend.locales import Translator
from agend.messaging.buttons import Action
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.people import Role
from memory.db import Database

PROMPT_KEY = "steer:"


class SteerQueued(Action, kind="steer_queued", role=Role.GUEST):
    """Names no message: a button is redrawn slowly, and must work for those that came since."""

    turn: str


def steerable(agent: Agent, queue: Sequence[Work]) -> list[Work]:
    """The messages in the queue that the running turn could take now."""
    is_listening = _open_turn(agent) and not agent.waiting_for  # a card has its own button for them
    return (
        plain_messages(queue) if is_listening and agent.cli and agent.cli.session.can_steer else []
    )


def _open_turn(agent: Agent) -> RunningTurn | None:
    running = agent.running
    is_open = running and running.turn.origin is not Origin.UPKEEP and not running.cancelled
    return running if is_open else None


@dataclass(eq=False, repr=False)
class Steering:
    db: Database
    bus: Bus
    chat: Chat
    text: Translator
    background: Background
    driver: TurnDriver
    held: HeldWork
    follow_ups: FollowUps
    _in_order: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    _tapped: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # in this turn

    def install(self, commands: Commands) -> None:
        commands.add(
            "steer", self._command, "turn.steer_command", Group.DAILY, "TEXT", role=Role.GUEST
        )
        commands.on_press(SteerQueued, self._steer_queued)
        self.bus.subscribe(Steered, self._confirm)
        self.bus.subscribe(TurnFinished, self._settle_undelivered)

    def claim(self, call: Call) -> bool:
        """Whether a plain message is a steer: a reply to progress, or to /steer's prompt."""
        if (call.incoming.replies_to or "").startswith((PROMPT_KEY, PROGRESS_KEY)):
            self._steer(call.agent, call)
            return True
        return False

    def _command(self, call: Call) -> None:
        agent = call.agent
        if call.args:
            self._steer(agent, call)
            return
        self.follow_ups.expect(call, partial(self._steer, agent))
        key = PROMPT_KEY + call.incoming.id
        call.reply(self.text("turn.steer_prompt"), key=key, asks_for_text=True)

    def _steer(self, agent: Agent, call: Call) -> None:
        work, running = work_from(call.incoming, call.args, with_quote=False), _open_turn(agent)
        if running is None:
            agent.submit(work, first=True)
            self._tell(agent, [work], "turn.steer_idle")
        else:
            work = agent.submit(work, first=True, stage=Stage.STEERING)
            self.background.spawn(partial(self._offer, agent, running, [work]))

    def _steer_queued(self, press: Press, action: SteerQueued) -> str:
        agent, running = press.agent, press.agent.running
        works = steerable(agent, agent.inbox.at(Stage.QUEUED))
        if not (works and running and running.turn.id == action.turn):
            return self.text("fleet.stale_button")
        agent.inbox.move(works, Stage.STEERING)
        self._tapped[agent.name].update(work.id for work in works)
        self.background.spawn(partial(self._offer, agent, running, works))
        return self.text("progress.steer_pending")

    async def _offer(self, agent: Agent, running: RunningTurn, works: list[Work]) -> None:
        """After one refusal the rest are not offered, so that the model reads them in order."""
        left = list(works)
        async with self._in_order[agent.name]:
            while left:
                session = await self.driver.handed_over(agent, running)
                if session is None or running.cancelled:
                    return  # the end of the turn decides what becomes of them
                if not await session.steer(str(left[0].id), left[0].prompt):
                    break
                del left[0]

        def refused() -> None:
            if _open_turn(agent) is running:
                self._run_next(agent, left, "turn.steer_refused")

        if left:
            await self.db.persist(refused)

    def _confirm(self, steered: Steered) -> None:
        """Whoever tapped is looking at the progress, where a line costs no message."""
        if steered.work.id in self._tapped[steered.agent.name]:
            self.bus.publish(Noted(steered.agent, self.text("turn.steer_taken")))
        else:
            self._tell(steered.agent, [steered.work], "turn.steer_delivered")

    def _settle_undelivered(self, finished: TurnFinished) -> None:
        agent, steers = finished.agent, finished.agent.inbox.at(Stage.STEERING)
        if finished.stopped:
            self.held.hold(agent, steers)
        else:
            self._run_next(agent, steers, "turn.steer_too_late")
        self._tapped.pop(agent.name, None)

    def _run_next(self, agent: Agent, works: list[Work], why: str) -> None:
        agent.requeue(works)
        self._tell(agent, works, why)

    def _tell(self, agent: Agent, works: list[Work], what: str) -> None:
        for channel in {work.channel for work in works}:
            self.chat.post(Message(agent.address.on(channel), self.text(what), Priority.REPLY))
