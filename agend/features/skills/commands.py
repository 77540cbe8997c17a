"""`/skills`: the list, a skill's history, and going back to an earlier version."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agend.errors import UserError
from agend.features.memory import views
from agend.features.memory.commands import first_word, page_number
from agend.features.memory.listing import Item, Listing
from agend.features.memory.shared import scopes_at
from agend.features.skills import changes
from agend.features.skills.shared import explain, library_of, skills_of
from agend.messaging.buttons import Action
from agend.fleet.channel import GENERAL
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Command, Context, Press
from agend.wording import clip
from memory.skills.bundle import version_of
from memory.skills.catalogue import Skill, SkillLocation
from memory.skills.errors import SkillError, StaleSkill
from memory.skills.history import RevisionCause, SkillRevision

SUMMARY_CHARS = 100
WHOLE_DIFF_CHARS = 30_000
ROLLBACK_BUTTONS = 3

_SUBJECT = re.compile(r"(?:(?P<scope>user|project)/)?(?P<name>.+?)(?: v?(?P<number>\d{1,9}))?")


def install(fleet: Fleet) -> None:
    fleet.tables.commands["skills"] = Command(_skills, "skills.command")
    fleet.tables.actions["skills.undo"] = _press_undo
    fleet.tables.actions["skills.restore"] = _press_restore
    fleet.tables.actions["skills.diff"] = _press_diff
    LIST.install(fleet)


def _skills(call: Call) -> None:
    word, rest = first_word(call.args)
    if not word or word.isdecimal():
        LIST.show(call, page_number(word))
        return
    subcommand = SUBCOMMANDS.get(word.lower())
    subject = _SUBJECT.fullmatch(" ".join(rest.split()))
    if subcommand is None or subject is None:
        raise UserError(call.fleet.text("skills.usage"))
    with _explained(call):
        location = _find(call, subject["name"], subject["scope"])
        subcommand(call, location, int(subject["number"]) if subject["number"] else None)


def _visible(context: Context) -> list[Skill]:
    """In General, every agent's."""
    agents = context.fleet.agents.values() if context.place == GENERAL else [context.agent]
    return list({skill.location: skill for agent in agents for skill in skills_of(agent)}.values())


def _items(context: Context) -> list[Item]:
    fleet, history = context.fleet, library_of(context.fleet).history
    # Worktrees have a copy each of their project's skills.
    skills = {(str(s.location.scope_key), s.name): s for s in _visible(context)}
    heading = views.headings((skill.location.scope_key for skill in skills.values()), fleet.text)
    return [
        Item(
            skill.name,
            heading[skill.location.scope_key],
            fleet.text(
                "skills.item",
                count=history.uses(skill.location),
                description=clip(fleet.redact(skill.description), SUMMARY_CHARS),
            ).rstrip(),
        )
        for _, skill in sorted(skills.items())
    ]


def _find(context: Context, name: str, scope: str | None) -> SkillLocation:
    """A skill that is here, or else one that was."""
    scopes = scopes_at(context)
    present = [skill.location for skill in _visible(context) if skill.name == name]
    past = library_of(context.fleet).history.locations(name)
    past = [location for location in past if scopes is None or location.scope_key in scopes.keys]
    for locations in (present, past):
        found = [location for location in locations if scope in (None, location.scope_key.scope)]
        if len(found) > 1 and scopes is None:
            raise SkillError("ambiguous", name=name)
        if found:
            return found[0]
    raise SkillError("unknown", name=clip(context.fleet.redact(name), SUMMARY_CHARS))


def _revisions(context: Context, location: SkillLocation) -> list[SkillRevision]:
    if revisions := library_of(context.fleet).history.of(location):
        return revisions
    raise SkillError("no_history", name=location.name, folder=views.from_home(location.folder))


def _numbered(context: Context, location: SkillLocation, number: int) -> SkillRevision:
    for revision in _revisions(context, location):
        if revision.number == number:
            return revision
    raise SkillError("unknown_version", name=location.name, number=number)


def _history(context: Context, location: SkillLocation, _: int | None) -> None:
    text, revisions = context.fleet.text, _revisions(context, location)
    present = version_of(location.read())
    lines = [
        f"🧩 {location.name} · {views.scope_name(location.scope_key, text)}",
        views.from_home(location.folder),
        "",
    ]
    if revisions[0].version != present:
        lines.append(text("skills.edited_since"))
    for revision in revisions:
        cause = revision.cause if revision.version else "removed" if revision.number else "absent"
        what = text(f"skills.was_{cause}", agent=revision.agent, note=revision.note)
        lines.append(
            f"v{revision.number} · {views.when(revision.at)} · {clip(what, SUMMARY_CHARS)}"
        )
    buttons = [
        Action(
            text("skills.back_to", number=revision.number),
            "skills.restore",
            {"id": revision.id, "present": present},
        )
        for revision in revisions
        if revision.version not in (present, "")
    ]
    context.reply("\n".join(lines), [buttons[:ROLLBACK_BUTTONS]])


def _diff(context: Context, location: SkillLocation, number: int | None) -> None:
    if number is None:
        number = _revisions(context, location)[0].number
    code, _ = changes.diff_of(context.fleet, _numbered(context, location, number), WHOLE_DIFF_CHARS)
    context.reply(f"🧩 {location.name} v{number}", code=code)


def _rollback(context: Context, location: SkillLocation, number: int | None) -> None:
    present = version_of(location.read())
    if number is None:
        others = (r for r in _revisions(context, location) if r.version != present)
        number = next(others, _revisions(context, location)[0]).number
    _restore(context, _numbered(context, location, number), present)


def _restore(context: Context, revision: SkillRevision, expected: str) -> None:
    """`expected` is the version that the person was looking at."""
    fleet, library, location = context.fleet, library_of(context.fleet), revision.location
    present = location.read()
    if version_of(present) != expected:
        raise StaleSkill(version_of(present))
    wanted = library.history.files(revision, present)
    if wanted == present:
        raise SkillError("already_there", name=location.name, number=revision.number)
    memo = {"place": context.place}
    if version_of(wanted) != revision.version:
        memo["warning"] = fleet.text("skills.restored_masked")
    note = str(revision.number)
    change = library.publisher.plan(
        location, present, wanted, RevisionCause.RESTORED, note=note, memo=memo
    )
    changes.carry_out(fleet, change)


def _press_undo(press: Press) -> str:
    with _explained(press):
        revision = _pressed(press)
        if (before := changes.previous(press.fleet, revision)) is None:
            raise SkillError("forgotten_version")
        _restore(press, before, revision.version)
    return press.fleet.text("skills.rolling_back")


def _press_restore(press: Press) -> str:
    with _explained(press):
        _restore(press, _pressed(press), press.data["present"])
    return press.fleet.text("skills.rolling_back")


def _press_diff(press: Press) -> str:
    with _explained(press):
        revision = _pressed(press)
        _diff(press, revision.location, revision.number)
    return ""


def _pressed(press: Press) -> SkillRevision:
    return library_of(press.fleet).history.get(press.data["id"])


@contextmanager
def _explained(context: Context) -> Iterator[None]:
    try:
        yield
    except SkillError as error:
        raise UserError(explain(error, context.fleet.text)) from None


LIST = Listing("skills.list", _items)
SUBCOMMANDS: dict[str, Callable[[Context, SkillLocation, int | None], None]] = {
    "history": _history,
    "diff": _diff,
    "rollback": _rollback,
}
