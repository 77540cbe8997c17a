"""A turn that has only its events, for what counts usage."""

from adapters.events import Outcome, TurnEnded
from agend.fleet.events import Observed, TurnFinished
from agend.fleet.turn import Turn
from agend.fleet.work import Origin, Work


def work(fleet, name, *events, failure=None):
    agent, turn = fleet.agent(name), Turn(Work(Origin.PERSON))
    for event in events:
        fleet.app.bus.publish(Observed(agent, turn, event))
    ended = TurnEnded(Outcome.FAILED if failure else Outcome.COMPLETED, failure=failure)
    fleet.app.bus.publish(TurnFinished(agent, turn, ended))
