"""Making room on a full scope, by a plan that a model draws and the person approves."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace

from memory.errors import Declined
from memory.proposals import Proposal, ProposalKind, Proposals, ProposalState
from memory.rules.policy import Rules
from memory.rules.store import Rule, RuleAction, RuleStatus
from memory.scopes import ScopeKey


@dataclass(frozen=True, slots=True)
class Merge:
    replaces: list[str]
    text: str  # empty retires the rules with nothing in their place


class Consolidation:
    def __init__(self, rules: Rules, proposals: Proposals) -> None:
        self._rules = rules
        self._proposals = proposals

    def subjects(self, scope_key: ScopeKey) -> list[Rule]:
        """The rules that should fit together."""
        active = self._rules.store.select([RuleStatus.ACTIVE], [scope_key])
        return active + self._rules.waiting_for_room(scope_key)

    def plan(self, proposal: Proposal) -> list[Merge]:
        """Empty until one is drawn, and again once the scope has changed under it."""
        if proposal.base_version != version_of(self.subjects(proposal.scope_key)):
            return []
        return [Merge(**merge) for merge in json.loads(proposal.change)]

    def unplanned(self) -> list[Proposal]:
        return [p for p in self._proposals.select(kind=ProposalKind.FULL) if not self.plan(p)]

    def attach(self, proposal: Proposal, subjects: list[Rule], plan: list[Merge]) -> None:
        """Check a plan against the rules that its author saw, and keep it for approval."""
        plan = [Merge(m.replaces, m.text and self._rules.checked(m.text)) for m in plan]
        named = [rule_id for merge in plan for rule_id in merge.replaces]
        well_formed = plan and all(m.replaces for m in plan) and len(set(named)) == len(named)
        # A guard would end with its rule, so an enforced rule stays as it is.
        if not well_formed or not set(named) <= {rule.id for rule in subjects if not rule.enforced}:
            raise Declined("bad_plan")
        texts = [rule.text for rule in subjects if rule.id not in named] + [m.text for m in plan]
        if sum(map(len, texts)) > (budget := self._rules.budget(proposal.scope_key)):
            raise Declined("no_room", limit=budget)
        change = json.dumps([asdict(merge) for merge in plan])
        self._proposals.revise(replace(proposal, change=change, base_version=version_of(subjects)))

    def carry_out(self, proposal: Proposal) -> None:
        if not (plan := self.plan(proposal)):
            raise Declined("no_plan")
        subjects = {rule.id: rule for rule in self.subjects(proposal.scope_key)}
        with self._rules.changing(RuleAction.CONSOLIDATED):
            for merge in plan:
                for rule_id in merge.replaces:
                    self._rules.store.close(subjects[rule_id], RuleStatus.REPLACED)
            for merge in plan:
                if merge.text:
                    first = subjects[merge.replaces[0]]
                    merged = Rule(first.scope_key, merge.text, True, first.evidence, first.id)
                    self._rules.activate(merged)
        self._proposals.move(proposal.id, ProposalState.DONE)


def version_of(rules: list[Rule]) -> str:
    content = json.dumps(sorted((r.id, r.text, *["enforced"] * r.enforced) for r in rules))
    return hashlib.sha256(content.encode()).hexdigest()[:16]
