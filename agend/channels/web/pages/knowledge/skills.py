"""Skills that agents are writing, and the latest changes, each as a diff with its way back."""

from dataclasses import dataclass, field

from agend.channels.web.pages.knowledge.choices import Choices, one_page
from agend.channels.web.pages.knowledge.previews import Previews
from agend.channels.web.pages.knowledge.recent import Recent
from agend.channels.web.pages.knowledge.waiting import WaitingList
from agend.channels.web.pages.page import Part
from agend.locales import Translator
from agend.messaging.buttons import Button
from agend.services.knowledge.actions import UndoRevision
from agend.services.knowledge.views import from_home, scope_name
from memory.proposals import Proposal, ProposalKind, Proposals, ProposalState
from memory.skills.diff import patch
from memory.skills.history import RevisionCause, SkillHistory, SkillRevision

PAGE_SIZE = 10
MOST_CHANGES = 200
REUSE_SECONDS = 600  # a revision never changes


@dataclass(frozen=True, slots=True)
class SkillChange:
    revision: SkillRevision
    scope: str
    place: str
    what: str
    patch: str
    undo: Button | None  # only the latest change to a skill can be taken back


@dataclass(eq=False, repr=False)
class SkillList:
    text: Translator
    proposals: Proposals
    history: SkillHistory
    previews: Previews
    waiting: WaitingList
    _patches: Recent[str] = field(init=False)

    def __post_init__(self) -> None:
        self._patches = Recent(self.text, REUSE_SECONDS)

    def being_written(self) -> list[Proposal]:
        return self.proposals.select([ProposalState.APPROVED], kind=ProposalKind.SKILL)

    def parts(self, choices: Choices) -> list[Part]:
        revisions = self.history.latest_changes(MOST_CHANGES)
        latest = {one.location: one for one in reversed(revisions)}
        found: list[Proposal | SkillRevision] = [
            *(p for p in self.being_written() if _is_wanted(choices, p.agent, p.name, p.summary)),
            *(r for r in revisions if _is_wanted(choices, r.agent, r.location.name, r.note)),
        ]
        shown, below = one_page(found, PAGE_SIZE, choices)
        parts = [
            self._draft(one)
            if isinstance(one, Proposal)
            else self._change(one, is_latest=latest[one.location] is one)
            for one in shown
        ]
        return parts + below

    def _draft(self, proposal: Proposal) -> Part:
        card = self.waiting.proposal(proposal, scope_name(proposal.scope_key, self.text))
        return Part(f"draft-{proposal.id}", "draft", card)

    def _change(self, revision: SkillRevision, *, is_latest: bool) -> Part:
        text, location = self.text, revision.location
        is_published = revision.cause is RevisionCause.PUBLISHED
        label = text("skills.roll_back" if is_published else "memory.undo")
        cause = revision.cause if revision.version else "removed"
        change = SkillChange(
            revision,
            scope_name(location.scope_key, text),
            from_home(location.folder),
            text(f"skills.was_{cause}", agent=revision.agent, note=revision.note),
            self._patches.get(revision, lambda: self._patch(revision)),
            Button(label, UndoRevision(id=revision.id)) if is_latest else None,
        )
        return Part(f"change-{revision.id}", "skill_change", change)

    def _patch(self, revision: SkillRevision) -> str:
        return self.previews.shown(patch(*self.history.before_and_after(revision)))


def _is_wanted(choices: Choices, agent: str, name: str, note: str) -> bool:
    return choices.agent in ("", agent) and choices.matches(agent, name, note)
