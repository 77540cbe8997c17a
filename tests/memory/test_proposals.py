from dataclasses import replace

import pytest

from memory.errors import Declined
from memory.knowledge import ProposalHooks
from memory.proposals import Proposal, ProposalKind, Proposals, ProposalState
from memory.provenance import Evidence
from memory.scopes import Scope, ScopeKey
from tests.support.knowledge import Bench, refused

DRAFT = Proposal(
    ProposalKind.SKILL,
    ScopeKey(Scope.USER),
    "deploy",
    "Tag first",
    evidence=Evidence("web", "tag it"),
)


@pytest.fixture
def proposals(db):
    return Proposals(db)


def test_approval_acts_once_and_a_failure_waits_for_another(db):
    heard = []
    knowledge = Bench(db, skills=ProposalHooks(heard.append, heard.append)).knowledge
    proposals, proposal = knowledge.proposals, knowledge.offer(DRAFT)
    knowledge.decide(proposal.id, True)
    for approve in (True, False):
        with refused("already_decided"):
            knowledge.decide(proposal.id, approve)
    assert ([p.state for p in heard], proposals.select()) == (["pending", "approved"], [])
    proposals.move(proposal.id, ProposalState.FAILED, "no description")
    assert [p.note for p in proposals.select(agent="web")] == ["no description"]
    assert knowledge.decide(proposal.id, True).state is ProposalState.APPROVED


def test_a_hook_that_refuses_leaves_the_proposal_waiting(db):
    def refuse(proposal):
        raise Declined("no_plan")

    knowledge = Bench(db, skills=ProposalHooks(approved=refuse)).knowledge
    proposals, proposal = knowledge.proposals, knowledge.offer(DRAFT)
    with refused("no_plan"):
        knowledge.decide(proposal.id, True)
    assert proposals.select() == [proposal]


def test_what_is_open_or_was_rejected_is_not_proposed_again(proposals):
    proposal = proposals.offer(DRAFT)
    with refused("duplicate"):
        proposals.offer(DRAFT)
    proposals.reject(proposal.id)
    with refused("turned_down"):
        proposals.offer(replace(DRAFT, change="Make a tag before all else"))
    assert proposals.offer(replace(DRAFT, change="Migrate", evidence=Evidence("web", "new words")))
