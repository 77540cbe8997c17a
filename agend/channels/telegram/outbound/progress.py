"""Live progress: a message for each busy agent, or one pinned board when they are too many."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import structlog

from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.destination import Destination
from agend.channels.telegram.outbound.board import board, board_is_needed, row_of
from agend.channels.telegram.outbound.pacing import BackgroundRank, PendingWrite
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import single
from agend.channels.telegram.outbound.store import OutboxKind
from agend.channels.telegram.outbound.writer import Writer
from agend.locales import Translator
from agend.messaging.messages import Priority, ProgressView
from memory.db import Database

log = structlog.get_logger()

BOARD = "/board"  # its key
_ABOUT_THE_MESSAGE = (ApiProblem.REFUSED, ApiProblem.MESSAGE_GONE)


class LiveProgress:
    """Live views are kept in memory. Their messages' ids and their digests are stored."""

    def __init__(self, db: Database, writer: Writer, text: Translator) -> None:
        self._db = db
        self._store = writer.store
        self._writer = writer
        self._topics = writer.topics
        self._text = text
        self._views: dict[str, ProgressView] = {}
        self._drawn: dict[str, Part] = {}
        self._receipts: dict[str, str] = {}  # as drawn
        self._drawing: set[str] = set()
        self._board_open = False
        self._pinned: int | None = None

    @property
    def busy(self) -> int:
        return len(self._views)

    def show(self, view: ProgressView) -> None:
        if not view.final:
            self._views[view.key] = view
            return
        self._views.pop(view.key, None)
        self._drawn.pop(view.key, None)
        self._receipts.pop(view.key, None)
        is_shown = view.key in self._drawing or self._store.shown(view.key, self._topics.chat)
        if is_shown or view.kept or view.buttons:
            to, digest = view.address.thread, single(view.text, view.buttons)
            kind = OutboxKind.DIGEST if is_shown else OutboxKind.MESSAGE
            above_its_answer = view.kept and not is_shown
            rank = Priority.ANSWER if above_its_answer else BackgroundRank.PROGRESS
            try:
                self._store.add(to, kind, rank, view.key, [digest])
            except sqlite3.OperationalError:  # the disk is full, so it is drawn like a live view
                self._views[view.key] = view

    def writes(self) -> Iterator[PendingWrite]:
        per_minute = self._topics.settings.messages_per_minute
        self._board_open = board_is_needed(per_minute, self.busy, self._board_open)
        yield from self._board_writes()
        for key, view in self._views.items():
            # Whoever writes to an agent is looking at its topic, and not at the board.
            if not self._board_open or view.receipt != self._receipts.get(key, ""):
                part = single(view.text, view.buttons)
                yield from self._redraw(view.address.thread, key, part, view.receipt)

    async def abandon(self, notice: str) -> None:
        """Say why the fleet stops, and leave no turn looking busy. The outbox cannot be used."""
        await self._writer.send(self._topics.general, replace(single(notice), buzz=True))
        stopped = single(self._text("storage.turn_stopped"))
        for key in (*self._views, BOARD):
            with suppress(sqlite3.OperationalError):
                if shown := self._store.shown(key, self._topics.chat):
                    await self._writer.edit(
                        shown, self._writer.addressed(shown.destination, stopped)
                    )

    def _board_writes(self) -> Iterator[PendingWrite]:
        shown = self._store.shown(BOARD, self._topics.chat)
        if self._board_open:
            if shown and shown.message_id != self._pinned:
                yield self._pinning(shown.message_id, pinned=True)
            rows = [row_of(view, self._topics) for view in self._views.values()]
            yield from self._redraw(self._topics.general, BOARD, board(rows, self._text))
        elif shown:  # this also closes a board that a crash left behind
            closed = single(self._text("telegram.board_closed"))
            if self._drawn.get(BOARD) == closed:
                yield self._pinning(shown.message_id, pinned=False)
            yield from self._redraw(self._topics.general, BOARD, closed)

    def _redraw(
        self, destination: Destination, key: str, part: Part, receipt: str = ""
    ) -> Iterator[PendingWrite]:
        if self._drawn.get(key) != part:
            name, run = f"progress {key}", partial(self._draw, destination, key, part, receipt)
            yield PendingWrite(name, run, destination, BackgroundRank.PROGRESS, may_be_passed=True)

    async def _draw(self, destination: Destination, key: str, part: Part, receipt: str) -> None:
        if key != BOARD and key not in self._views:
            return
        chat = self._topics.chat
        self._drawing.add(key)
        try:
            if old := self._store.shown(key, chat):
                shown = await self._writer.edit(old, self._writer.addressed(destination, part))
            else:
                shown = await self._writer.send(destination, part)
            await self._db.persist(partial(self._store.remember, key, chat, shown))
        except ApiError as failure:
            if failure.problem is ApiProblem.MESSAGE_GONE:
                self._forget(key)
                return
            if failure.problem is not ApiProblem.REFUSED:
                raise
            log.warning("progress refused", to=destination.value, reason=failure.reason)
        finally:
            self._drawing.discard(key)
        view = self._views.get(key)
        if view and view.final and part == single(view.text, view.buttons):
            del self._views[key]
            self._drawn.pop(key, None)
        elif key == BOARD or view:
            self._drawn[key], self._receipts[key] = part, receipt

    def _pinning(self, message_id: int, *, pinned: bool) -> PendingWrite:
        name, run = "pin" if pinned else "unpin", partial(self._pin, message_id, pinned)
        rank = BackgroundRank.CHORE
        return PendingWrite(name, run, self._topics.general, rank, may_be_passed=True)

    async def _pin(self, message_id: int, pinned: bool) -> None:
        try:
            await self._writer.pin(message_id, pinned=pinned)
        except ApiError as failure:
            if failure.problem not in _ABOUT_THE_MESSAGE:
                raise
            log.info("the board works unpinned", reason=failure.reason)
        if pinned:
            self._pinned = message_id
        else:
            self._forget(BOARD)

    def _forget(self, key: str) -> None:
        self._store.forget(key)
        self._receipts.pop(key, None)
        self._drawn.pop(key, None)
