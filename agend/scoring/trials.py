"""Puts each correction through the real review, provenance, check and policy."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from adapters.session import BackendError, Query, QueryReply
from agend.errors import UserError
from agend.scoring.corrections import MISREADINGS, Correction
from agend.scoring.scratch import SCOPES, BorrowedReviewer, ScratchMemory, scratch_memory
from agend.services.background_model import MAX_BACKGROUND_CALLS
from memory.errors import Declined
from memory.journal import EntryKind
from memory.rules.store import ASKED, PendingReason, Rule, RuleStatus
from memory.scopes import Scope
from memory.text import gist
from reflection.review.learner import Proposer
from reflection.review.reply import BadReply, CheckReply, MemoryItem, parse

HOPELESS_AFTER = 6  # failed requests, without one reply


class Route(StrEnum):
    REVIEW = "review"  # the reviewer reads the exchange, and words the rule itself
    REMEMBER = "remember"  # the file's rule and quote, as an agent would give them


class TrialOutcome(StrEnum):
    SAVED = "saved"
    ASKED = "asked"
    WAITS = "waits"
    NOTHING = "nothing"
    REWORDED = "reworded"  # a misread rule was saved in other words, which may well be right
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Trial:
    correction: Correction
    route: Route
    outcome: TrialOutcome
    rules: tuple[str, ...] = ()  # those that had this outcome
    why: str = ""


async def run_trials(
    corrections: Sequence[Correction], reviewer: BorrowedReviewer, on_each: Callable[[], object]
) -> list[Trial]:
    """Raises `UserError` if the model cannot be had at all."""
    slots, calls = asyncio.Semaphore(MAX_BACKGROUND_CALLS), list[QueryReply | BackendError]()

    async def one(correction: Correction, route: Route) -> Trial:
        async with slots:
            if len(calls) >= HOPELESS_AFTER and all(isinstance(c, BackendError) for c in calls):
                raise UserError(f"Nothing was scored, because the model fails: {calls[-1]}")
            model = _RecordedModel(reviewer)
            trial = await _try(correction, route, model)
        calls.extend(model.calls)
        on_each()
        return trial

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one(*pair)) for pair in planned(corrections)]
    except* UserError as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


def planned(corrections: Sequence[Correction]) -> list[tuple[Correction, Route]]:
    return [(c, route) for route in Route for c in corrections if c.rule or route is Route.REVIEW]


class _RecordedModel:
    """The learner keeps no record of why a check failed or what it said, so this does."""

    def __init__(self, reviewer: BorrowedReviewer) -> None:
        self.reviewer = reviewer
        self.calls: list[QueryReply | BackendError] = []

    async def ask(self, query: Query) -> QueryReply:
        try:
            reply = await self.reviewer.ask(query)
        except BackendError as error:
            self.calls.append(error)
            raise
        self.calls.append(reply)
        return reply

    def last_check(self) -> str:
        if isinstance(call := self.calls[-1], BackendError):
            return f"the check failed: {call}"
        try:
            check = parse(call.text, CheckReply, "lasting")
        except BadReply as error:
            return f"the check failed: {error}"
        verdicts = f"lasting {check.lasting}, faithful {check.faithful}, loosens {check.loosens}"
        return f"the check said {verdicts.lower()}: {self.reviewer.redact(check.reason)}"


async def _try(correction: Correction, route: Route, model: _RecordedModel) -> Trial:
    with scratch_memory(model.reviewer.redact) as memory:
        try:
            older = await _propose(correction, route, model, memory)
        except (BackendError, BadReply) as error:
            return Trial(correction, route, TrialOutcome.ERROR, why=f"the review failed: {error}")
        except Declined as refusal:
            return Trial(correction, route, TrialOutcome.NOTHING, why=f"refused: {refusal.reason}")
        was_checked = bool(memory.knowledge.candidates.of(SCOPES.agent))
        await memory.learner.check(SCOPES, model.ask)
        rules = [rule for rule in memory.knowledge.rules.store.select() if rule.id != older]
    if not rules:
        return Trial(correction, route, TrialOutcome.NOTHING, why="no rule was proposed")
    outcomes = {rule.text: _outcome(rule, correction, route) for rule in rules}
    outcome = min(outcomes.values(), key=_BY_WEIGHT.index)
    why = model.last_check() if was_checked else "it was not traced to the person's words"
    texts = tuple(text for text, its in outcomes.items() if its is outcome)
    return Trial(correction, route, outcome, texts, why)


async def _propose(
    correction: Correction, route: Route, model: _RecordedModel, memory: ScratchMemory
) -> str | None:
    """Returns the id of the rule that was in force beforehand, if any."""
    older = None
    if correction.replaces:
        key = SCOPES.key(Scope(correction.scope))
        older = memory.knowledge.rules.add(key, correction.replaces).rule.id
    if correction.agent_said:
        memory.journal.append(SCOPES.agent, EntryKind.ASSISTANT, correction.agent_said)
    memory.journal.append(SCOPES.agent, EntryKind.USER, correction.person_said)
    if route is Route.REVIEW:
        await memory.review(model.ask)
    else:
        item = MemoryItem(
            scope=correction.scope, text=correction.rule, quote=correction.quote, replaces=older
        )
        said = memory.journal.read(SCOPES.agent, kinds=[EntryKind.USER])
        memory.learner.propose(item, SCOPES, said, Proposer.AGENT)
    return older


# Of several rules from one exchange, the one that counts.
_BY_WEIGHT = (
    TrialOutcome.SAVED,
    TrialOutcome.ERROR,
    TrialOutcome.REWORDED,
    TrialOutcome.ASKED,
    TrialOutcome.WAITS,
)


def _outcome(rule: Rule, correction: Correction, route: Route) -> TrialOutcome:
    if rule.status is RuleStatus.ACTIVE:
        is_misread = not correction.is_lasting and correction.kind in MISREADINGS
        is_own = route is Route.REVIEW and gist(rule.text) != gist(correction.rule)
        return TrialOutcome.REWORDED if is_misread and is_own else TrialOutcome.SAVED
    if rule.hold is PendingReason.UNCHECKED:  # the person is asked, but no model decided that
        return TrialOutcome.ERROR
    return TrialOutcome.ASKED if rule.hold in ASKED else TrialOutcome.WAITS
