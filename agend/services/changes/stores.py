"""The snapshot store of each directory, and how long and how large it may grow."""

import asyncio
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import structlog

from adapters.tasks import wait_for
from agend.home import Home
from agend.locales import DAY_SECONDS
from agend.services.changes.problems import FAILURES
from agend.services.changes.records import Change, ChangeRecords
from agend.snapshots.scan import MB
from agend.snapshots.store import SnapshotStore, folder_name

log = structlog.get_logger()

KEPT_DAYS = 7
KEPT_CHANGES = 100  # for each directory
MAX_STORE_BYTES = 2048 * MB
CHECK_SECONDS = 3_600
CHECK_AFTER_BYTES = 256 * MB  # or sooner, once a store has taken in this much


@dataclass(eq=False, repr=False)
class Stores:
    home: Home
    records: ChangeRecords
    env: Mapping[str, str]
    clock: Callable[[], float]
    _open: dict[Path, SnapshotStore] = field(default_factory=dict)
    _grown: asyncio.Event = field(default_factory=asyncio.Event)

    def of(self, directory: Path) -> SnapshotStore:
        if directory not in self._open:
            folder, private = self.home.snapshots / folder_name(directory), self.home.root.resolve()
            self._open[directory] = SnapshotStore(folder, directory, self.env, [private])
        return self._open[directory]

    def holds(self, change: Change) -> bool:
        """A home that came from a backup has the rows, and none of the snapshots."""
        return self.of(change.directory).has(change.before)

    async def look_after(self, store: SnapshotStore) -> None:
        """What can wait until a turn is over."""
        if store.index.grown > CHECK_AFTER_BYTES:
            self._grown.set()
        try:
            await store.follow_ignore_rules()
        except FAILURES as error:
            log.warning("ignore rules not followed", path=str(store.directory), error=repr(error))

    async def keep_bounded(self) -> None:
        while True:
            self._grown.clear()
            await self.tidy()
            await wait_for(self._grown, CHECK_SECONDS)

    async def tidy(self) -> None:
        for directory in {*self.records.directories(), *self._open}:
            try:
                await self._tidy(self.of(directory))
            except FAILURES as error:
                log.warning("snapshots not tidied", directory=str(directory), error=str(error))
        known = {store.folder for store in self._open.values()}
        for folder in set(self.home.snapshots.glob("*")) - known:
            await _remove_if_unused(folder)

    async def _tidy(self, store: SnapshotStore) -> None:
        changes = partial(self.records.in_directory, store.directory)
        if expired := changes(self.clock() - KEPT_DAYS * DAY_SECONDS):
            await self.records.db.persist(partial(self.records.remove, *expired))
        await self._forget(changes()[KEPT_CHANGES:])
        async with store.lock:
            if not changes():
                await _remove_if_unused(store.folder)
        if not store.exists:
            return

        def kept() -> set[str]:
            return {snapshot for one in changes() for snapshot in (one.before, one.after)}

        if store.tidied < time.time() - DAY_SECONDS or await store.size() > MAX_STORE_BYTES:
            await store.tidy(kept)
        while await store.size() > MAX_STORE_BYTES:
            if not await self._forget(changes()[max(1, len(changes()) // 2) :]):
                break
            await store.tidy(kept)
        store.index.grown = 0

    async def _forget(self, changes: list[Change]) -> bool:
        """Never one whose turn still runs."""
        if ended := [change for change in changes if change.after]:
            await self.records.db.persist(partial(self.records.remove, *ended))
        return bool(ended)


async def _remove_if_unused(folder: Path) -> None:
    with suppress(FileNotFoundError):
        used = (folder / "latest" if (folder / "latest").exists() else folder).stat().st_mtime
        if used < time.time() - KEPT_DAYS * DAY_SECONDS:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
