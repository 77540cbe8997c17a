"""`cost_guard`: one warning, then a pause, for each agent and each day.

Whether an agent is paused is worked out afresh from the totals, so a restart, midnight and a new
limit all need the same one check. Only what the person was told, and allowed, is stored.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

from agend.config.live import LiveConfig
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.commands import Commands, Press
from agend.fleet.events import AgentsChanged
from agend.health import Health, Issue
from agend.locales import Translator
from agend.messaging.address import GENERAL
from agend.messaging.buttons import Action, Button, Rows
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.overview.entries import Finding, Standing
from agend.services.usage.figures import dollars, is_unpriced, title
from agend.services.usage.meter import Meter
from agend.stored import Key, Store
from memory.db import Database

HOLD = "cost_guard"


@dataclass(frozen=True, slots=True)
class DayState:
    day: str
    warned_of: float = 0  # the limit of which the person has heard
    paused: bool = False
    forgiven: float = 0  # what had been spent when the person last tapped Resume


@dataclass(frozen=True, slots=True)
class Allowance:
    spent: float  # today
    pauses_at: float  # above the limit once the person has tapped Resume
    used: float  # the share of the limit, since then
    near: bool
    over: bool


_DAY_STATE = Key[DayState]("cost_guard", DayState(""))
_TOLD_UNPRICED = Key[tuple[str, ...]]("cost_guard.unpriced", ())


class ResumeSpending(Action, kind="resume_spending"):
    agent: str
    day: str


@dataclass(eq=False, repr=False)
class DailyLimit:
    db: Database
    chat: Chat
    text: Translator
    config: LiveConfig
    agents: Agents
    meter: Meter

    def install(self, commands: Commands, bus: Bus, health: Health) -> None:
        commands.on_press(ResumeSpending, self._resume)
        bus.subscribe(AgentsChanged, lambda _: self.check_all())
        health.add_check(self._issues)

    @property
    def usd(self) -> float:
        """Zero when there is none."""
        return self.config.current.defaults.cost_guard.daily_limit_usd

    def spent(self, agent: Agent, backend: str) -> None:
        if not self.usd:
            return
        self._check(agent)
        # Someone who has set a limit believes that it protects them.
        store = Store(self.db)
        if is_unpriced(backend) and backend not in store.get(_TOLD_UNPRICED):
            store.set(_TOLD_UNPRICED, (*store.get(_TOLD_UNPRICED), backend))
            self.chat.post(Message(GENERAL, self.text("usage.unguarded", backends=title(backend))))

    def check_all(self) -> None:
        for agent in self.agents.values():
            self._check(agent)

    def allowances(self) -> dict[str, Allowance]:
        """Of the agents that have spent anything today. Empty while there is no limit."""
        costs = self.meter.costs_today() if self.usd else {}
        return {
            name: self._allowance(cost, self._state(self.agents[name]))
            for name, cost in costs.items()
            if cost and name in self.agents
        }

    def buttons(self, agent: Agent) -> Rows:
        """Empty unless the limit has paused the agent."""
        state = self._state(agent)
        resume = ResumeSpending(agent=agent.name, day=state.day)
        return [[Button(self.text("usage.resume"), resume)]] if state.paused else []

    def finding(self, agent: Agent) -> Finding | None:
        if HOLD in agent.holds and not agent.turn:
            return Finding(Standing.NEEDS_YOU, self._say(agent, "usage.over"))
        return None

    def _resume(self, press: Press, action: ResumeSpending) -> str:
        """Allows one more limit's worth, so that a runaway agent is stopped again."""
        agent = press.agents.named(action.agent)
        state = self._state(agent)
        if not state.paused or state.day != action.day:
            return self.text("fleet.stale_button")
        agent.store.set(_DAY_STATE, replace(state, forgiven=self.meter.cost_today(agent)))
        self._check(agent)
        return self._say(agent, "usage.resumed")

    def _issues(self) -> Iterator[Issue]:
        for agent in self.agents.values():
            if HOLD in agent.holds:
                yield Issue(self._say(agent, "usage.over"), self.text("usage.remedy"), agent.name)

    def _check(self, agent: Agent) -> None:
        limit, state = self.usd, self._state(agent)
        allowance = self._allowance(self.meter.cost_today(agent) if limit else 0, state)
        over, near = allowance.over, allowance.near
        if over:
            hold = Hold(State.PAUSED, self._say(agent, "usage.over", "usage.waiting"))
            self.db.after_commit(partial(agent.hold, HOLD, hold))
        else:
            self._retire_buttons(agent)
            if HOLD in agent.holds:
                self.db.after_commit(partial(agent.release, HOLD))
        now = replace(state, paused=over, warned_of=limit if over or near else state.warned_of)
        if now != state:
            agent.store.set(_DAY_STATE, now)
        if over and not state.paused:
            self._announce_pause(agent)
        elif near and state.warned_of != limit:
            self.chat.post(Message(agent.address, self._say(agent, "usage.near")))

    def _allowance(self, cost: float, state: DayState) -> Allowance:
        limit = self.usd
        counted = round(cost - state.forgiven, 9) if limit else 0
        percentage = self.config.current.defaults.cost_guard.warn_at_percentage
        over = bool(counted) and counted >= limit
        near = bool(counted) and not over and counted * 100 >= limit * percentage
        return Allowance(cost, state.forgiven + limit, counted and counted / limit, near, over)

    def _announce_pause(self, agent: Agent) -> None:
        self._retire_buttons(agent)  # yesterday's, if the fleet was down at midnight
        notice = self._say(agent, "usage.over", "usage.paused")
        key = _key_prefix(agent) + uuid4().hex
        # It blocks the agent, so it buzzes as an approval does.
        message = Message(agent.address, notice, Priority.ANSWER, buzz=True, key=key)
        self.chat.post(message, self.buttons(agent))

    def _retire_buttons(self, agent: Agent) -> None:
        self.chat.settle_all(_key_prefix(agent), self.text("usage.lifted"))

    def _say(self, agent: Agent, *keys: str) -> str:
        spent, limit = dollars(self.meter.cost_today(agent)), dollars(self.usd)
        return "\n".join(self.text(key, spent=spent, limit=limit) for key in keys)

    def _state(self, agent: Agent) -> DayState:
        today, stored = str(self.meter.today()), agent.store.get(_DAY_STATE)
        return stored if stored.day == today else DayState(today)


def _key_prefix(agent: Agent) -> str:
    return f"cost_guard/{agent.name}/"
