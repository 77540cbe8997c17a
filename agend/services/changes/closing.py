"""Works out what a turn changed, from a second snapshot."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agend.services.changes.activity import Activity
from agend.services.changes.records import Change, Leftovers, Size
from agend.services.changes.views import names_of
from agend.snapshots.scan import TooLarge
from agend.snapshots.states import FileChange, is_among
from agend.snapshots.store import SnapshotStore


async def close(
    store: SnapshotStore,
    change: Change,
    activity: Activity,
    ended: float,
    redact: Callable[[str], str],
) -> Change:
    """`ended` is Unix time. A file that changed after it is somebody else's."""
    async with store.lock:
        try:
            after, too_many_new = await store.take(), False
        except TooLarge:
            after, too_many_new = await store.take(new_files=False), True
        head = await store.repository.head()
        left_out = set(store.load(change.before).left_out)
        files = (await store.compare(change.before, after)).files
        unveiled, others = await asyncio.to_thread(_not_its_own, files, left_out, activity, ended)
        if unveiled or others:
            after = await store.without(after, [*unveiled, *others])
        own = set(files).difference(unveiled, others)
        activity.changed = {f"{store.directory}/{one.path}" for one in own}
    lost = await asyncio.to_thread(_missing, store.directory, left_out)
    leftovers = Leftovers(
        head,
        activity.pushed,
        outside=names_of(activity.changed_outside(), redact),
        lost=names_of(lost, redact),
        others=names_of([one.path for one in others], redact),
        beside=tuple({o.agent: o for o in activity.beside if o.directory == store.directory}),
        too_many_new=too_many_new,
    )
    lines = await store.count_lines(change.before, after) if own else (0, 0)
    return replace(change, after=after, size=Size(len(own), *lines), leftovers=leftovers)


def _not_its_own(
    files: Sequence[FileChange], left_out: set[str], activity: Activity, ended: float
) -> tuple[list[FileChange], list[FileChange]]:
    """Files that only ceased to be ignored, which an undo must not remove, and other people's."""
    unveiled, others = [], []
    for change in files:
        if change.old is None and is_among(change.path, left_out):
            unveiled.append(change)
        elif activity.is_anothers(change.path) or _is_later(activity.directory, change, ended):
            others.append(change)
    return unveiled, others


def _is_later(directory: Path, change: FileChange, ended: float) -> bool:
    with suppress(OSError):  # a time in the future is from another machine's clock
        return ended < os.lstat(f"{directory}/{change.path}").st_ctime <= time.time()
    return False


def _missing(directory: Path, paths: set[str]) -> list[str]:
    return sorted(path for path in paths if not os.path.lexists(f"{directory}/{path}"))
