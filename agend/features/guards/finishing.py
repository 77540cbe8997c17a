"""`finish: true`: a turn that edited files goes back to the model until a test has passed."""

from dataclasses import dataclass

from agend.features.guards import refusals
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Noted, TurnFinished
from agend.fleet.outcome import Addition, Outcomes
from agend.fleet.tracker import TurnTracker
from agend.fleet.turn import Turn
from agend.locales import Translator
from agend.services.guards.in_force import ActiveGuard, GuardsInForce
from agend.services.guards.testing import TEST_STATE

MAX_SEND_BACKS = 2


@dataclass(eq=False, repr=False)
class FinishGuards:
    bus: Bus
    text: Translator
    guards: GuardsInForce

    def install(self, tracker: TurnTracker, outcomes: Outcomes) -> None:
        tracker.objection = self._object
        outcomes.add("guards", self._warn)

    def _object(self, agent: Agent, turn: Turn, sent_back: int) -> str | None:
        if not (by := self._unmet(agent, turn)):
            return None
        if sent_back >= MAX_SEND_BACKS:  # in the digest too, as an answer may go to another agent
            self.bus.publish(Noted(agent, self.text("enforcing.untested")))
            return None
        self.guards.count(by, fired=1)
        self.guards.record(by, agent.name, "sent_back")
        self.bus.publish(Noted(agent, self.text("enforcing.sent_back")))
        return refusals.sent_back(by)

    def _warn(self, finished: TurnFinished) -> Addition | None:
        if finished.completed and self._unmet(finished.agent, finished.turn):
            return Addition(preface=self.text("enforcing.untested"))
        return None

    def _unmet(self, agent: Agent, turn: Turn) -> ActiveGuard | None:
        state = agent.store.get(TEST_STATE)
        if agent.planning or state.passed or not (state.edited and turn.counted):
            return None
        return next((one for one in self.guards.of(agent.configured) if one.guard.finish), None)
