"""From a model's proposal to a rule, whether the agent made it or a reviewer did.

proposal → provenance (code) → the check (a model) → saved, asked, or left to wait
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

import structlog

from adapters.session import BackendError
from memory.errors import Declined
from memory.journal import EntryKind, Journal, JournalEntry, shorten
from memory.knowledge import Knowledge
from memory.rules.candidates import Candidate
from memory.rules.policy import RuleResult
from memory.rules.store import PendingReason, Rule, RuleStatus
from memory.scopes import AgentScopes, Scope, ScopeKey
from reflection.review import provenance
from reflection.review.check import check_query
from reflection.review.reply import AskModel, BadReply, CheckReply, MemoryItem, parse

log = structlog.get_logger()

AGENT_SAID_CHARS = 4_000
ATTEMPTS = 2  # at a reply that can be read. A CLI retries a failed request by itself


class Proposer(Enum):
    AGENT = auto()
    MEMORY_REVIEW = auto()
    SKILL_REVIEW = auto()


@dataclass(frozen=True, slots=True)
class Intake:
    """What became of a proposal at once."""

    rule: Rule
    is_new: bool
    to_check: bool = False
    unsaid: Sequence[str] = ()  # paths, addresses and numbers that nobody in the exchange gave


class Learner:
    def __init__(self, knowledge: Knowledge, journal: Journal) -> None:
        self._db = knowledge.db
        self._redact = knowledge.redact
        self._rules = knowledge.rules
        self._offers = knowledge.offers
        self._candidates = knowledge.candidates
        self._journal = journal

    def propose(
        self, item: MemoryItem, scopes: AgentScopes, entries: Sequence[JournalEntry], by: Proposer
    ) -> Intake:
        """`entries` are where its quote may be. Raises `Declined`."""
        source = provenance.source_of(self._redact(item.quote), entries)
        scopes = scopes.said_by(source.person if source else "")
        draft, unsaid = self._draft(item, scopes, source), []
        if by is Proposer.SKILL_REVIEW:  # it has read tool output, so it is trusted with little
            draft = replace(draft, scope_key=scopes.key(Scope.AGENT), replaces=None)
        elif source and source.kind is EntryKind.USER:
            if known := self._offers.known(draft, scopes):
                return Intake(known, is_new=False)
            candidate = Candidate(draft, self._said_before(source), source.text)
            unsaid = provenance.unsaid(draft.text, f"{candidate.agent_said}\n{source.text}")
            # A review reads what the agent has acted on, and may word the same rule anew.
            is_echo = by is Proposer.MEMORY_REVIEW and self._offers.was_drawn(draft)
            if not (unsaid or is_echo):
                return Intake(draft, self._candidates.add(candidate), to_check=True)
        result = self._offers.guess(draft, scopes)
        return Intake(result.rule, bool(result.change), unsaid=unsaid)

    async def check(
        self,
        scopes: AgentScopes,
        ask: AskModel | None,
        *,
        needs_approval: bool = False,
        may_change: Callable[[str, ScopeKey], bool] = lambda person, scope_key: True,
        announce: Callable[[list[RuleResult]], None] = lambda results: None,
    ) -> list[RuleResult]:
        """Settle an agent's candidates. What comes of them and `announce` commit together."""
        holds = []
        for candidate in self._candidates.of(scopes.agent):
            rule, person = candidate.rule, candidate.rule.evidence.person
            older = self._offers.replaced_by(rule, scopes.said_by(person))
            hold = _hold_after(await _reply(ask, candidate, older) if ask else None)
            is_theirs = all(may_change(person, one.scope_key) for one in (rule, older or rule))
            approval = PendingReason.APPROVAL if needs_approval else None
            holds.append((candidate, hold or (approval if is_theirs else PendingReason.NOT_THEIRS)))
        return await self._db.persist(partial(self._settle, scopes, holds, may_change, announce))

    def _settle(
        self,
        scopes: AgentScopes,
        holds: list[tuple[Candidate, PendingReason | None]],
        may_change: Callable[[str, ScopeKey], bool],
        announce: Callable[[list[RuleResult]], None],
    ) -> list[RuleResult]:
        results = []
        for candidate, hold in holds:
            if not self._candidates.remove(candidate):
                continue
            draft = replace(candidate.rule, stated=hold is not PendingReason.DOUBTED)
            person = draft.evidence.person
            own, is_theirs = scopes.said_by(person), partial(may_change, person)
            try:
                if result := self._offers.checked(draft, own, hold, is_theirs):
                    results.append(result)
            except Declined as refusal:
                log.info("rule skipped", agent=scopes.agent, reason=refusal.reason)
        # A later one of them may have replaced an earlier one.
        news = [replace(r, rule=self._rules.find(r.rule.id)) for r in results]
        news = [result for result in news if result.rule.status is not RuleStatus.REPLACED]
        announce(news)
        return news

    def _draft(self, item: MemoryItem, scopes: AgentScopes, source: JournalEntry | None) -> Rule:
        named, guard = self._offers.named(item.replaces or "", scopes), item.guard
        is_secret = guard and any(self._redact(v) != v for _, v in guard if isinstance(v, str))
        return Rule(
            scopes.key(Scope(item.scope)),
            self._rules.checked(item.text),
            evidence=provenance.evidence_for(scopes.agent, self._redact(item.quote), source),
            replaces=named.id if named else None,
            guard=None if is_secret else guard,
        )

    def _said_before(self, message: JournalEntry) -> str:
        kinds = [EntryKind.ASSISTANT]
        said = self._journal.read(message.agent, through=message.id, kinds=kinds, newest=1)
        return shorten(said[0].text, AGENT_SAID_CHARS) if said else ""


async def _reply(ask: AskModel, candidate: Candidate, older: Rule | None) -> CheckReply | None:
    agent = candidate.rule.evidence.agent
    for _ in range(ATTEMPTS):
        try:
            return parse((await ask(check_query(candidate, older))).text, CheckReply, "lasting")
        except Exception as error:  # whatever the cause, the person is asked instead
            is_bug = not isinstance(error, BadReply | BackendError)
            log.warning("check failed", agent=agent, error=str(error), exc_info=is_bug)
            if not isinstance(error, BadReply):
                break
    return None


def _hold_after(reply: CheckReply | None) -> PendingReason | None:
    if reply is None:
        return PendingReason.UNCHECKED
    if not (reply.lasting and reply.faithful):
        return PendingReason.DOUBTED
    return PendingReason.LOOSENS if reply.loosens else None
