"""The turn in which an agent edits the draft of an approved skill.

A turn that is cut short leaves its proposal FAILED and its draft in place. Continue and Retry
submit the same work again, and the proposal goes back to APPROVED when that begins.
"""

from functools import partial

from adapters.events import Outcome
from agend.errors import UserError
from agend.features.memory.shared import knowledge_of
from agend.features.skills import changes
from agend.features.skills.outcomes import Update
from agend.features.skills.shared import library_of
from agend.fleet.agent import Agent
from agend.fleet.bus import (
    FleetStarted,
    Reconfigured,
    Steered,
    TurnBegan,
    TurnFinished,
    TurnInterrupted,
    WorkDiscarded,
)
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin, Work
from agend.fleet.turn import Turn
from memory.errors import Refused
from memory.journal import shorten
from memory.proposals import ProposalKind, ProposalState
from memory.skills.errors import SkillError
from memory.skills.history import RevisionCause
from memory.skills.validation import validate

ANSWER_CHARS = 1_000
_STEERED = "steered_skill_update"


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(TurnBegan, _began)
    fleet.bus.subscribe(Steered, _steered)
    fleet.bus.subscribe(TurnFinished, _finished)
    fleet.bus.subscribe(TurnInterrupted, lambda h: _cut_short(h.agent, h.turn.work, "interrupted"))
    fleet.bus.subscribe(WorkDiscarded, lambda h: _cut_short(h.agent, h.work, "discarded"))
    for happening in (FleetStarted, Reconfigured):
        fleet.bus.subscribe(happening, lambda _: _fail_orphans(fleet))


def start(update: Update) -> None:
    """Copy the skill into a draft, and make editing it the agent's next turn."""
    try:
        _, present = update.target()
        update.draft.start_from(present)
        request = update.draft.request(update.last_problem)
        work = Work(Origin.SKILL_UPDATE, request, data={"proposal": update.proposal.id})
        update.agent.submit(work, first=True)
    except SkillError as error:
        update.stop(error)
    except UserError as error:
        update.stop(SkillError("not_queued", error=error))


def _began(began: TurnBegan) -> None:
    agent, turn = began.agent, began.turn
    if turn.origin is not Origin.SKILL_UPDATE:
        return
    if update := _resume(agent, turn.work):
        try:
            update.target()  # the skill may have changed while this waited in the queue
        except SkillError as error:
            update.stop(error)
            _call_off(agent, turn)
    else:
        notice = agent.fleet.text("skills.no_longer_wanted")
        agent.fleet.chat.post(Message(agent.place, notice, Priority.REPLY))
        _call_off(agent, turn)


def _call_off(agent: Agent, turn: Turn) -> None:
    turn.quiet = turn.cancelled = True
    agent.fleet.spawn(partial(agent.driver.cancel, turn))


def _steered(steered: Steered) -> None:
    if steered.turn.origin is Origin.SKILL_UPDATE:
        steered.agent.store.set(_STEERED, steered.turn.id)


def _finished(finished: TurnFinished) -> None:
    agent, turn, ended = finished.agent, finished.turn, finished.ended
    if turn.cancelled or ended.outcome is not Outcome.COMPLETED:
        reason = "turn_failed" if ended.failure else "turn_cancelled"
        if update := _cut_short(agent, turn.work, reason):
            kept = agent.fleet.text("skills.not_updated", name=update.proposal.name)
            turn.preface = "\n".join(filter(None, [kept, turn.preface]))
    elif update := _resume(agent, turn.work):
        # The report carries the answer, unless the person spoke in this turn and awaits it whole.
        awaited = agent.store.get(_STEERED) == turn.id
        brief = "" if awaited else shorten(ended.answer.strip(), ANSWER_CHARS)
        _publish(update, ended.answer, brief)
        turn.quiet = not awaited


def _publish(update: Update, answer: str, brief: str) -> None:
    fleet, proposal = update.fleet, update.proposal
    try:
        location, present = update.target()
        draft = update.draft.collect(answer)
        validate(proposal.name, draft, present, fleet.redact)
    except SkillError as error:
        update.stop(error, brief)
        return
    change = library_of(fleet).publisher.plan(
        *(location, present, draft, RevisionCause.PUBLISHED),
        agent=proposal.agent,
        note=proposal.summary,
        memo={"place": update.place, "proposal": proposal.id, "answer": brief},
    )
    changes.carry_out(fleet, change)


def _cut_short(agent: Agent, work: Work, reason: str) -> Update | None:
    update = _update_for(agent, work)
    if update is None or update.proposal.state is not ProposalState.APPROVED:
        return None
    update.move(ProposalState.FAILED, agent.fleet.text(f"skills.{reason}"))
    return update


def _resume(agent: Agent, work: Work) -> Update | None:
    """The update that this work is for, unless it has been settled some other way meanwhile."""
    update = _update_for(agent, work)
    if update is None or update.proposal.state not in (
        ProposalState.APPROVED,
        ProposalState.FAILED,
    ):
        return None
    if update.proposal.state is ProposalState.FAILED:
        update.move(ProposalState.APPROVED)
        update.retire_notices(agent.fleet.text("skills.approved"))
    return update


def _update_for(agent: Agent, work: Work) -> Update | None:
    """None as well once its draft is on the way to the disk."""
    fleet = agent.fleet
    if work.origin is not Origin.SKILL_UPDATE or work.data["proposal"] in _publishing(fleet):
        return None
    try:
        return Update(fleet, knowledge_of(fleet).proposals.get(work.data["proposal"]))
    except Refused:
        return None  # closed so long ago that it has been pruned


def _publishing(fleet: Fleet) -> set[str | None]:
    return {change.memo.get("proposal") for change in library_of(fleet).publisher.pending()}


def _fail_orphans(fleet: Fleet) -> None:
    """An update whose agent has left the fleet would otherwise stay approved, and unseen."""
    for proposal in knowledge_of(fleet).proposals.select(
        [ProposalState.APPROVED], kind=ProposalKind.SKILL
    ):
        if proposal.agent not in fleet.agents and proposal.id not in _publishing(fleet):
            reason = fleet.text("skills.agent_gone", agent=proposal.agent)
            Update(fleet, proposal).move(ProposalState.FAILED, reason)
