"""A long list in one message: pages, and buttons that decide one entry or a page of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from agend.errors import UserError
from agend.features.memory.shared import explain
from agend.messaging.paging import Page, turn_to
from agend.messaging.buttons import Action, Spends
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Context, Press
from agend.locales import Translator
from memory.db import Database
from memory.errors import Refused

PAGE_CHARS = 3_000  # one message, with room for headings
PAGE_ITEMS = 20
PAGE_DECISIONS = 6  # each takes a row of buttons


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    heading: str
    text: str


# Approves (true) or rejects what an id names, and says what happened. Raises `Refused`.
Decide = Callable[[str, bool], str]


@dataclass(frozen=True, slots=True)
class Listing:
    name: str  # of its buttons' action; `NAME_title` and `NAME_empty` are locale keys
    items: Callable[[Context], list[Item]]
    decider: Callable[[Context], Decide] | None = None
    details_action: str = ""

    def install(self, fleet: Fleet) -> None:
        fleet.tables.actions[self.name] = self._press

    def show(
        self, context: Context, number: int = 1, key: str | None = None, note: str = ""
    ) -> None:
        text, items = context.fleet.text, self.items(context)
        if not items:
            context.reply(text(f"{self.name}_empty"), key=key, footer=note)
            return
        pages = paginate(items, PAGE_DECISIONS if self.decider else PAGE_ITEMS)
        page = turn_to(number, pages, self.name)
        title = page.title(text(f"{self.name}_title", count=len(items)))
        rows = [*self._decisions(text, page), page.arrows(text)]
        context.reply(f"{title}\n\n{render(page.items)}", rows, key=key, footer=note)

    def _decisions(self, text: Translator, page: Page[Item]) -> list[list[Action]]:
        if not self.decider:
            return []

        def pair(chosen: list[str], approve: str, reject: str) -> list[Action]:
            return [
                page.button(approve, ids=chosen, approve=True),
                page.button(reject, ids=chosen, approve=False),
            ]

        rows, ids = [], [item.id for item in page.items]
        for one in ids:
            suffix = f" {one}" if len(ids) > 1 else ""
            row = pair([one], text("memory.approve") + suffix, text("memory.reject") + suffix)
            if self.details_action:
                label = text("memory.details")
                row.append(Action(label, self.details_action, {"id": one}, Spends.NOTHING))
            rows.append(row)
        if (count := len(ids)) > 1:
            labels = (text(f"memory.{verb}_page", count=count) for verb in ("approve", "reject"))
            rows.append(pair(ids, *labels))
        return rows

    def _press(self, press: Press) -> str:
        lines = []
        if self.decider and (ids := press.data.get("ids")):
            fleet, approve = press.fleet, press.data["approve"]
            done, refused = decide_each(fleet.db, self.decider(press), ids, approve, fleet.text)
            lines = [*refused, *done]
        self.show(press, press.data["page"], press.message, "\n".join(lines))
        return lines[0] if len(lines) == 1 else ""


def paginate(items: Sequence[Item], most: int) -> list[list[Item]]:
    pages: list[list[Item]] = [[]]
    for item in items:
        if pages[-1] and (len(pages[-1]) == most or len(render([*pages[-1], item])) > PAGE_CHARS):
            pages.append([])
        pages[-1].append(item)
    return pages


def render(items: Sequence[Item]) -> str:
    return "\n\n".join(
        "\n".join([heading, *(f"{item.id} · {item.text}" for item in group)])
        for heading, group in groupby(items, key=lambda item: item.heading)
    )


def decide_each(
    db: Database, decide: Decide, ids: Sequence[str], approve: bool, text: Translator
) -> tuple[list[str], list[str]]:
    """What was done, and what was not. One refusal does not stop the rest of a batch."""
    done, refused = [], []
    for one in ids:
        try:
            with db.transaction():
                done.append(decide(one, approve))
        except Refused as refusal:
            refused.append(explain(refusal, text))
        except UserError as error:
            refused.append(str(error))
    return done, refused
