"""Puts a planned version on disk, and reports it in one message with its diff."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from pydantic import AliasChoices, Field

from adapters.redaction.redactor import Redactor
from agend.background import Background
from agend.fleet.bus import Bus
from agend.fleet.events import FleetStarted
from agend.locales import Translator
from agend.messaging.address import Address, Thread
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.refusals import explain
from agend.services.knowledge import views
from agend.services.knowledge.actions import UndoRevision
from agend.services.knowledge.skill_library import SkillLibrary
from agend.services.knowledge.skill_proposals import SkillProposals
from agend.stored import Codec, Model
from memory.db import Database
from memory.proposals import Proposal
from memory.skills.bundle import Bundle
from memory.skills.catalogue import SkillLocation
from memory.skills.diff import diff
from memory.skills.errors import SkillError
from memory.skills.history import RevisionCause, SkillRevision
from memory.skills.publisher import SkillChange

REPORT_DIFF_CHARS = 2_000  # with the agent's answer, it still fits one message


class ChangeMemo(Model):
    """What the report of a change will need."""

    thread: Thread = Field(validation_alias=AliasChoices("thread", "place"))
    proposal: str = ""  # empty for a rollback
    answer: str = ""
    warning: str = ""


MEMO = Codec[ChangeMemo]()


class ShowRevisionDiff(Action, kind="skills.diff"):
    id: int


@dataclass(eq=False, repr=False)
class SkillChanges:
    db: Database
    chat: Chat
    text: Translator
    redact: Redactor
    background: Background
    library: SkillLibrary
    skill_proposals: SkillProposals

    def install(self, bus: Bus) -> None:
        bus.subscribe(FleetStarted, self._resume)

    def make(
        self,
        location: SkillLocation,
        present: Bundle,
        wanted: Bundle,
        memo: ChangeMemo,
        note: str,
        agent: str = "",
    ) -> None:
        """Plans it in the caller's transaction, and carries it out once that has committed."""
        cause = RevisionCause.PUBLISHED if memo.proposal else RevisionCause.RESTORED
        change = self.library.publisher.plan(
            location, present, wanted, cause, agent=agent, note=note, memo=MEMO.dumps(memo)
        )
        self.background.spawn(partial(self._apply, change))

    def is_publishing(self, proposal_id: str) -> bool:
        pending = self.library.publisher.pending()
        return any(MEMO.loads(change.memo).proposal == proposal_id for change in pending)

    def diff(self, revision: SkillRevision, limit: int) -> tuple[str, bool]:
        """What it changed, and whether that is all of it."""
        whole = self.redact(diff(*self.library.history.before_and_after(revision)))
        return (whole, True) if len(whole) <= limit else (f"{whole[:limit]}\n…", False)

    def _resume(self, _: FleetStarted) -> None:
        for change in self.library.publisher.pending():
            self.background.spawn(partial(self._apply, change))

    async def _apply(self, change: SkillChange) -> None:
        memo, draft = MEMO.loads(change.memo), None
        proposal = self.skill_proposals.proposals.get(memo.proposal) if memo.proposal else None
        with suppress(SkillError):  # most changes can do without the draft
            draft = self.skill_proposals.draft(proposal).collect("") if proposal else None
        try:
            self.library.publisher.apply(change, draft)
        except SkillError as error:
            await self.db.persist(partial(self._failed, change, memo, proposal, error))
        else:
            await self.db.persist(partial(self._applied, change, memo, proposal))

    def _failed(
        self, change: SkillChange, memo: ChangeMemo, proposal: Proposal | None, error: SkillError
    ) -> None:
        self.library.publisher.abandon(change)
        if proposal:
            self.skill_proposals.refuse(proposal, error, memo.answer)
            return
        kept = self.text("skills.not_updated", name=change.revision.location.name)
        words = f"⚠️ {kept}\n{explain(error, self.text)}"
        self.chat.post(Message(Address(memo.thread), words, Priority.REPLY))

    def _applied(self, change: SkillChange, memo: ChangeMemo, proposal: Proposal | None) -> None:
        self.library.publisher.settle(change)
        if proposal:
            self.skill_proposals.finish(proposal)
        revision, text = change.revision, self.text
        code, complete = self.diff(revision, REPORT_DIFF_CHARS) if revision.version else ("", True)
        message = Message(
            Address(memo.thread),
            self._headline(revision),
            Priority.NOTICE if proposal else Priority.REPLY,
            code=code,
            details=memo.answer,
            footer=memo.warning,
        )
        label = text("skills.roll_back" if proposal else "memory.undo")
        undo = Button(label, UndoRevision(id=revision.id), Spends.BUTTON)
        more = Button(text("skills.whole_diff"), ShowRevisionDiff(id=revision.id), Spends.NOTHING)
        self.chat.post(message, [[undo] if complete else [undo, more]])

    def _headline(self, revision: SkillRevision) -> str:
        location = revision.location
        key = "published" if revision.cause is RevisionCause.PUBLISHED else "restored"
        headline = self.text(
            f"skills.{key if revision.version else 'removed'}",
            name=location.name,
            number=revision.number,
            source=revision.note,
        )
        headline += f" · {views.scope_name(location.scope_key, self.text)}"
        if location.folder.is_relative_to(self.library.catalogue.store):
            return headline
        # The person's own files have changed, so say which.
        folder, project = location.folder, location.scope_key.owner
        if project and folder.is_relative_to(project):
            folder = folder.relative_to(project)
        return f"{headline}\n{views.from_home(folder)}"
