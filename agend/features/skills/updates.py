"""The turn in which an agent edits the draft of an approved skill.

A turn that is cut short leaves its proposal FAILED and its draft in place. Continue and Retry
submit the same work again, and the proposal goes back to APPROVED when that begins.
"""

from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from agend.features.skills.changes import ChangeMemo, SkillChanges
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.commands import Commands, Press
from agend.fleet.events import AgentsChanged, TurnFinished, TurnInterrupted, WorkDiscarded
from agend.fleet.outcome import Addition, Outcomes
from agend.fleet.work import Origin, Work
from agend.fleet.worker import Worker
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.knowledge.access import require_control
from agend.services.knowledge.skill_proposals import PROPOSAL_ID, DecideSkill, SkillProposals
from memory.errors import Declined
from memory.journal import shorten
from memory.knowledge import Knowledge
from memory.proposals import Proposal, ProposalKind, ProposalState
from memory.skills.errors import SkillError
from memory.skills.validation import validate

ANSWER_CHARS = 1_000


@dataclass(eq=False, repr=False)
class SkillUpdates:
    chat: Chat
    text: Translator
    redact: Redactor
    agents: Agents
    knowledge: Knowledge
    skill_proposals: SkillProposals
    changes: SkillChanges

    def install(self, commands: Commands, bus: Bus, worker: Worker, outcomes: Outcomes) -> None:
        commands.on_press(DecideSkill, self._press_decide)
        worker.drop_if(Origin.SKILL_UPDATE, self._is_stale)
        outcomes.add("skills", self._addition)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(TurnInterrupted, lambda e: self._cut_short(e.turn.work, "interrupted"))
        bus.subscribe(WorkDiscarded, lambda e: self._cut_short(e.work, "discarded"))
        bus.subscribe(AgentsChanged, self._fail_orphans)

    def _press_decide(self, press: Press, action: DecideSkill) -> str:
        if action.approve:
            require_control(press, self.knowledge.proposals.get(action.id).scope_key)
        proposal = self.knowledge.decide(action.id, action.approve)
        verdict = self.text(f"skills.{proposal.state}")
        if more := self._select(ProposalState.PENDING, proposal.agent):
            return f"{verdict} {self.text('skills.more_waiting', count=len(more))}"
        return verdict

    def _is_stale(self, agent: Agent, work: Work) -> bool:
        if (proposal := self._proposal_of(work)) is None:
            notice = self.text("skills.no_longer_wanted")
            self.chat.post(Message(agent.address, notice, Priority.REPLY))
            return True
        self.skill_proposals.resume(proposal)
        try:
            self.skill_proposals.target(proposal)  # the skill may have changed while this waited
        except SkillError as error:
            self.skill_proposals.refuse(proposal, error)
            return True
        return False

    def _addition(self, finished: TurnFinished) -> Addition | None:
        if finished.retried or (proposal := self._proposal_of(finished.turn.work)) is None:
            return None
        if finished.cancelled or not finished.completed:
            return Addition(preface=self.text("skills.not_updated", name=proposal.name))
        # The report carries the answer, unless the person spoke in this turn and awaits it whole.
        return Addition(reported=not finished.steered)

    def _finished(self, finished: TurnFinished) -> None:
        work, ended = finished.turn.work, finished.ended
        if finished.retried:
            return
        if finished.cancelled or not finished.completed:
            self._cut_short(work, "turn_failed" if ended.failure else "turn_cancelled")
        elif proposal := self._proposal_of(work):
            self.skill_proposals.resume(proposal)
            brief = "" if finished.steered else shorten(ended.answer.strip(), ANSWER_CHARS)
            self._publish(proposal, ended.answer, brief)

    def _publish(self, proposal: Proposal, answer: str, brief: str) -> None:
        try:
            location, present = self.skill_proposals.target(proposal)
            draft = self.skill_proposals.draft(proposal).collect(answer)
            validate(proposal.name, draft, present, self.redact)
        except SkillError as error:
            self.skill_proposals.refuse(proposal, error, brief)
            return
        thread = self.skill_proposals.address(proposal).thread
        memo = ChangeMemo(thread=thread, proposal=proposal.id, answer=brief)
        self.changes.make(location, present, draft, memo, proposal.summary, proposal.agent)

    def _cut_short(self, work: Work, reason: str) -> None:
        if (proposal := self._proposal_of(work)) and proposal.state is ProposalState.APPROVED:
            self.skill_proposals.fail(proposal, self.text(f"skills.{reason}"))

    def _fail_orphans(self, _: AgentsChanged) -> None:
        """An update whose agent has left the fleet would otherwise stay approved, and unseen."""
        for proposal in self._select(ProposalState.APPROVED):
            if proposal.agent not in self.agents and not self.changes.is_publishing(proposal.id):
                reason = self.text("skills.agent_gone", agent=proposal.agent)
                self.skill_proposals.fail(proposal, reason)

    def _proposal_of(self, work: Work) -> Proposal | None:
        """None once it has been settled some other way, or its draft is on the way to the disk."""
        proposal_id = work.tag(PROPOSAL_ID)
        if work.origin is not Origin.SKILL_UPDATE or self.changes.is_publishing(proposal_id):
            return None
        try:
            proposal = self.knowledge.proposals.get(proposal_id)
        except Declined:
            return None  # closed so long ago that it has been pruned
        is_open = proposal.state in (ProposalState.APPROVED, ProposalState.FAILED)
        return proposal if is_open else None

    def _select(self, state: ProposalState, agent: str | None = None) -> list[Proposal]:
        return self.knowledge.proposals.select([state], kind=ProposalKind.SKILL, agent=agent)
