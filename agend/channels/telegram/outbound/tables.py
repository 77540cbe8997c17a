"""A table for a phone: a grid if that fits the screen, or else one row after another."""

import unicodedata
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

from agend.channels.telegram.outbound.styled import NOTHING, Styled, concat, join, styled

PHONE_COLUMNS = 36  # a longer line of code wraps
GAP = "  "
MAX_REPEATED_CHARACTERS = 2000  # of headers; more would cost further messages
_LOST_IN_A_GRID = ("text_link", "strikethrough")  # code can hold no other style
_EMOJI_STYLE = "\N{VARIATION SELECTOR-16}"

Row = Sequence[Styled]


class Width(NamedTuple):
    """A phone's Chinese font is not twice as wide as its monospace, so the two are padded apart."""

    narrow: int
    wide: int


def lay_out(rows: Sequence[Row], right_aligned: Collection[int]) -> Styled:
    if grid := _grid(rows, right_aligned):
        return styled(grid, "pre")
    header, *body = rows
    repeated = len(body) * sum(len(cell.text) + len(": ") for cell in header)
    if len(header) > 2 and body and repeated <= MAX_REPEATED_CHARACTERS:
        return join(_record(header, row) for row in body)
    title = _line(header).within("bold") if any(cell.text for cell in header) else NOTHING
    return join([title, *(concat([Styled("• "), _line(row)]) for row in body)], "\n")


def _grid(rows: Sequence[Row], right_aligned: Collection[int]) -> str:
    """Empty if the table cannot be one."""
    if max(map(len, rows)) > PHONE_COLUMNS // len(GAP) or any(map(_needs_text, rows)):
        return ""
    columns = list(zip_longest(*rows, fillvalue=NOTHING))
    sizes = [[_width(cell.text) for cell in column] for column in columns]
    widths = [Width(*map(max, zip(*column, strict=True))) for column in sizes]
    lines = []
    for number in range(len(rows)):
        cells = []
        for index, (narrow, wide) in enumerate(widths):
            text, size = columns[index][number].text, sizes[index][number]
            padding = "\N{IDEOGRAPHIC SPACE}" * (wide - size.wide) + " " * (narrow - size.narrow)
            cells.append(padding + text if index in right_aligned else text + padding)
        lines.append(GAP.join(cells).rstrip())
    room = max(narrow + 2 * wide for narrow, wide in map(_width, lines))
    if room > PHONE_COLUMNS:
        return ""
    rules = ["－" * wide + "-" * narrow for narrow, wide in widths]
    rules[-1] = "-" * max(narrow + 2 * wide for narrow, wide in sizes[-1])
    lines.insert(1, GAP.join(rules))
    return "\n".join(lines)


def _needs_text(row: Row) -> bool:
    return any(
        len(cell.text) > PHONE_COLUMNS
        or "\n" in cell.text
        or any(span.style in _LOST_IN_A_GRID for span in cell.spans)
        for cell in row
    )


def _width(text: str) -> Width:
    if text.isascii():
        return Width(len(text), 0)
    wide = [
        unicodedata.east_asian_width(character) in ("W", "F") or following == _EMOJI_STYLE
        for character, following in zip(text, f"{text[1:]} ", strict=True)
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    ]
    return Width(wide.count(False), wide.count(True))


def _record(header: Row, row: Row) -> Styled:
    first, *rest = (
        concat([name, Styled(": " if name.text else ""), cell])
        for name, cell in zip_longest(header, row, fillvalue=NOTHING)
    )
    return join([first.within("bold"), *rest], "\n")


def _line(row: Row) -> Styled:
    return concat([piece for cell in row for piece in (Styled(" — "), cell)][1:])
