"""Where the bars of a stacked chart go. No I/O.

Every position is a percentage of the plot, so that the browser can fit the bars to any width
without scaling the text.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

MOST_STEPS = 5  # between the lowest line and the highest
MOST_LABELS = 7  # what fits under the bars on a phone
BAR_SHARE = 0.72  # of the width that each column has


@dataclass(frozen=True, slots=True)
class Piece:
    colour: str
    amount: float
    title: str


@dataclass(frozen=True, slots=True)
class Column:
    label: str
    pieces: Sequence[Piece]  # from the bottom up
    caveat: str = ""  # why the bar is lower than the truth


@dataclass(frozen=True, slots=True)
class Segment:
    colour: str
    title: str
    y: float
    height: float


@dataclass(frozen=True, slots=True)
class Bar:
    x: float
    middle: float
    width: float
    top: float
    segments: tuple[Segment, ...]
    label: str  # empty where there is no room for one
    caveat: str


@dataclass(frozen=True, slots=True)
class Tick:
    y: float
    label: str


@dataclass(frozen=True, slots=True)
class Chart:
    bars: tuple[Bar, ...]
    ticks: tuple[Tick, ...]


def draw(columns: Sequence[Column], label: Callable[[float], str], least_step: float) -> Chart:
    """`least_step` is a power of ten: the smallest amount that `label` can tell from zero."""
    highest = max(sum(piece.amount for piece in column.pieces) for column in columns)
    step = _round_step(max(highest / MOST_STEPS, least_step))
    steps = max(1, math.ceil(round(highest / step, 6)))
    slot, every = 100 / len(columns), math.ceil(len(columns) / MOST_LABELS)
    bars = []
    for index, column in enumerate(columns):
        segments = _stack(column.pieces, steps * step)
        middle, width = (index + 0.5) * slot, slot * BAR_SHARE
        is_labelled = (len(columns) - 1 - index) % every == 0  # the last always is
        bars.append(
            Bar(
                *(round(middle - width / 2, 2), round(middle, 2), round(width, 2)),
                top=segments[-1].y if segments else 100,
                segments=segments,
                label=column.label if is_labelled else "",
                caveat=column.caveat,
            )
        )
    ticks = (Tick(round(100 - 100 * n / steps, 2), label(n * step)) for n in range(steps + 1))
    return Chart(tuple(bars), tuple(ticks))


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _stack(pieces: Sequence[Piece], ceiling: float) -> tuple[Segment, ...]:
    segments, stacked, floor = [], 0.0, 100.0
    for piece in pieces:
        if piece.amount:
            stacked += piece.amount
            y = round(100 - 100 * stacked / ceiling, 2)
            segments.append(Segment(piece.colour, piece.title, y, round(floor - y, 2)))
            floor = y
    return tuple(segments)
