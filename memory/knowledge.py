"""Rules and proposals together, and what deciding each kind of proposal does."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from memory.db import Database
from memory.errors import Declined
from memory.proposals import Proposal, ProposalKind, Proposals, ProposalState
from memory.rules.candidates import CandidateAdded, Candidates
from memory.rules.consolidation import Consolidation
from memory.rules.offers import Offers
from memory.rules.policy import DEFAULT_BUDGET_CHARS, Rules, RulesChanged
from memory.scopes import AgentScopes, ScopeKey
from memory.wiki import Wiki


@dataclass(frozen=True, slots=True)
class ProposalHooks:
    """What a kind adds to a proposal's life.

    The first three run inside the transaction that made the change, and undo it by raising.
    `approved` ends by moving the proposal on, at once or when its work is done.
    """

    offered: Callable[[Proposal], None] = lambda proposal: None
    approved: Callable[[Proposal], None] = lambda proposal: None
    rejected: Callable[[Proposal], None] = lambda proposal: None
    details: Callable[[Proposal], str] = lambda proposal: proposal.change


class Knowledge:
    def __init__(
        self,
        db: Database,
        redact: Callable[[str], str],
        proposals: Proposals,
        *,
        budget: Callable[[ScopeKey], int] = lambda scope_key: DEFAULT_BUDGET_CHARS,
        publish: Callable[[RulesChanged | CandidateAdded], object] = lambda event: None,
        skills: ProposalHooks | None = None,
    ) -> None:
        self.db = db
        self.redact = redact
        self.proposals = proposals
        self.rules = rules = Rules(db, proposals, redact, budget, publish)
        self.offers = Offers(rules)
        self.candidates = Candidates(db, publish)
        self.consolidation = Consolidation(rules, proposals)
        self._hooks = {
            ProposalKind.SKILL: skills or ProposalHooks(),
            ProposalKind.WIKI: ProposalHooks(approved=self._write_page),
            ProposalKind.CONFLICT: ProposalHooks(
                approved=rules.prefer_newer, rejected=rules.keep_older
            ),
            ProposalKind.FULL: ProposalHooks(approved=self.consolidation.carry_out),
        }

    def offer(self, draft: Proposal) -> Proposal:
        with self.db.transaction():
            proposal = self.proposals.offer(draft)
            self._hooks[proposal.kind].offered(proposal)
            return self.proposals.get(proposal.id)

    def decide(self, proposal_id: str, approve: bool) -> Proposal:
        """Returns it as it is afterwards. Any error leaves it waiting."""
        with self.db.transaction():
            if approve:
                proposal = self.proposals.move(proposal_id, ProposalState.APPROVED)
                self._hooks[proposal.kind].approved(proposal)
            else:
                proposal = self.proposals.reject(proposal_id)
                self._hooks[proposal.kind].rejected(proposal)
            return self.proposals.get(proposal.id)

    def details(self, proposal: Proposal) -> str:
        return self._hooks[proposal.kind].details(proposal)

    def waiting(self, scopes: AgentScopes | None = None) -> list[Proposal]:
        """An agent's own proposals, and the full scopes that it shares."""
        return [
            proposal
            for proposal in self.proposals.select()
            if not scopes
            or proposal.agent == scopes.agent
            or (proposal.kind is ProposalKind.FULL and proposal.scope_key in scopes.keys)
        ]

    def _write_page(self, proposal: Proposal) -> None:
        wiki = Wiki(Path(proposal.target))
        try:
            page = wiki.write(proposal.name, proposal.change, proposal.agent, date.today())
        except OSError as error:
            raise Declined("page_unwritable", path=wiki.directory, error=error.strerror) from error
        self.proposals.move(proposal.id, ProposalState.DONE, f"{page.parent.name}/{page.name}")
