"""A list whose entries wait to be approved or rejected, one or a page at a time."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from agend.errors import UserError
from agend.fleet.commands import Call, Context, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows
from agend.messaging.paging import Page
from agend.refusals import explained
from agend.services.knowledge.actions import undoing
from agend.services.knowledge.lists import ListEntry, NumberedList, ShowPage, redrawing
from agend.services.knowledge.versions import is_pinned
from memory.db import Database

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Decided:
    typed: str  # the answer to a command, which names the id that was typed
    tapped: str
    change: int | None = None  # what undoes it, if anything can


@dataclass(eq=False, repr=False, kw_only=True)
class PendingList(NumberedList):
    PAGE_SIZE = 6  # each takes a row of buttons
    db: Database
    decide: Callable[[Context, str, bool], Decided]  # given an id and whether to approve it
    undo: Callable[[list[int], int], Action] | None = None  # given changes and the page

    def decide_typed(self, call: Call, args: str, *, approve: bool) -> None:
        """Several ids, or `all`. With neither, the person chooses from the list."""
        if not (ids := split_ids(args)):
            self.show(call)
            return
        if args.lower() == "all":
            ids = [entry.id for entry in self.entries(call)]
        done, refused = decide_each(self.db, partial(self.decide, call), ids, approve, call.text)
        lines = [*refused, *(one.tapped if is_pinned(args) else one.typed for one in done)]
        undo = undoing(call.text, [one.change for one in done])
        call.reply("\n".join(lines) or call.text(f"{self.action.kind}_empty"), undo)

    def press(self, press: Press, action: ShowPage) -> str:
        text, now = press.text, {entry.id: entry.version for entry in self.entries(press)}
        ids = [i for i in action.ids if i in now and action.versions.get(i) in (None, "", now[i])]
        done, lines = decide_each(self.db, partial(self.decide, press), ids, action.approve, text)
        if stale := len(action.ids) - len(ids):
            lines.append(text("memory.some_stale", count=stale) if ids else text("memory.stale"))
        lines += [one.tapped for one in done]
        changes, undo = [one.change for one in done if one.change], []
        if changes and self.undo:
            undo = [redrawing(text("memory.undo"), self.undo(changes, action.page))]
        self.draw(press, action.page, press.message, "\n".join(lines), undo)
        return lines[0] if len(lines) == 1 else ""

    def verdicts(self, yes: str, no: str, page: int, versions: Mapping[str, str]) -> list[Button]:
        """Buttons that decide the entries with these ids, and then show the page."""
        action = partial(self.action, page=page, ids=list(versions), versions=versions)
        return [redrawing(yes, action(approve=True)), redrawing(no, action(approve=False))]

    def _buttons(self, text: Translator, page: Page[ListEntry]) -> Rows:
        rows, count = [], len(page.items)
        for number, entry in enumerate(page.items, 1):
            yes, no, details = (
                text(f"memory.{verb}") + (f" {number}" if count > 1 else "")
                for verb in ("approve", "reject", "details")
            )
            row = self.verdicts(yes, no, page.number, {entry.id: entry.version})
            rows.append([*row, redrawing(details, self.opener(entry.id, page.number))])
        if count > 1:
            yes, no = (text(f"memory.{verb}_page", count=count) for verb in ("approve", "reject"))
            rows.append(self.verdicts(yes, no, page.number, {e.id: e.version for e in page.items}))
        return rows


def decide_each(
    db: Database,
    decide: Callable[[str, bool], T],
    ids: Sequence[str],
    approve: bool,
    text: Translator,
) -> tuple[list[T], list[str]]:
    """What was done, and what was not. One refusal does not stop the rest of a batch."""
    done, refused = [], []
    for one in ids:
        try:
            with explained(text), db.transaction():
                done.append(decide(one, approve))
        except UserError as error:
            refused.append(str(error))
    return done, refused


def split_ids(args: str) -> list[str]:
    return re.findall(r"[^\s,，、]+", args)
