from dataclasses import replace

import pytest

from memory.errors import Refused
from memory.proposals import Proposal, ProposalHooks, ProposalKind, Proposals, ProposalState
from memory.provenance import Evidence
from memory.scopes import Scope, ScopeKey
from tests.support.knowledge import refused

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


def test_approval_acts_once_and_a_failure_waits_for_another(proposals):
    heard = []
    proposals.hooks[ProposalKind.SKILL] = ProposalHooks(created=heard.append, approved=heard.append)
    proposal = proposals.offer(DRAFT)
    proposals.approve(proposal.id)
    for decide in (proposals.approve, proposals.reject):
        with refused("already_decided"):
            decide(proposal.id)
    assert ([p.state for p in heard], proposals.select()) == (["pending", "approved"], [])
    proposals.move(proposal.id, ProposalState.FAILED, "no description")
    assert [p.note for p in proposals.select(agent="web")] == ["no description"]
    assert proposals.approve(proposal.id).state is ProposalState.APPROVED


def test_a_hook_that_refuses_leaves_the_proposal_waiting(proposals):
    def refuse(proposal):
        raise Refused("no_plan")

    proposals.hooks[ProposalKind.SKILL] = ProposalHooks(approved=refuse)
    proposal = proposals.offer(DRAFT)
    with refused("no_plan"):
        proposals.approve(proposal.id)
    assert proposals.select() == [proposal]


def test_what_is_open_or_was_rejected_is_not_proposed_again(proposals):
    proposal = proposals.offer(DRAFT)
    with refused("duplicate"):
        proposals.offer(DRAFT)
    proposals.reject(proposal.id)
    with refused("turned_down"):
        proposals.offer(replace(DRAFT, change="Make a tag before all else"))
    assert proposals.offer(replace(DRAFT, change="Migrate", evidence=Evidence("web", "new words")))
