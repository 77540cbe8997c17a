"""Puts a planned version on disk, and reports it in one message with its diff."""

from contextlib import suppress
from functools import partial

from agend.features.memory import views
from agend.features.memory.shared import knowledge_of
from agend.features.skills.outcomes import Update
from agend.features.skills.shared import explain, library_of
from agend.fleet.bus import FleetStarted
from agend.messaging.buttons import Action, Spends
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.store import persist
from memory.proposals import ProposalState
from memory.skills.bundle import Bundle
from memory.skills.diff import diff
from memory.skills.errors import SkillError
from memory.skills.history import RevisionCause, SkillRevision
from memory.skills.publisher import SkillChange

REPORT_DIFF_CHARS = 2_000  # with the agent's answer, it still fits one message


def install(fleet: Fleet) -> None:
    def resume(_: FleetStarted) -> None:
        for change in library_of(fleet).publisher.pending():
            carry_out(fleet, change)

    fleet.bus.subscribe(FleetStarted, resume)


def carry_out(fleet: Fleet, change: SkillChange) -> None:
    """Once the transaction that planned it has committed."""
    fleet.spawn(partial(_carry_out, fleet, change))


def diff_of(fleet: Fleet, revision: SkillRevision, limit: int) -> tuple[str, bool]:
    """What it changed, and whether that is all of it."""
    history, before = library_of(fleet).history, previous(fleet, revision)
    old = history.files(before, {}) if before else {}
    whole = fleet.redact(diff(old, history.files(revision, {})))
    return (whole, True) if len(whole) <= limit else (f"{whole[:limit]}\n…", False)


def previous(fleet: Fleet, revision: SkillRevision) -> SkillRevision | None:
    revisions = library_of(fleet).history.of(revision.location)
    return next((other for other in revisions if other.number < revision.number), None)


async def _carry_out(fleet: Fleet, change: SkillChange) -> None:
    try:
        library_of(fleet).publisher.apply(change, _draft(fleet, change))
    except SkillError as error:
        await persist(fleet.db, partial(_failed, fleet, change, error))
    else:
        await persist(fleet.db, partial(_applied, fleet, change))


def _failed(fleet: Fleet, change: SkillChange, error: SkillError) -> None:
    library_of(fleet).publisher.abandon(change)
    if update := _update(fleet, change):
        update.stop(error, change.memo["answer"])
        return
    kept = fleet.text("skills.not_updated", name=change.revision.location.name)
    words = f"⚠️ {kept}\n{explain(error, fleet.text)}"
    fleet.chat.post(Message(change.memo["place"], words, Priority.REPLY))


def _applied(fleet: Fleet, change: SkillChange) -> None:
    library_of(fleet).publisher.settle(change)
    revision, text = change.revision, fleet.text
    if update := _update(fleet, change):
        update.move(ProposalState.DONE)
        update.clear_up()
    code, complete = diff_of(fleet, revision, REPORT_DIFF_CHARS) if revision.version else ("", True)
    message = Message(
        change.memo["place"],
        _headline(fleet, revision),
        Priority.NOTICE if update else Priority.REPLY,
        code=code,
        details=change.memo.get("answer", ""),
        footer=change.memo.get("warning", ""),
    )
    data = {"id": revision.id}
    label = text("skills.roll_back" if update else "memory.undo")
    buttons = [Action(label, "skills.undo", data, Spends.BUTTON)]
    if not complete:
        buttons.append(Action(text("skills.whole_diff"), "skills.diff", data, Spends.NOTHING))
    fleet.chat.post(message, [buttons])


def _headline(fleet: Fleet, revision: SkillRevision) -> str:
    location = revision.location
    key = "published" if revision.cause is RevisionCause.PUBLISHED else "restored"
    headline = fleet.text(
        f"skills.{key if revision.version else 'removed'}",
        name=location.name,
        number=revision.number,
        source=revision.note,
    )
    headline += f" · {views.scope_name(location.scope_key, fleet.text)}"
    if location.folder.is_relative_to(library_of(fleet).catalogue.store):
        return headline
    # The person's own files have changed, so say which.
    folder, project = location.folder, location.scope_key.owner
    if project and folder.is_relative_to(project):
        folder = folder.relative_to(project)
    return f"{headline}\n{views.from_home(folder)}"


def _draft(fleet: Fleet, change: SkillChange) -> Bundle | None:
    with suppress(SkillError):  # most changes can do without it
        if update := _update(fleet, change):
            return update.draft.collect("")
    return None


def _update(fleet: Fleet, change: SkillChange) -> Update | None:
    proposal_id = change.memo.get("proposal")
    return Update(fleet, knowledge_of(fleet).proposals.get(proposal_id)) if proposal_id else None
