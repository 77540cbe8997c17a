"""A skill proposal: its offer in chat, the turn that approval queues, and how that can fail."""

from dataclasses import dataclass, replace
from uuid import uuid4

from adapters.redaction.redactor import Redactor
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.work import Origin, Work
from agend.home import Home
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.refusals import ENGLISH, explain
from agend.services.knowledge import views
from agend.services.knowledge.actions import DecideProposal, details_button
from agend.services.knowledge.skill_library import SkillLibrary
from agend.stored import Key, Store
from memory.db import Database
from memory.knowledge import ProposalHooks
from memory.proposals import Proposal, Proposals, ProposalState
from memory.skills.bundle import Bundle, version_of
from memory.skills.catalogue import SkillLocation
from memory.skills.drafts import Draft
from memory.skills.errors import SkillError, StaleSkill

PROPOSAL_ID = Key[str]("proposal", "")  # on the work of an update


class DecideSkill(DecideProposal, kind="skills.decide"): ...


@dataclass(eq=False, repr=False)
class SkillProposals:
    home: Home
    db: Database
    chat: Chat
    text: Translator
    redact: Redactor
    agents: Agents
    proposals: Proposals
    library: SkillLibrary

    def hooks(self) -> ProposalHooks:
        return ProposalHooks(self._offer, self._start, self._reject, self._details)

    def address(self, proposal: Proposal) -> Address:
        agent = self.agents.get(proposal.agent)
        return agent.address if agent else self.agents.general_of(proposal.agent)

    def draft(self, proposal: Proposal) -> Draft:
        return Draft(self.home.drafts(proposal.agent), proposal)

    def present(self, proposal: Proposal) -> tuple[SkillLocation, Bundle]:
        directory = self._agent(proposal).configured.working_directory
        location = self.library.catalogue.locate(directory, proposal.scope_key, proposal.name)
        return location, location.read()

    def target(self, proposal: Proposal) -> tuple[SkillLocation, Bundle]:
        """The skill as it is now. Raises `StaleSkill` unless the proposal was made against that."""
        location, present = self.present(proposal)
        if (version := version_of(present)) != proposal.base_version:
            raise StaleSkill(version)
        return location, present

    def resume(self, proposal: Proposal) -> None:
        """Its work is running again, by Continue or Retry."""
        if proposal.state is ProposalState.FAILED:
            self.proposals.move(proposal.id, ProposalState.APPROVED)
            self._settle(proposal, self.text("skills.approved"))

    def finish(self, proposal: Proposal) -> None:
        self.proposals.move(proposal.id, ProposalState.DONE)
        self._clear_up(proposal)

    def fail(self, proposal: Proposal, reason: str) -> None:
        self.proposals.move(proposal.id, ProposalState.FAILED, self.redact(reason))

    def refuse(self, proposal: Proposal, error: SkillError, answer: str = "") -> None:
        """Leave the skill as it is, say why, and let the person try again."""
        reason = explain(error, self.text)
        if isinstance(error, StaleSkill):
            # The person is being told, so a second approval means the skill as it is now.
            self.proposals.revise(replace(proposal, base_version=error.present))
            self.proposals.move(proposal.id, ProposalState.STALE)
            self._clear_up(proposal)
        else:
            self.fail(proposal, reason)
            Store(self.db).set(_last_problem(proposal), self.redact(explain(error, ENGLISH)))
        words = f"⚠️ {self.text('skills.not_updated', name=proposal.name)}\n{reason}"
        address, key = self.address(proposal), notice_key(proposal)
        message = Message(address, words, Priority.ANSWER, details=answer, buzz=True, key=key)
        retry = "skills.use_present" if isinstance(error, StaleSkill) else "skills.try_again"
        self.chat.post(message, [DecideSkill.buttons(self.text, proposal.id, retry)])

    def _offer(self, proposal: Proposal) -> None:
        """An agent has one offer open at a time. The rest wait in /reflection pending."""
        if (agent := self.agents.get(proposal.agent)) is None:
            return
        if not agent.configured.reflection.skill_write_approval:
            self._start(self.proposals.move(proposal.id, ProposalState.APPROVED))
        elif not self.chat.buttons.messages(prefix := _offer_prefix(proposal)):
            words = f"💡 {self._title(proposal)}\n{proposal.summary}"
            row = DecideSkill.buttons(self.text, proposal.id)
            row.append(details_button(self.text, proposal.id))
            self.chat.post(Message(agent.address, words, key=prefix + proposal.id), [row])

    def _start(self, proposal: Proposal) -> None:
        """Copy the skill into a draft, and make editing it the agent's next turn."""
        self._settle(proposal, self.text("skills.approved"))
        try:
            draft, (_, present) = self.draft(proposal), self.target(proposal)
            draft.start_from(present)
            request = draft.request(Store(self.db).get(_last_problem(proposal)))
            work = Work(Origin.SKILL_UPDATE, request).tagged(PROPOSAL_ID, proposal.id)
            self._agent(proposal).submit(work, first=True)
        except SkillError as error:
            self.refuse(proposal, error)
        except UserError as error:
            self.refuse(proposal, SkillError("not_queued", error=error))

    def _reject(self, proposal: Proposal) -> None:
        self._settle(proposal, self.text("skills.rejected"))
        self._clear_up(proposal)

    def _details(self, proposal: Proposal) -> str:
        return f"{self._title(proposal)}\n\n{proposal.change}"

    def _title(self, proposal: Proposal) -> str:
        key = "skills.offer_repair" if proposal.base_version else "skills.offer_new"
        scope = views.scope_name(proposal.scope_key, self.text)
        return self.text(key, name=proposal.name, scope_key=scope)

    def _agent(self, proposal: Proposal) -> Agent:
        if proposal.agent not in self.agents:
            raise SkillError("agent_gone", agent=proposal.agent)
        return self.agents[proposal.agent]

    def _settle(self, proposal: Proposal, footer: str) -> None:
        self.chat.settle_all(_notice_prefix(proposal), footer)
        self.chat.settle(_offer_prefix(proposal) + proposal.id, footer)

    def _clear_up(self, proposal: Proposal) -> None:
        Store(self.db).delete(_last_problem(proposal))
        self.db.after_commit(self.draft(proposal).discard)


def notice_key(proposal: Proposal) -> str:
    """For a new message, whose buttons are retired when a skill is decided on anywhere."""
    return _notice_prefix(proposal) + uuid4().hex


def _last_problem(proposal: Proposal) -> Key[str]:
    """Why the last draft was refused, for the agent's next try."""
    return Key[str](f"skill_problem:{proposal.id}", "")


def _offer_prefix(proposal: Proposal) -> str:
    """That of all its agent's offers. No agent's name holds a slash."""
    return f"skill-offer/{proposal.agent}/"


def _notice_prefix(proposal: Proposal) -> str:
    return f"skill-notice/{proposal.id}/"
