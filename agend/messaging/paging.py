"""A long list in one message, which its buttons redraw page by page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: Sequence[T]
    number: int  # from 1
    last: int

    def title(self, title: str) -> str:
        return f"{title} · {self.number}/{self.last}" if self.last > 1 else title

    def arrows(self, text: Translator, go_to: Callable[[int], Action]) -> list[Button]:
        """They spend nothing, because redrawing replaces every button."""
        ways = (("paging.previous", self.number - 1), ("paging.next", self.number + 1))
        return [
            Button(text(label), go_to(number), Spends.NOTHING)
            for label, number in ways
            if 1 <= number <= self.last
        ]


def turn_to(number: int, pages: Sequence[Sequence[T]]) -> Page[T]:
    """The nearest page that exists: the list may have shrunk since it was drawn."""
    number = max(1, min(number, len(pages)))
    return Page(pages[number - 1], number, len(pages))


def in_groups(items: Sequence[T], size: int) -> list[list[T]]:
    """Pages of a list, or rows of buttons."""
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
