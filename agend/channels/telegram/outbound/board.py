"""What the board says: one message in General for all the agents in a turn. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from agend.channels.telegram.outbound.pacing import can_serve
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import NAME_UNITS, PART_UNITS
from agend.channels.telegram.outbound.styled import Styled, clip, clip_plain, join, styled
from agend.channels.telegram.topics.directory import Topics
from agend.locales import Translator
from agend.messaging.messages import ProgressView

MAX_ROWS = 60
ROW_UNITS = 160
OTHER_ROWS = 4  # two headings, the count of the rest, and the hint


@dataclass(frozen=True, slots=True, order=True)
class Row:
    name: str
    line: str
    waiting: bool = False
    link: str = ""


def board_is_needed(per_minute: int, busy: int, is_open: bool) -> bool:
    """An open board stays for one agent fewer, since opening and closing cost four writes."""
    return not can_serve(per_minute, busy + is_open)


def row_of(view: ProgressView, topics: Topics) -> Row:
    thread = view.address.thread
    return Row(topics.name(thread), view.line, view.waiting, topics.link(thread))


def board(rows: Sequence[Row], text: Translator) -> Part:
    """It shows no clock, so it is the same until an agent does something."""
    width = min(ROW_UNITS, PART_UNITS // (min(len(rows), MAX_ROWS) + OTHER_ROWS))
    sections, room = [], MAX_ROWS
    for heading, waiting in (("telegram.board_waiting", True), ("telegram.board", False)):
        if alike := sorted(row for row in rows if row.waiting is waiting):
            lines = [clip(_line(row), width - 1) for row in alike[:room]]
            sections.append(join([styled(text(heading, count=len(alike))), *lines], "\n"))
            room -= len(lines)
    if len(rows) > MAX_ROWS:
        sections.append(styled(text("telegram.board_more", count=len(rows) - MAX_ROWS)))
    return Part(join([*sections, styled(text("telegram.board_hint"))]))


def _line(row: Row) -> Styled:
    name = styled(clip_plain(row.name, NAME_UNITS), "text_link" if row.link else "", row.link)
    return join([name, styled(" ".join(row.line.split()))], " · ")
