"""Proposals in words, and deciding on them, for chat and the command line alike."""

from dataclasses import dataclass, replace
from typing import Self

from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.commands import Context
from agend.locales import Translator
from agend.services.knowledge import views
from agend.services.knowledge.lists import ListEntry
from agend.services.knowledge.pending import Decided
from agend.services.knowledge.scopes import scopes_of
from agend.services.knowledge.versions import proposal_version, require_as_shown, unpinned
from memory.errors import Declined
from memory.journal import shorten
from memory.knowledge import Knowledge
from memory.proposals import Proposal, ProposalKind, ProposalState
from memory.text import one_line

MAX_NOTE_CHARS = 200


@dataclass(eq=False, repr=False)
class PendingProposals:
    """Where a method takes an agent, None stands for all of `agents`."""

    knowledge: Knowledge
    text: Translator
    agents: Agents  # those that its reader may see

    def seen_from(self, context: Context) -> Self:
        return replace(self, agents=context.agents)

    def of(self, agent: Agent | None) -> list[Proposal]:
        waiting = self.knowledge.waiting(scopes_of(agent) if agent else None)
        return [proposal for proposal in waiting if self.agents.covers(proposal.agent)]

    def status(self, agent: Agent | None) -> str:
        waiting = self.of(agent)
        return self.text("reflection.status", count=len(waiting)) if waiting else ""

    def entries(self, agent: Agent | None) -> list[ListEntry]:
        proposals = sorted(self.of(agent), key=lambda proposal: proposal.agent)
        return [
            ListEntry(p.id, p.agent or "—", self._headline(p), self.version(p)) for p in proposals
        ]

    def version(self, proposal: Proposal) -> str:
        return proposal_version(proposal, self.knowledge)

    def find(self, typed_id: str) -> Proposal:
        proposal = self.knowledge.proposals.get(unpinned(typed_id))
        if not self.agents.covers(proposal.agent):
            raise Declined("not_yours")
        require_as_shown(typed_id, self.version(proposal), self._headline(proposal))
        return proposal

    def decide(self, typed_id: str, approve: bool) -> Decided:
        proposal = self.knowledge.decide(self.find(typed_id).id, approve)
        headline = self._headline(proposal)
        return Decided(f"{proposal.id} · {headline}", headline)

    def details(self, proposal: Proposal) -> str:
        lines = [f"{proposal.id} · {self._headline(proposal)}"]
        lines += views.evidence(proposal.evidence, self.text)
        if proposal.kind is not ProposalKind.FULL:
            body = self.knowledge.details(proposal)
        else:
            body = self._plan(proposal) if proposal.state is ProposalState.PENDING else ""
        return "\n".join([*lines, "", body]).strip()

    def _headline(self, proposal: Proposal) -> str:
        older = self.knowledge.rules.store.get(proposal.target)
        line = self.text(
            f"reflection.kind_{proposal.kind}",
            name=proposal.name,
            summary=proposal.summary,
            scope_key=views.scope_name(proposal.scope_key, self.text),
            older=older.text if older else "",
        )
        if proposal.state is ProposalState.PENDING:
            return line
        note = shorten(one_line(proposal.note), MAX_NOTE_CHARS)
        return f"{line}\n   ↳ {self.text(f'reflection.state_{proposal.state}')} {note}".rstrip()

    def _plan(self, proposal: Proposal) -> str:
        consolidation = self.knowledge.consolidation
        texts = {rule.id: rule.text for rule in consolidation.subjects(proposal.scope_key)}
        retired = self.text("reflection.retired")
        blocks = [
            "".join(f"− {texts[old]}\n" for old in merge.replaces) + f"+ {merge.text or retired}"
            for merge in consolidation.plan(proposal)
        ]
        return "\n\n".join(blocks) or self.text("memory.no_plan")
