"""Ids short enough to type on a phone."""

import secrets
from collections.abc import Iterable
from typing import Protocol, TypeVar

from memory.db import Database
from memory.errors import Declined
from memory.text import fold

ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"  # nothing that looks like something else
RANDOM_CHARS = 4
MAX_ECHOED_CHARS = 40
MAX_CANDIDATES = 8


class Identified(Protocol):
    @property
    def id(self) -> str: ...


T = TypeVar("T", bound=Identified)


def new_id(db: Database, table: str, letter: str) -> str:
    while True:
        candidate = letter + "".join(secrets.choice(ALPHABET) for _ in range(RANDOM_CHARS))
        if not db.one(f"SELECT 1 FROM {table} WHERE id = ?", candidate):
            return candidate


def pick(typed: str, items: Iterable[T]) -> T:
    """The one item whose id begins with what was typed."""
    prefix = fold(typed).strip("[]<>#`")
    matches = [item for item in items if prefix and item.id.startswith(prefix)]
    if not matches:
        raise Declined("unknown_id", id=typed[:MAX_ECHOED_CHARS])
    if len(matches) > 1:
        candidates = ", ".join(item.id for item in matches[:MAX_CANDIDATES])
        raise Declined("ambiguous_id", id=prefix, candidates=candidates)
    return matches[0]
