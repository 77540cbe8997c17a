"""Bounds the work of one parse, which runs on the event loop."""

from dataclasses import dataclass

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

MAX_STEPS = 4000  # the longest real answers take under 2,000
MAX_LEVEL = 40  # a nested list takes two. At its own limit, markdown-it drops the rest of the text


class TooComplex(Exception):
    pass


@dataclass(slots=True)
class Budget:
    steps: int = MAX_STEPS

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooComplex


def charge(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that is tried before all others, and never matches."""
    if state.level > MAX_LEVEL:
        raise TooComplex
    state.env["budget"].spend(1)
    return False
