"""A long list in one message: pages, and buttons that decide one entry or a page of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import ClassVar

from agend.errors import UserError
from agend.fleet.commands import Call, Context, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.paging import Page, turn_to
from agend.refusals import explained
from memory.db import Database

PAGE_CHARS = 3_000  # one message, with room for headings


@dataclass(frozen=True, slots=True)
class ListEntry:
    id: str
    heading: str
    text: str


class ShowPage(Action, kind=""):
    """Each list has a subclass. `KIND_title` and `KIND_empty` are its locale keys."""

    page: int
    ids: Sequence[str] = ()  # decided first
    approve: bool = False


@dataclass(eq=False, repr=False)
class PagedList:
    PAGE_SIZE: ClassVar[int] = 20
    action: type[ShowPage]
    entries: Callable[[Context], list[ListEntry]]

    def show(self, call: Call, typed_page: str) -> None:
        self._draw(call, int(typed_page) if re.fullmatch(r"\d{1,6}", typed_page) else 1)

    def press(self, press: Press, action: ShowPage) -> str:
        self._draw(press, action.page, press.message)
        return ""

    def _draw(self, context: Context, number: int, key: str | None = None, note: str = "") -> None:
        text, entries = context.text, self.entries(context)
        if not entries:
            context.reply(text(f"{self.action.kind}_empty"), key=key, footer=note)
            return
        page = turn_to(number, paginate(entries, self.PAGE_SIZE))
        title = page.title(text(f"{self.action.kind}_title", count=len(entries)))
        rows = [*self._buttons(text, page), page.arrows(text, lambda to: self.action(page=to))]
        context.reply(f"{title}\n\n{render(page.items)}", rows, key=key, footer=note)

    def _buttons(self, text: Translator, page: Page[ListEntry]) -> list[list[Button]]:
        return []


@dataclass(eq=False, repr=False)
class PendingList(PagedList):
    """A list whose entries wait to be approved or rejected."""

    PAGE_SIZE = 6  # each takes a row of buttons
    db: Database
    decide: Callable[[Context, str, bool], str]  # given an id and whether to approve it
    details: Callable[[Translator, str], Button] | None = None

    def decide_typed(self, call: Call, args: str, *, approve: bool) -> None:
        """Several ids, or `all`."""
        if not (ids := split_ids(args)):
            raise UserError(call.text("memory.needs_id"))
        if args.lower() == "all":
            ids = [entry.id for entry in self.entries(call)]
        lines = self._decide(call, ids, approve)
        call.reply("\n".join(lines) or call.text(f"{self.action.kind}_empty"))

    def press(self, press: Press, action: ShowPage) -> str:
        lines = self._decide(press, action.ids, action.approve)
        self._draw(press, action.page, press.message, "\n".join(lines))
        return lines[0] if len(lines) == 1 else ""

    def _decide(self, context: Context, ids: Sequence[str], approve: bool) -> list[str]:
        decide = partial(self.decide, context)
        done, refused = decide_each(self.db, decide, ids, approve, context.text)
        return [*refused, *done]

    def _buttons(self, text: Translator, page: Page[ListEntry]) -> list[list[Button]]:
        def pair(chosen: list[str], yes: str, no: str) -> list[Button]:
            action = partial(self.action, page=page.number, ids=chosen)
            return [
                Button(yes, action(approve=True), Spends.NOTHING),
                Button(no, action(approve=False), Spends.NOTHING),
            ]

        rows, ids = [], [entry.id for entry in page.items]
        for one in ids:
            suffix = f" {one}" if len(ids) > 1 else ""
            row = pair([one], text("memory.approve") + suffix, text("memory.reject") + suffix)
            rows.append([*row, self.details(text, one)] if self.details else row)
        if (count := len(ids)) > 1:
            labels = (text(f"memory.{verb}_page", count=count) for verb in ("approve", "reject"))
            rows.append(pair(ids, *labels))
        return rows


def paginate(entries: Sequence[ListEntry], most: int) -> list[list[ListEntry]]:
    pages: list[list[ListEntry]] = [[]]
    for entry in entries:
        if pages[-1] and (len(pages[-1]) == most or len(render([*pages[-1], entry])) > PAGE_CHARS):
            pages.append([])
        pages[-1].append(entry)
    return pages


def render(entries: Sequence[ListEntry]) -> str:
    return "\n\n".join(
        "\n".join([heading, *(f"{entry.id} · {entry.text}" for entry in group)])
        for heading, group in groupby(entries, key=lambda entry: entry.heading)
    )


def decide_each(
    db: Database,
    decide: Callable[[str, bool], str],
    ids: Sequence[str],
    approve: bool,
    text: Translator,
) -> tuple[list[str], list[str]]:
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
