"""How each turn came about, so that one budget bounds messages and schedules together."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from adapters.session import Permissions
from agend.config import Instance
from agend.fleet.agent import Agent
from agend.fleet.events import TurnBegan
from agend.fleet.work import Origin, Work
from agend.messaging.people import People
from agend.stored import Key, Store


@dataclass(frozen=True, slots=True)
class HopContext:
    chain: int = 0  # none until an agent sends a message
    hops: int = 0  # messages, results and schedules since the person last had a say
    delegation: Annotated[int | None, Field(alias="errand")] = None  # that the turn works on
    watched: bool = False  # the chain began with a person's message
    returning: bool = False  # the turn reads a result, or word that there is none
    person: str = ""  # whose message began the chain


# On work, and in an agent's store for its latest turn.
HOPS = Key[HopContext]("trail", HopContext())


def hops_of(work: Work) -> HopContext:
    if work.origin is Origin.PERSON:
        return HopContext(watched=True, person=work.person)
    return work.tag(HOPS)


def follow_hops(began: TurnBegan) -> None:
    """A turn that the CLI begins by itself keeps the last context, or it would renew the budget."""
    if began.turn.origin not in (Origin.BACKEND, Origin.UPKEEP):
        began.agent.store.set(HOPS, hops_of(began.turn.work))


def needs_approval(caller: Agent, target: Agent) -> bool:
    """Under `ask` the person sees every action, so an agent may not have a freer one take it."""
    asks = Permissions.ASK
    return caller.configured.permissions == asks and target.configured.permissions != asks


def speaker_of(store: Store, agent: Instance, people: People) -> str:
    """Whose turn it is, by the agent's store. If nobody began it, the chat's first owner's."""
    return store.get(HOPS).person or people.first_owner(agent.channel_id)
