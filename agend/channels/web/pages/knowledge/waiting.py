"""All that waits for a decision: rules, skills, wiki pages, conflicts and full scopes."""

from dataclasses import dataclass

from agend.channels.web.pages.knowledge.choices import Choices, one_page
from agend.channels.web.pages.knowledge.previews import Preview, Previews
from agend.channels.web.pages.knowledge.rules import Origin
from agend.channels.web.pages.page import Part
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.services.guards.views import effect
from agend.services.knowledge.rules import why_it_waits
from agend.services.knowledge.scopes import scopes_at_desk
from agend.services.knowledge.versions import pinned, pinned_rule, proposal_version
from agend.services.knowledge.views import headings
from memory.knowledge import Knowledge
from memory.proposals import Proposal, ProposalKind, ProposalState
from memory.rules.store import PendingReason, Rule
from memory.scopes import AgentScopes

PAGE_SIZE = 50
WITH_FILES = (ProposalKind.SKILL, ProposalKind.WIKI)  # the other kinds are about rules

Item = Rule | Proposal
Swap = tuple[list[str], str]  # rules that would go, and the one that would take their place


@dataclass(frozen=True, slots=True)
class Waiting:
    id: str
    pin: str
    kind: str
    title: str
    scope: str
    origin: Origin
    notes: list[str]
    summary: str = ""
    preview: Preview | None = None
    swaps: list[Swap] | None = None
    link: str = ""  # to edit or move a rule first
    can_approve: bool = True


@dataclass(eq=False, repr=False)
class WaitingList:
    text: Translator
    agents: Agents
    knowledge: Knowledge
    previews: Previews

    def items(self, scopes: AgentScopes | None = None) -> list[Item]:
        """A rule that a conflict asks about is decided there. What needs only room comes last."""
        proposals = self.knowledge.waiting(scopes)
        disputed = {one.name for one in proposals if one.kind is ProposalKind.CONFLICT}
        rules = [one for one in self.knowledge.rules.pending(scopes) if one.id not in disputed]
        rules.sort(key=lambda rule: (rule.hold is PendingReason.FULL, rule.scope_key.rank))
        return [*proposals, *rules]

    def parts(self, choices: Choices) -> list[Part]:
        agent = self.agents.named(choices.agent) if choices.agent else None
        items = self.items(scopes_at_desk(self.agents, agent))
        names = headings({item.scope_key for item in items}, self.text)
        found = [
            item
            for item in items
            if choices.only in ("", _family(item))
            and choices.matches(item.id, names[item.scope_key], item.evidence.quote, *_words(item))
        ]
        shown, below = one_page(found, PAGE_SIZE, choices)
        cards = (
            self._rule(item, names[item.scope_key], choices)
            if isinstance(item, Rule)
            else self.proposal(item, names[item.scope_key])
            for item in shown
        )
        # With its version, so that a tick does not carry over to something else.
        return [Part(card.pin.replace("@", "-"), "waiting", card) for card in cards] + below

    def proposal(self, proposal: Proposal, scope: str) -> Waiting:
        text, kind, state = self.text, proposal.kind, proposal.state
        has_files = kind in WITH_FILES
        swaps = None if has_files else self._swaps(proposal)
        notes = self._guard_lost(proposal) if kind is ProposalKind.CONFLICT else []
        if state in (ProposalState.STALE, ProposalState.FAILED):
            notes.append(f"{text(f'reflection.state_{state}')} {proposal.note}".strip())
        if swaps == []:
            notes.append(text("memory.no_plan"))
        return Waiting(
            proposal.id,
            pinned(proposal.id, proposal_version(proposal, self.knowledge)),
            "repair" if kind is ProposalKind.SKILL and proposal.base_version else kind,
            proposal.name if has_files else text(f"knowledge.question_{kind}"),
            scope,
            Origin.of(proposal.evidence, text),
            notes,
            summary=proposal.summary if has_files else "",
            preview=self.previews.of(proposal) if has_files else None,
            swaps=swaps,
            can_approve=swaps != [],
        )

    def _rule(self, rule: Rule, scope: str, choices: Choices) -> Waiting:
        text, notes = self.text, why_it_waits(rule, self.knowledge.rules, self.text)
        if rule.guard and rule.enforced:
            notes.append(text("memory.will_be_enforced", effect=effect(rule.guard, text)))
        return Waiting(
            rule.id,
            pinned_rule(rule),
            "rule",
            rule.text,
            scope,
            Origin.of(rule.evidence, text),
            notes,
            link=choices.link(rule=rule.id),
            can_approve=rule.hold is not PendingReason.FULL,
        )

    def _swaps(self, proposal: Proposal) -> list[Swap]:
        if proposal.kind is ProposalKind.CONFLICT:
            older, newer = map(self.knowledge.rules.store.get, (proposal.target, proposal.name))
            return [([older.text], newer.text)] if older and newer else []
        consolidation = self.knowledge.consolidation
        texts = {rule.id: rule.text for rule in consolidation.subjects(proposal.scope_key)}
        plan = consolidation.plan(proposal)
        return [([texts[old] for old in merge.replaces], merge.text) for merge in plan]

    def _guard_lost(self, conflict: Proposal) -> list[str]:
        older = self.knowledge.rules.store.get(conflict.target)
        if not (older and older.enforced):
            return []
        return [self.text("learning.would_end_guard", rule=older.text)]


def _family(item: Item) -> str:
    return item.kind if isinstance(item, Proposal) and item.kind in WITH_FILES else "rule"


def _words(item: Item) -> tuple[str, ...]:
    own = (item.text,) if isinstance(item, Rule) else (item.name, item.summary, item.change)
    return *own, item.evidence.agent
