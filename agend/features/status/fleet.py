"""/status for the whole fleet: one message, which its buttons redraw page by page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agend.fleet.agents import NAMES_SHOWN
from agend.fleet.commands import Commands, Context, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows, Spends
from agend.messaging.paging import Page, in_groups, turn_to
from agend.messaging.people import Role
from agend.services.overview import views
from agend.services.overview.entries import Entry, Standing
from agend.services.overview.service import Overview
from agend.services.status import StatusLines
from agend.wording import some_of

PAGE = views.ENTRIES_IN_A_MESSAGE


class ShowStatus(Action, kind="show_status", role=Role.GUEST):
    page: int = 1
    group: Standing | None = None  # None is every group


@dataclass(eq=False, repr=False)
class FleetStatus:
    text: Translator
    overview: Overview
    status: StatusLines

    def install(self, commands: Commands) -> None:
        commands.on_press(ShowStatus, self._press)

    def show(self, to: Context, asked: ShowStatus | None = None, key: str | None = None) -> None:
        text, every, asked = self.text, self.overview.entries(to.agents), asked or ShowStatus()
        idle = [one for one in every if one.standing is Standing.IDLE]
        active = [one for one in every if one.standing is not Standing.IDLE]
        # A group may have emptied since its button was drawn.
        listed = [one for one in active if one.standing is asked.group] or active
        pages = in_groups(listed, PAGE)
        page = turn_to(asked.page, pages or [[]])
        sections = [
            page.title(text("fleet.agents", count=len(every))),
            *views.sections(page.items, active, text),
            self._idle(idle) if idle and page.number == page.last else "",
            "\n".join(filter(None, self.status.fleet_lines(to))),
        ]
        to.reply(
            "\n\n".join(filter(None, sections)),
            self._buttons(page, asked.group, active) if len(active) > PAGE else (),
            key=key,
            mentions=tuple(entry.agent for entry in page.items),
        )

    def _press(self, press: Press, action: ShowStatus) -> str:
        self.show(press, action, press.message)
        return ""

    def _idle(self, idle: Sequence[Entry]) -> str:
        """Only their names, with those that are paused or attached apart."""
        alike = defaultdict[str, list[str]](list)
        for entry in idle:
            alike[" ".join(entry.notes)].append(entry.agent)
        lines = [
            " · ".join(filter(None, [note, some_of(names, NAMES_SHOWN)]))
            for note, names in sorted(alike.items())
        ]
        return "\n".join([views.heading(Standing.IDLE, len(idle), self.text), *lines])

    def _buttons(self, page: Page[Entry], group: Standing | None, active: list[Entry]) -> Rows:
        """One for each group, with its size, so that a long group hides none of the others."""
        jumps = [
            Button(views.heading(one, count, self.text), ShowStatus(group=one), Spends.NOTHING)
            for one, count in Counter(entry.standing for entry in active).items()
        ]
        arrows = page.arrows(self.text, lambda number: ShowStatus(page=number, group=group))
        return [*in_groups(jumps, 2), arrows]
