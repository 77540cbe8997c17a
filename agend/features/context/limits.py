"""Carrying on after a usage limit: on another profile or backend, or when it resets."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from adapters.events import Cause
from agend.background import Background
from agend.config.live import LiveConfig
from agend.features.context.handover import Handovers
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.cancelling import Cancelling
from agend.fleet.commands import Commands, Press
from agend.fleet.events import FleetStarted, TurnFinished
from agend.fleet.inbox import Stage
from agend.fleet.outcome import Addition, Outcomes
from agend.fleet.retries import Retries
from agend.fleet.work import Work
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Amendment
from agend.services.overview.entries import Finding, Standing
from agend.services.overview.service import Overview
from agend.services.usage.subscriptions import UsedUpAccounts
from agend.stored import Key, Store
from memory.db import Database

RESET_MARGIN_SECONDS = 2
CLOCK_CHECK_SECONDS = 30  # timers stand still while a laptop sleeps; the wall clock does not


class ContinueAtReset(Action, kind="continue_at_reset"):
    at: float
    then: Work
    since: float | None = None  # when the limit was hit


_WAITING = Key[Mapping[str, ContinueAtReset]]("context.waiting", {})  # by the key of the notice


@dataclass(eq=False, repr=False)
class UsageLimits:
    db: Database
    chat: Chat
    config: LiveConfig
    agents: Agents
    clock: Callable[[], float]
    background: Background
    retries: Retries
    handovers: Handovers

    def install(
        self,
        commands: Commands,
        bus: Bus,
        outcomes: Outcomes,
        overview: Overview,
        cancelling: Cancelling,
    ) -> None:
        outcomes.add("usage_limit", self._buttons)
        commands.on_press(ContinueAtReset, self._press)
        bus.subscribe(FleetStarted, self._wait_again)
        bus.subscribe(TurnFinished, self._note_account)
        overview.add("usage_limit", self._finding)
        cancelling.also_drop("usage_limit", self._give_up)

    def _buttons(self, finished: TurnFinished) -> Addition | None:
        failure = finished.ended.failure
        if not failure or failure.cause is not Cause.USAGE_LIMIT or finished.retried:
            return None
        again = self.retries.put_aside(finished.again())
        used_up = list(map(Account.from_key, self._used_up.resets()))
        buttons = self.handovers.buttons(finished.agent, again, without=used_up)
        if failure.resets_at:
            at = failure.resets_at.timestamp()
            label = self.config.text("context.continue_at", time=self.config.text.upcoming(at))
            buttons.append(Button(label, ContinueAtReset(at=at, then=again, since=self.clock())))
        return Addition(buttons=tuple(buttons))

    @property
    def _used_up(self) -> UsedUpAccounts:
        return UsedUpAccounts(Store(self.db), self.clock)

    def _note_account(self, finished: TurnFinished) -> None:
        """A limit is the account's, so no agent is offered that profile until it resets."""
        conversation, failure = finished.agent.conversation, finished.ended.failure
        key = Account(conversation.backend, conversation.profile).key
        if failure and failure.cause is Cause.USAGE_LIMIT and failure.resets_at:
            self._used_up.add(key, failure.resets_at.timestamp())
        elif finished.completed:
            self._used_up.discard(key)

    def _press(self, press: Press, action: ContinueAtReset) -> str:
        agent = press.agent
        agent.store.set(_WAITING, {**agent.store.get(_WAITING), press.message: action})
        self.background.spawn(partial(self._continue_at, agent, press.message, action.at))
        return press.text("context.will_continue", time=press.text.upcoming(action.at))

    def _finding(self, agent: Agent) -> Finding | None:
        if not (waiting := agent.store.get(_WAITING).values()):
            return None
        first, text = min(waiting, key=lambda run: run.at), self.config.text
        line = text("context.waits_for_reset", time=text.upcoming(first.at))
        return Finding(Standing.FAILED, line, first.since)

    def _give_up(self, agent: Agent) -> str:
        waiting, words = agent.store.get(_WAITING), self.config.text("context.will_not_continue")
        agent.store.delete(_WAITING)
        for key in waiting:
            self.chat.amend(Amendment(agent.address, key, words))
        return words if waiting else ""

    def _wait_again(self, _: FleetStarted) -> None:
        for agent in self.agents.values():
            for key, waiting in agent.store.get(_WAITING).items():
                self.background.spawn(partial(self._continue_at, agent, key, waiting.at))

    async def _continue_at(self, agent: Agent, key: str, at: float) -> None:
        while (left := at + RESET_MARGIN_SECONDS - self.clock()) > 0:
            await asyncio.sleep(min(left, CLOCK_CHECK_SECONDS))

        def submit() -> None:
            waiting = dict(agent.store.get(_WAITING))
            if due := waiting.pop(key, None):
                agent.store.set(_WAITING, waiting)
                if present := self.agents.get(agent.name):
                    self.retries.resubmit(present, due.then)
                else:  # removed meanwhile, so it is offered if the name returns
                    agent.submit(due.then, stage=Stage.HELD, owed=True)

        await self.db.persist(submit)
