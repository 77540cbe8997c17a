"""What is wrong now, for `agend health`."""

import asyncio
import sqlite3
from collections.abc import Callable
from itertools import count

import structlog

from agend.channels.telegram.outbound.pacing import backoff
from agend.locales import Translator
from memory.db import Database

log = structlog.get_logger()

LONGEST_STORAGE_WAIT_SECONDS = 5


class Trouble:
    def __init__(self, text: Translator) -> None:
        self._text = text
        self._issues: dict[str, tuple[str, str]] = {}

    def describe(self, kind: str, **values: object) -> tuple[str, str]:
        return self._text(f"telegram.{kind}", **values), self._text(f"telegram.{kind}_remedy")

    def report(self, source: str, kind: str, **values: object) -> None:
        """Each source has one issue at a time."""
        issue = self.describe(kind, **values)
        if self._issues.get(source) != issue:
            log.warning("telegram trouble", kind=kind, **values)
        self._issues[source] = issue

    def clear(self, source: str) -> None:
        if self._issues.pop(source, None):
            log.info("telegram trouble over", source=source)

    def issues(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(self._issues.values()))

    async def insist(self, db: Database, change: Callable[[], object]) -> None:
        """Commit a change, waiting for as long as the disk is full."""
        for failures in count(1):
            try:
                with db.transaction():
                    change()
            except sqlite3.OperationalError as error:
                self.report("storage", "storage", reason=str(error))
                await asyncio.sleep(backoff(failures, LONGEST_STORAGE_WAIT_SECONDS))
            else:
                self.clear("storage")
                return
