"""Takes events to their observers. The publisher does not know who listens.

An observer is a plain function, run inside the transaction that stores the event: what it writes
or posts is stored with it, or not at all. After a storage failure it is run again, so anything
else that it does belongs in `db.after_commit` or `Background.spawn`. Observers run in no promised
order.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import structlog

from memory.db import Database, is_storage_trouble

log = structlog.get_logger()
E = TypeVar("E")
T = TypeVar("T")


class Bus:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._observers: dict[type, list[Callable[[Any], object]]] = defaultdict(list)

    def subscribe(self, kind: type[E], observer: Callable[[E], object]) -> None:
        self._observers[kind].append(observer)

    def publish(self, event: object) -> None:
        for observer in self._observers[type(event)]:
            isolated(self._db, observer, event)


def isolated(db: Database, call: Callable[[E], T], event: E) -> T | None:
    """A feature's bug undoes its own writes, and nothing of the step that called it."""
    try:
        with db.transaction():
            return call(event)
    except Exception as error:
        if is_storage_trouble(error):
            raise
        log.exception("a feature failed", on=type(event).__name__)
        return None
