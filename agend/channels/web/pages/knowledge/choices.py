"""What the page's address asks for, and one page of a long list."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self, TypeVar
from urllib.parse import urlencode

from agend.channels.web.pages.page import Part
from agend.errors import UserError
from agend.locales import Translator
from agend.messaging.paging import in_groups, turn_to
from memory.text import fold

T = TypeVar("T")

# Each tab, and what its list can be narrowed to.
TABS: Mapping[str, tuple[str, ...]] = {
    "rules": ("user", "project", "agent", "enforced", "enforceable"),
    "waiting": ("rule", "skill", "wiki"),
    "guards": ("enforced", "enforceable"),
    "skills": (),
    "reviews": (),
}


@dataclass(frozen=True, slots=True)
class Choices:
    tab: str = "rules"
    q: str = ""  # words that must all occur
    agent: str = ""
    only: str = ""
    page: str = "1"
    rule: str = ""  # the one that is open beside the list

    @classmethod
    def read(cls, query: Mapping[str, str], text: Translator) -> Self:
        chosen = cls(**{key: query[key] for key in asdict(cls()) if query.get(key)})
        for key, known in (("tab", [*TABS]), ("only", TABS.get(chosen.tab, ()))):
            if getattr(chosen, key) not in ("", *known):
                raise UserError(text("knowledge.bad_choice", name=key, known=", ".join(known)))
        return chosen

    @property
    def is_filtered(self) -> bool:
        return bool(self.q.strip() or self.agent or self.only)

    def matches(self, *texts: str) -> bool:
        found = fold(" ".join(texts)) if self.q else ""
        return all(word in found for word in fold(self.q).split())

    def link(self, **changes: str) -> str:
        usual, wanted = Choices(), replace(self, **changes)
        fields = {name: getattr(wanted, name) for name in self.__slots__}
        query = urlencode({k: value for k, value in fields.items() if value != getattr(usual, k)})
        return f"knowledge?{query}" if query else "knowledge"


@dataclass(frozen=True, slots=True)
class Pager:
    number: int
    last: int
    previous: str
    next: str


def one_page(items: Sequence[T], size: int, choices: Choices) -> tuple[Sequence[T], list[Part]]:
    """Its items, and what goes below them: the way to other pages, or that there is nothing."""
    if not items:
        clear = Choices(choices.tab).link() if choices.is_filtered else ""
        return [], [Part("nothing", "nothing", (choices.tab, clear))]
    asked = int(choices.page) if choices.page.isdecimal() and len(choices.page) < 7 else 1
    page = turn_to(asked, in_groups(items, size))
    previous, following = (
        choices.link(page=str(number), rule="") if 1 <= number <= page.last else ""
        for number in (page.number - 1, page.number + 1)
    )
    pager = Part("pager", "pager", Pager(page.number, page.last, previous, following))
    return page.items, [pager] if page.last > 1 else []
