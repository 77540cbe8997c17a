"""`/skills`: the list, a skill's text and history, and going back to an earlier version."""

import re
from dataclasses import dataclass
from functools import partial

from adapters.redaction.redactor import Redactor
from agend.errors import UserError
from agend.features.skills.changes import ChangeMemo, ShowRevisionDiff, SkillChanges
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.messaging.buttons import Action, Button
from agend.messaging.parsing import first_word
from agend.services.knowledge import views
from agend.services.knowledge.access import require_control, scopes_seen
from agend.services.knowledge.actions import UndoRevision
from agend.services.knowledge.lists import ListEntry, PagedList, ShowPage
from agend.services.knowledge.skill_library import SkillLibrary
from agend.wording import clip
from memory.files import decode
from memory.skills.bundle import MAIN, FileKind, version_of
from memory.skills.catalogue import Skill, SkillLocation, read_main
from memory.skills.errors import SkillError, StaleSkill, touching
from memory.skills.history import SkillRevision

SUMMARY_CHARS = 100
FILE_NAMES_CHARS = 300
WHOLE_DIFF_CHARS = 30_000
ROLLBACK_BUTTONS = 3

_SUBJECT = re.compile(r"(?:(?P<scope>user|project)/)?(?P<name>.+?)(?: v?(?P<number>\d{1,9}))?")


class ShowSkills(ShowPage, kind="skills.list"): ...


class RestoreRevision(Action, kind="skills.restore"):
    id: int
    present: str  # the version that the person was looking at


