"""The overview's vocabulary. Its text is redacted, and in the person's language."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Standing(StrEnum):
    """The groups, in the order that they are shown."""

    NEEDS_YOU = auto()
    FAILED = auto()
    WORKING = auto()
    FINISHED = auto()
    IDLE = auto()  # with nothing to report


@dataclass(frozen=True, slots=True)
class Finding:
    """One reason to put an agent in a group."""

    standing: Standing
    line: str = ""
    since: float | None = None  # Unix time


@dataclass(frozen=True, slots=True)
class Entry:
    agent: str
    standing: Standing
    since: float | None  # Unix time
    line: str  # what it asks, why it failed, or the last that it said
    notes: tuple[str, ...]  # what else holds it back, such as a pause
    changed: tuple[str, ...]  # files, from its directory if they are within it
    link: str  # to its topic; empty if it has none
