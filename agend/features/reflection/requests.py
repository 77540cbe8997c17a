"""What `agend reflection` asks of the fleet, running or not."""

from dataclasses import replace

from adapters.session import Json
from agend.control.server import ControlServer
from agend.features.reflection.overview import ReviewOverview
from agend.features.reflection.proposals import PendingProposals
from agend.features.reflection.scheduler import ReviewScheduler
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.refusals import ENGLISH
from agend.services.knowledge.lists import render
from agend.services.knowledge.pending import decide_each
from memory.knowledge import Knowledge


def install(
    server: ControlServer,
    text: Translator,
    agents: Agents,
    knowledge: Knowledge,
    overview: ReviewOverview,
    reviews: ReviewScheduler,
) -> None:
    pending = PendingProposals(knowledge, ENGLISH, agents)

    def with_times() -> PendingProposals:
        return replace(pending, text=replace(ENGLISH, zone=text.zone, name_of=text.name_of))

    def subject(params: Json) -> Agent | None:
        return agents.named(params["agent"]) if params.get("agent") else None

    def waiting(params: Json) -> Json:
        return {
            "text": render(pending.entries(subject(params))) or ENGLISH("reflection.pending_empty"),
            "proposals": [
                {"id": p.id, "kind": p.kind, "state": p.state, "agent": p.agent, "name": p.name}
                for p in pending.of(subject(params))
            ],
        }

    def decide(params: Json) -> object:
        if (ids := params["ids"]) == ["all"]:
            ids = [proposal.id for proposal in pending.of(subject(params))]
        done, refused = decide_each(knowledge.db, pending.decide, ids, params["approve"], ENGLISH)
        return [one.typed for one in done], refused

    def review(params: Json) -> None:
        reviews.request([agent] if (agent := subject(params)) else agents.values(), ENGLISH)

    requests = server.requests
    requests["reflection.overview"] = lambda params: overview.describe(
        subject(params), with_times()
    )
    requests["reflection.pending"] = waiting
    requests["reflection.show"] = lambda params: with_times().details(pending.find(params["id"]))
    requests["reflection.decide"] = decide
    requests["reflection.run"] = review
