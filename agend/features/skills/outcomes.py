"""One proposal being carried out, and the ways in which that can stop short."""

from dataclasses import dataclass, replace
from uuid import uuid4

from agend.features.memory.shared import ENGLISH, knowledge_of
from agend.features.skills.shared import explain, library_of
from agend.fleet.agent import Agent
from agend.messaging.buttons import Action
from agend.fleet.channel import GENERAL, Message, Priority
from agend.fleet.fleet import Fleet
from memory.proposals import Proposal, ProposalState
from memory.skills.bundle import Bundle, version_of
from memory.skills.catalogue import SkillLocation
from memory.skills.drafts import Draft
from memory.skills.errors import SkillError, StaleSkill


@dataclass(frozen=True, slots=True)
class Update:
    fleet: Fleet
    proposal: Proposal

    @property
    def agent(self) -> Agent:
        if self.proposal.agent not in self.fleet.agents:
            raise SkillError("agent_gone", agent=self.proposal.agent)
        return self.fleet.agents[self.proposal.agent]

    @property
    def place(self) -> str:
        return self.agent.place if self.proposal.agent in self.fleet.agents else GENERAL

    @property
    def draft(self) -> Draft:
        return Draft(self.fleet.home.drafts(self.proposal.agent), self.proposal)

    @property
    def last_problem(self) -> str:
        """Why the last draft was refused, for the agent's next try."""
        return str(self.fleet.store.get(self._problem_key, ""))

    def target(self) -> tuple[SkillLocation, Bundle]:
        """The skill as it is now. Raises `StaleSkill` unless the proposal was made against that."""
        proposal, directory = self.proposal, self.agent.configured.working_directory
        location = library_of(self.fleet).catalogue.locate(
            directory, proposal.scope_key, proposal.name
        )
        present = location.read()
        if (version := version_of(present)) != proposal.base_version:
            raise StaleSkill(version)
        return location, present

    def move(self, state: ProposalState, note: str = "") -> None:
        knowledge_of(self.fleet).proposals.move(self.proposal.id, state, self.fleet.redact(note))

    def stop(self, error: SkillError, answer: str = "") -> None:
        """Leave the skill as it is, say why, and let the person try again."""
        fleet, reason = self.fleet, explain(error, self.fleet.text)
        if isinstance(error, StaleSkill):
            # The person is being told, so a second approval means the skill as it is now.
            knowledge_of(fleet).proposals.revise(replace(self.proposal, base_version=error.present))
            self.move(ProposalState.STALE)
            self.clear_up()
        else:
            self.move(ProposalState.FAILED, reason)
            fleet.store.set(self._problem_key, fleet.redact(explain(error, ENGLISH)))
        words = f"⚠️ {fleet.text('skills.not_updated', name=self.proposal.name)}\n{reason}"
        key = self._notice_prefix + uuid4().hex
        message = Message(self.place, words, Priority.ANSWER, details=answer, buzz=True, key=key)
        retry = "skills.use_present" if isinstance(error, StaleSkill) else "skills.try_again"
        fleet.chat.post(message, [self.choices(retry)])

    def choices(self, approve_label: str) -> list[Action]:
        text, proposal_id = self.fleet.text, self.proposal.id
        return [
            Action(text(label), "skills.decide", {"id": proposal_id, "approve": approve})
            for label, approve in ((approve_label, True), ("memory.reject", False))
        ]

    def retire_notices(self, footer: str) -> None:
        for key in self.fleet.chat.buttons.messages(self._notice_prefix):
            self.fleet.chat.settle(key, footer)

    def clear_up(self) -> None:
        self.fleet.store.set(self._problem_key, None)
        self.fleet.db.after_commit(self.draft.discard)

    @property
    def _problem_key(self) -> str:
        return f"skill_problem:{self.proposal.id}"

    @property
    def _notice_prefix(self) -> str:
        return f"skill-notice/{self.proposal.id}/"