@dataclass(eq=False, repr=False)
class SkillCommands:
    redact: Redactor
    library: SkillLibrary
    changes: SkillChanges

    def install(self, commands: Commands) -> None:
        listing = PagedList(ShowSkills, self._entries)
        commands.add(
            "skills", partial(self._run, listing), "skills.command", Group.LEARNING, "[show NAME]"
        )
        commands.on_press(ShowSkills, listing.press)
        commands.on_press(UndoRevision, self._press_undo)
        commands.on_press(RestoreRevision, self._press_restore)
        commands.on_press(ShowRevisionDiff, self._press_diff)

    def _run(self, listing: PagedList, call: Call) -> None:
        word, rest = first_word(call.args)
        if not word or word.isdecimal():
            listing.show(call, word)
            return
        word, subject = word.lower(), _SUBJECT.fullmatch(" ".join(rest.split()))
        if word not in ("show", "history", "diff", "rollback") or subject is None:
            raise UserError(call.text("skills.usage"))
        location = self._find(call, subject["name"], subject["scope"])
        if word == "show":
            self._show(call, location, subject["number"])
            return
        if not (revisions := self.library.history.of(location)):
            folder = views.from_home(location.folder)
            raise SkillError("no_history", name=location.name, folder=folder)
        if word == "history":
            self._history(call, location, revisions)
        elif word == "diff":
            self._diff(call, _numbered(location, revisions, subject["number"]) or revisions[0])
        else:
            present = version_of(location.read())
            latest_other = next((r for r in revisions if r.version != present), revisions[0])
            wanted = _numbered(location, revisions, subject["number"])
            self._restore(call, wanted or latest_other, present)

    def _visible(self, context: Context) -> list[Skill]:
        """In General, every agent's."""
        agents = context.agents.values() if context.in_general else [context.agent]
        skills = (skill for agent in agents for skill in self.library.skills_of(agent))
        return list({skill.location: skill for skill in skills}.values())

    def _entries(self, context: Context) -> list[ListEntry]:
        # Worktrees have a copy each of their project's skills.
        skills = {(str(s.location.scope_key), s.name): s for s in self._visible(context)}
        heading = views.headings((s.location.scope_key for s in skills.values()), context.text)
        return [
            ListEntry(skill.name, heading[skill.location.scope_key], self._summary(context, skill))
            for _, skill in sorted(skills.items())
        ]

    def _summary(self, context: Context, skill: Skill) -> str:
        uses = self.library.history.uses(skill.location)
        description = clip(self.redact(skill.description), SUMMARY_CHARS)
        return context.text("skills.item", count=uses, description=description).rstrip()

    def _find(self, context: Context, name: str, scope: str | None) -> SkillLocation:
        """A skill that is here, or else one that was."""
        scopes = scopes_seen(context)
        present = [skill.location for skill in self._visible(context) if skill.name == name]
        past = self.library.history.locations(name)
        past = [one for one in past if scopes is None or one.scope_key in scopes.keys]
        for locations in (present, past):
            found = [one for one in locations if scope in (None, one.scope_key.scope)]
            if len(found) > 1 and context.in_general:
                raise SkillError("ambiguous", name=name)
            if found:
                return found[0]
        raise SkillError("unknown", name=clip(self.redact(name), SUMMARY_CHARS))

    def _show(self, call: Call, location: SkillLocation, number: str | None) -> None:
        """As it is, or as it was. Whole, and not rendered: a comment is an instruction too."""
        text, history = call.text, self.library.history
        revision = _numbered(location, history.of(location), number)
        files = history.files(revision) if revision else location.read()
        if MAIN not in files:
            raise SkillError("not_there", name=location.name)
        main = "\n".join(decode(files[MAIN].content, errors="replace").splitlines())
        if files[MAIN].kind is FileKind.LINK and not revision:
            main = self._follow_link(call, location)
        name = f"{location.name} v{revision.number}" if revision else location.name
        others = clip(", ".join(sorted(files.keys() - {MAIN})), FILE_NAMES_CHARS)
        lines = [
            f"🧩 {name} · {views.scope_name(location.scope_key, text)}",
            views.from_home(location.folder),
            text("skills.other_files", names=others) if others else "",
        ]
        call.reply("\n".join(filter(None, lines)), details=main)

    def _follow_link(self, call: Call, location: SkillLocation) -> str:
        """Only the catalogue knows where a link may lead."""
        with touching(location.folder):
            listed = (read_main(one) for one in self._visible(call) if one.location == location)
            return next(listed, "")

    def _history(self, call: Call, location: SkillLocation, revisions: list[SkillRevision]) -> None:
        text, present = call.text, version_of(location.read())
        title = f"🧩 {location.name} · {views.scope_name(location.scope_key, text)}"
        lines, buttons = [title, views.from_home(location.folder), ""], []
        if revisions[0].version != present:
            lines.append(text("skills.edited_since"))
        for one in revisions:
            cause = one.cause if one.version else "removed" if one.number else "absent"
            by = one.agent if call.agents.covers(one.agent) else "…"
            what = text(f"skills.was_{cause}", agent=by, note=one.note)
            lines.append(f"v{one.number} · {text.dated(one.at)} · {clip(what, SUMMARY_CHARS)}")
            if one.version not in (present, ""):
                label = text("skills.back_to", number=one.number)
                buttons.append(Button(label, RestoreRevision(id=one.id, present=present)))
        call.reply("\n".join(lines), [buttons[:ROLLBACK_BUTTONS]])

    def _diff(self, context: Context, revision: SkillRevision) -> None:
        code, _ = self.changes.diff(revision, WHOLE_DIFF_CHARS)
        context.reply(f"🧩 {revision.location.name} v{revision.number}", code=code)

    def _restore(self, context: Context, revision: SkillRevision, expected: str) -> None:
        """`expected` is the version that the person was looking at."""
        location, present = revision.location, revision.location.read()
        require_control(context, location.scope_key)
        if version_of(present) != expected:
            raise StaleSkill(version_of(present))
        wanted = self.library.history.files(revision, present)
        if wanted == present:
            raise SkillError("already_there", name=location.name, number=revision.number)
        is_whole = version_of(wanted) == revision.version
        warning = "" if is_whole else context.text("skills.restored_masked")
        memo = ChangeMemo(thread=context.address.thread, warning=warning)
        self.changes.make(location, present, wanted, memo, note=str(revision.number))

    def _press_undo(self, press: Press, action: UndoRevision) -> str:
        revision = self.library.history.get(action.id)
        if (before := self.library.history.previous(revision)) is None:
            raise SkillError("forgotten_version")
        self._restore(press, before, revision.version)
        return press.text("skills.rolling_back")

    def _press_restore(self, press: Press, action: RestoreRevision) -> str:
        self._restore(press, self.library.history.get(action.id), action.present)
        return press.text("skills.rolling_back")

    def _press_diff(self, press: Press, action: ShowRevisionDiff) -> str:
        self._diff(press, self.library.history.get(action.id))
        return ""


def _numbered(
    location: SkillLocation, revisions: list[SkillRevision], typed: str | None
) -> SkillRevision | None:
    if typed is None:
        return None
    for revision in revisions:
        if revision.number == int(typed):
            return revision
    raise SkillError("unknown_version", name=location.name, number=int(typed))
