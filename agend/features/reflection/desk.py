"""Proposals and counters in words, and deciding on them, for chat and the command line alike."""

from dataclasses import dataclass

from agend.errors import UserError
from agend.features.memory import views
from agend.features.memory.listing import Item
from agend.features.memory.shared import knowledge_of, scopes_of
from agend.features.reflection.reviews import reviews_of
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.locales import Translator
from memory.ids import pick
from memory.journal import shorten
from memory.knowledge import Knowledge
from memory.proposals import Proposal, ProposalKind, ProposalState
from memory.text import one_line
from reflection.cadence import ReviewKind, count

MAX_NOTE_CHARS = 200


@dataclass(frozen=True, slots=True)
class Desk:
    fleet: Fleet
    text: Translator
    agent: Agent | None  # None stands for the whole fleet

    @property
    def _knowledge(self) -> Knowledge:
        return knowledge_of(self.fleet)

    @property
    def _agents(self) -> list[Agent]:
        return [self.agent] if self.agent else list(self.fleet.agents.values())

    def waiting(self) -> list[Proposal]:
        return self._knowledge.waiting(scopes_of(self.agent) if self.agent else None)

    def items(self) -> list[Item]:
        proposals = sorted(self.waiting(), key=lambda proposal: proposal.agent)
        return [Item(p.id, p.agent or "—", self.headline(p)) for p in proposals]

    def find(self, typed_id: str) -> Proposal:
        if not typed_id:
            raise UserError(self.text("memory.needs_id"))
        return pick(typed_id, self._knowledge.proposals.select(tuple(ProposalState)))

    def decide(self, typed_id: str, approve: bool) -> str:
        proposals, found = self._knowledge.proposals, self.find(typed_id)
        proposal = proposals.approve(found.id) if approve else proposals.reject(found.id)
        return f"{proposal.id} · {self.headline(proposal)}"

    def headline(self, proposal: Proposal) -> str:
        older = self._knowledge.rules.store.get(proposal.target)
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

    def details(self, proposal: Proposal) -> str:
        lines = [f"{proposal.id} · {self.headline(proposal)}"]
        lines += views.evidence(proposal.evidence, self.text)
        if proposal.kind is not ProposalKind.FULL:
            body = self._knowledge.proposals.hooks[proposal.kind].details(proposal)
        else:
            body = self._plan(proposal) if proposal.state is ProposalState.PENDING else ""
        return "\n".join([*lines, "", body]).strip()

    def overview(self) -> str:
        """In General, only the agents that have something to show."""
        blocks = [self._counters(agent) for agent in self._agents if self._has_news(agent)]
        if waiting := self.waiting():
            blocks.append(self.text("reflection.status", count=len(waiting)))
        return "\n\n".join(blocks) or self.text("reflection.nothing_yet")

    def request_review(self) -> None:
        enabled = [agent for agent in self._agents if agent.configured.reflection.enabled]
        if not enabled:
            raise UserError(self.text("reflection.off"))
        for agent in enabled:
            reviews_of(self.fleet).request(agent)

    def _has_news(self, agent: Agent) -> bool:
        return self.agent is not None or self.fleet.journal.last_id(agent.name) > 0

    def _counters(self, agent: Agent) -> str:
        settings, text = agent.configured.reflection, self.text
        if not settings.enabled:
            return f"{agent.name}\n{text('reflection.off')}"
        counts = count(self.fleet.journal, agent.name)
        intervals = (settings.memory_interval, settings.skill_tool_interval)
        lines = [agent.name]
        for kind, interval in zip(ReviewKind, intervals, strict=True):
            counter = text(f"reflection.counter_{kind}", count=counts.of(kind), interval=interval)
            lines.append(f"{counter} · {self._last(agent, kind)}")
        return "\n".join(lines)

    def _last(self, agent: Agent, kind: ReviewKind) -> str:
        if (last := reviews_of(self.fleet).reviewer.last(agent.name, kind)) is None:
            return self.text("reflection.last_never")
        outcome = "failed" if last.failures else "kept" if last.kept else "nothing"
        date = views.when(last.at)
        return self.text(f"reflection.last_{outcome}", date=date, count=last.kept, error=last.error)

    def _plan(self, proposal: Proposal) -> str:
        consolidation = self._knowledge.consolidation
        texts = {rule.id: rule.text for rule in consolidation.subjects(proposal.scope_key)}
        retired = self.text("reflection.retired")
        blocks = [
            "\n".join(
                [*(f"− {texts[old]}" for old in merge.replaces), f"+ {merge.text or retired}"]
            )
            for merge in consolidation.plan(proposal)
        ]
        return "\n\n".join(blocks) or self.text("memory.no_plan", id=proposal.id)
