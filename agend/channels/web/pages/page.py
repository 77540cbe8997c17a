"""A page is a list of parts for each of its regions. A part is redrawn when its value changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import quote

from agend.messaging.address import GeneralThread, Thread
from agend.messaging.people import Person


@dataclass(frozen=True, slots=True)
class Visit:
    query: Mapping[str, str]  # with the parameters of the path
    person: Person
    is_stream: bool = False  # the page is on screen already, so nobody is waiting for it


@dataclass(frozen=True, slots=True)
class Part:
    id: str  # unique on the page
    macro: str  # in the page's own templates/parts/, or as `common.empty` in another there
    value: object = None  # given to the macro, and compared with `==`


def _is_general(thread: Thread) -> bool:
    return isinstance(thread, GeneralThread)  # where a page's commands are answered


@dataclass(frozen=True, slots=True)
class View:
    title: str
    regions: Mapping[str, Sequence[Part]]
    values: Mapping[str, object] = field(default_factory=dict)  # for the template, drawn once
    # What happens in these threads is shown at once. The rest takes up to `live.TICK_SECONDS`.
    follows: Callable[[Thread], bool] = _is_general
    thread: Thread | None = None  # the conversation that it shows, with replies and drafts
    is_long: bool = False  # so it is drawn in a thread, and its template may use no database


class Page(Protocol):
    def view(self, visit: Visit) -> View:
        """Quick, as it runs in the fleet's event loop. `UserError` means there is no such page."""


def page_of(agent: str) -> str:
    """From the console's root."""
    return f"agents/{quote(agent, safe='')}"
