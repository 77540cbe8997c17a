"""A skill proposal in chat, from the review that makes it to the person's decision."""

from functools import partial

from agend.features.memory import views
from agend.features.memory.shared import explained, knowledge_of
from agend.features.skills.outcomes import Update
from agend.features.skills.updates import start
from agend.messaging.buttons import Action, Spends
from agend.fleet.channel import Message
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Press
from memory.proposals import Proposal, ProposalHooks, ProposalKind, ProposalState


def install(fleet: Fleet) -> None:
    knowledge_of(fleet).proposals.hooks[ProposalKind.SKILL] = ProposalHooks(
        created=partial(_created, fleet),
        approved=partial(_approved, fleet),
        rejected=partial(_rejected, fleet),
        details=lambda proposal: f"{_title(fleet, proposal)}\n\n{proposal.change}",
    )
    fleet.tables.actions["skills.decide"] = _press


def _created(fleet: Fleet, proposal: Proposal) -> None:
    agent = fleet.agents.get(proposal.agent)
    if agent is None:
        return
    if not agent.configured.reflection.skill_write_approval:
        knowledge_of(fleet).proposals.approve(proposal.id)
    elif not fleet.chat.buttons.messages(_key(proposal.agent)):
        update = Update(fleet, proposal)
        details = Action(
            fleet.text("memory.details"), "reflection.details", {"id": proposal.id}, Spends.NOTHING
        )
        words = f"💡 {_title(fleet, proposal)}\n{proposal.summary}"
        message = Message(agent.place, words, key=_key(proposal.agent, proposal.id))
        fleet.chat.post(message, [[*update.choices("memory.approve"), details]])


def _approved(fleet: Fleet, proposal: Proposal) -> None:
    update = Update(fleet, proposal)
    update.retire_notices(fleet.text("skills.approved"))
    fleet.chat.settle(_key(proposal.agent, proposal.id), fleet.text("skills.approved"))
    start(update)


def _rejected(fleet: Fleet, proposal: Proposal) -> None:
    update = Update(fleet, proposal)
    update.retire_notices(fleet.text("skills.rejected"))
    fleet.chat.settle(_key(proposal.agent, proposal.id), fleet.text("skills.rejected"))
    update.clear_up()


def _press(press: Press) -> str:
    text, proposals = press.fleet.text, knowledge_of(press.fleet).proposals
    with explained(text):
        decide = proposals.approve if press.data["approve"] else proposals.reject
        proposal = decide(press.data["id"])
    verdict = text(f"skills.{proposal.state}")
    if more := proposals.select(
        [ProposalState.PENDING], kind=ProposalKind.SKILL, agent=proposal.agent
    ):
        return f"{verdict} {text('skills.more_waiting', count=len(more))}"
    return verdict


def _title(fleet: Fleet, proposal: Proposal) -> str:
    key = "skills.offer_repair" if proposal.base_version else "skills.offer_new"
    return fleet.text(
        key, name=proposal.name, scope_key=views.scope_name(proposal.scope_key, fleet.text)
    )


def _key(agent: str, proposal_id: str = "") -> str:
    """Without an id, the prefix of all the agent's offers. No agent's name holds a slash."""
    return f"skill-offer/{agent}/{proposal_id}"
