"""`cost_guard`: one warning, then a pause, for each agent and each day.

Whether an agent is paused is worked out afresh from the ledger, so a restart, midnight and a new
limit all need the same one check. Only what the person was told, and allowed, is stored.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from enum import Enum, auto
from functools import partial
from uuid import uuid4

from adapters.registry import BACKENDS
from agend.config import CostGuard
from agend.features.usage.figures import dollars, title
from agend.features.usage.meter import Meter
from agend.fleet.agent import Agent, Hold, State
from agend.messaging.buttons import Action
from agend.fleet.channel import GENERAL, Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Issue, Press

HOLD = "cost_guard"
RESUME_ACTION = "resume_spending"
_STANDING = "cost_guard"
_TOLD_UNPRICED = "cost_guard.unpriced"


class Verdict(Enum):
    FINE = auto()
    NEAR = auto()
    OVER = auto()


@dataclass(frozen=True, slots=True)
class Standing:
    """One agent's day."""

    day: str
    warned_of: float = 0  # the limit of which the person has heard
    paused: bool = False
    forgiven: float = 0  # what had been spent when the person last tapped Resume


def judge(spent: float, settings: CostGuard) -> Verdict:
    limit = settings.daily_limit_usd
    if not limit or not spent:
        return Verdict.FINE
    if spent >= limit:
        return Verdict.OVER
    return Verdict.NEAR if spent * 100 >= limit * settings.warn_at_percentage else Verdict.FINE


def resume_buttons(agent: Agent, meter: Meter) -> list[list[Action]]:
    """Empty unless the guard has paused the agent."""
    if not _standing(agent, meter).paused:
        return []
    data = {"agent": agent.name, "day": str(meter.today())}
    return [[Action(agent.fleet.text("usage.resume"), RESUME_ACTION, data)]]


class Guard:
    def __init__(self, fleet: Fleet, meter: Meter) -> None:
        self._fleet = fleet
        self._meter = meter

    def spent(self, agent: Agent, backend: str) -> None:
        if self._settings.daily_limit_usd:
            self._check(agent)
            if not BACKENDS[backend].reports_cost:
                self._admit_once(backend)

    def check_all(self) -> None:
        for agent in self._fleet.agents.values():
            self._check(agent)

    def resume(self, press: Press) -> str:
        """Allows one more limit's worth, so that a runaway agent is stopped again."""
        agent = self._fleet.agent_named(press.data["agent"])
        standing = _standing(agent, self._meter)
        if not standing.paused or standing.day != press.data["day"]:
            return self._fleet.text("fleet.stale_button")
        agent.store.set(
            _STANDING, asdict(replace(standing, forgiven=self._meter.cost_today(agent)))
        )
        self._check(agent)
        return self._fleet.text("usage.resumed", limit=dollars(self._settings.daily_limit_usd))

    def issues(self) -> Iterator[Issue]:
        for agent in self._fleet.agents.values():
            if HOLD in agent.holds:
                reason = self._say("usage.over", self._meter.cost_today(agent))
                yield Issue(reason, self._fleet.text("usage.remedy"), agent.name)

    @property
    def _settings(self) -> CostGuard:
        return self._fleet.config.defaults.cost_guard

    def _check(self, agent: Agent) -> None:
        limit, standing = self._settings.daily_limit_usd, _standing(agent, self._meter)
        spent = self._meter.cost_today(agent) if limit else 0
        verdict = judge(round(spent - standing.forgiven, 9), self._settings)
        over = verdict is Verdict.OVER
        if over:
            explanation = f"{self._say('usage.over', spent)}\n{self._say('usage.waiting', spent)}"
            hold = Hold(State.PAUSED, explanation)
            self._fleet.db.after_commit(partial(agent.hold, HOLD, hold))
        else:
            self._lift(agent)
        warned_of = standing.warned_of if verdict is Verdict.FINE else limit
        if (now := replace(standing, paused=over, warned_of=warned_of)) == standing:
            return
        agent.store.set(_STANDING, asdict(now))
        if over and not standing.paused:
            self._announce_pause(agent, spent)
        elif verdict is Verdict.NEAR and standing.warned_of != limit:
            self._fleet.chat.post(Message(agent.place, self._say("usage.near", spent)))

    def _announce_pause(self, agent: Agent, spent: float) -> None:
        self._settle(agent)  # yesterday's, if the fleet was down at midnight
        notice = f"{self._say('usage.over', spent)}\n{self._say('usage.paused', spent)}"
        key = _key_prefix(agent) + uuid4().hex
        # It blocks the agent, so it buzzes as an approval does.
        message = Message(agent.place, notice, Priority.ANSWER, buzz=True, key=key)
        self._fleet.chat.post(message, resume_buttons(agent, self._meter))

    def _lift(self, agent: Agent) -> None:
        self._settle(agent)
        if HOLD in agent.holds:
            self._fleet.db.after_commit(partial(agent.release, HOLD))

    def _settle(self, agent: Agent) -> None:
        for key in self._fleet.chat.buttons.messages(_key_prefix(agent)):
            self._fleet.chat.settle(key, self._fleet.text("usage.lifted"))

    def _admit_once(self, backend: str) -> None:
        """Someone who has set a limit believes that it protects them."""
        fleet = self._fleet
        if backend not in (told := fleet.store.get(_TOLD_UNPRICED, [])):
            fleet.store.set(_TOLD_UNPRICED, [*told, backend])
            fleet.chat.post(
                Message(GENERAL, fleet.text("usage.unguarded", backends=title(backend)))
            )

    def _say(self, key: str, spent: float) -> str:
        limit = self._settings.daily_limit_usd
        return self._fleet.text(key, spent=dollars(spent), limit=dollars(limit))


def _standing(agent: Agent, meter: Meter) -> Standing:
    today, saved = str(meter.today()), agent.store.get(_STANDING, {})
    return Standing(**saved) if saved.get("day") == today else Standing(today)


def _key_prefix(agent: Agent) -> str:
    return f"cost_guard/{agent.name}/"
