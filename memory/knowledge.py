"""Rules and proposals, wired together. The fleet has one; so has the command line without it."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from memory.db import Database
from memory.errors import Refused
from memory.proposals import Proposal, ProposalHooks, ProposalKind, Proposals, ProposalState
from memory.rules.consolidation import Consolidation
from memory.rules.policy import Rules
from memory.scopes import AgentScopes
from memory.wiki import Wiki


class Knowledge:
    def __init__(self, db: Database, redact: Callable[[str], str]) -> None:
        self.db = db
        self.redact = redact
        self.proposals = Proposals(db)
        self.rules = Rules(db, self.proposals, redact)
        self.consolidation = Consolidation(self.rules, self.proposals)
        self.proposals.hooks[ProposalKind.WIKI] = ProposalHooks(approved=self._write_page)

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
            raise Refused("page_unwritable", path=wiki.directory, error=error.strerror) from error
        self.proposals.move(proposal.id, ProposalState.DONE, f"{page.parent.name}/{page.name}")
