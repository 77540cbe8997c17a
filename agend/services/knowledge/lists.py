"""A long list in one message, page by page, and one whose entries open with a tap."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import ClassVar

from agend.fleet.commands import Call, Context, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows, Spends
from agend.messaging.paging import Page, turn_to

PAGE_CHARS = 3_000  # one message, with room for headings
NUMBERS_IN_A_ROW = 5
FEW_PAGES = 3  # with more, the ends are a tap away: each page turned costs the group a write


@dataclass(frozen=True, slots=True)
class ListEntry:
    id: str
    heading: str
    text: str
    version: str = ""  # differs once a tap on what was shown should no longer count


class ShowPage(Action, kind=""):
    """Each list has a subclass. `KIND_title` and `KIND_empty` are its locale keys."""

    page: int
    ids: Sequence[str] = ()  # decided first
    approve: bool = False
    versions: Mapping[str, str] = {}  # by id; earlier releases stored none, or empty ones


@dataclass(eq=False, repr=False)
class PagedList:
    PAGE_SIZE: ClassVar[int] = 20
    action: type[ShowPage]
    entries: Callable[[Context], list[ListEntry]]

    def show(self, call: Call, typed_page: str = "") -> None:
        self.draw(call, int(typed_page) if re.fullmatch(r"\d{1,6}", typed_page) else 1)

    def press(self, press: Press, action: ShowPage) -> str:
        self.draw(press, action.page, press.message)
        return ""

    def draw(
        self,
        context: Context,
        number: int,
        key: str | None = None,
        note: str = "",
        undo: Sequence[Button] = (),
    ) -> None:
        """`note` says what the last tap did, and `undo` takes that back."""
        text, entries = context.text, self.entries(context)
        words, rows = text(f"{self.action.kind}_empty"), []
        if entries:
            page = turn_to(number, paginate(entries, self.PAGE_SIZE))
            title = page.title(text(f"{self.action.kind}_title", count=len(entries)))
            words = f"{title}\n\n{self._render(page)}"
            rows = [*self._buttons(text, page), self._arrows(text, page)]
        if last_row := [*undo, *self._links(context)]:
            rows.append(last_row)
        context.reply(words, rows, key=key, footer=note)

    def _render(self, page: Page[ListEntry]) -> str:
        return render(page.items)

    def _buttons(self, text: Translator, page: Page[ListEntry]) -> Rows:
        return []

    def _links(self, context: Context) -> list[Button]:
        return []

    def _arrows(self, text: Translator, page: Page[ListEntry]) -> list[Button]:
        row = page.arrows(text, lambda to: self.action(page=to))
        if page.last > FEW_PAGES and page.number > 2:
            row.insert(0, redrawing("⏮", self.action(page=1)))
        if page.last > FEW_PAGES and page.number < page.last - 1:
            row.append(redrawing("⏭", self.action(page=page.last)))
        return row


@dataclass(eq=False, repr=False, kw_only=True)
class NumberedList(PagedList):
    """Shows no ids. The button with an entry's number opens it."""

    PAGE_SIZE = 15
    opener: Callable[[str, int], Action]  # given an entry's id and its page
    links: Callable[[Context], list[Button]] | None = None  # to other lists

    def _render(self, page: Page[ListEntry]) -> str:
        return render([replace(one, id=f"{n}.") for n, one in enumerate(page.items, 1)], " ")

    def _buttons(self, text: Translator, page: Page[ListEntry]) -> Rows:
        numbers = [
            redrawing(str(number), self.opener(entry.id, page.number))
            for number, entry in enumerate(page.items, 1)
        ]
        return [numbers[n : n + NUMBERS_IN_A_ROW] for n in range(0, len(numbers), NUMBERS_IN_A_ROW)]

    def _links(self, context: Context) -> list[Button]:
        return self.links(context) if self.links else []


def redrawing(label: str, action: Action) -> Button:
    """It spends nothing, because redrawing replaces every button."""
    return Button(label, action, Spends.NOTHING)


def paginate(entries: Sequence[ListEntry], most: int) -> list[list[ListEntry]]:
    pages: list[list[ListEntry]] = [[]]
    for entry in entries:
        if pages[-1] and (len(pages[-1]) == most or len(render([*pages[-1], entry])) > PAGE_CHARS):
            pages.append([])
        pages[-1].append(entry)
    return pages


def render(entries: Sequence[ListEntry], after_id: str = " · ") -> str:
    return "\n\n".join(
        "\n".join([heading, *(f"{entry.id}{after_id}{entry.text}" for entry in group)])
        for heading, group in groupby(entries, key=lambda entry: entry.heading)
    )
