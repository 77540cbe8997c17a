"""Works out what a turn changed, from a second snapshot."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agend.git import Size
from agend.name_lists import names_of
from agend.services.changes.activity import Activity
from agend.services.changes.records import Change, Leftovers
from agend.snapshots.scan import CLOCK_SECONDS, MAX_SAVED_BYTES, TooLarge
from agend.snapshots.states import FileChange, Snapshot, is_among
from agend.snapshots.store import SnapshotStore


@dataclass(slots=True)
class _Sorted:
    """How two snapshots differ. Only `own` is ever undone."""

    lost: list[str]  # were in no snapshot, and are gone or plainly overwritten
    outside: list[str]
    own: list[FileChange] = field(default_factory=list)
    others: list[FileChange] = field(default_factory=list)
    only_copies: list[FileChange] = field(default_factory=list)
    unchanged: list[FileChange] = field(default_factory=list)  # but for being ignored or not


async def close(
    store: SnapshotStore,
    change: Change,
    activity: Activity,
    ended: float,
    redact: Callable[[str], str],
) -> Change:
    """With the store's lock held. A file that changed after the Unix time `ended` is another's."""
    try:
        after, too_many_new = await store.take(), False
    except TooLarge:
        after, too_many_new = await store.take(new_files=False), True
    head = await store.repository.head()
    files = (await store.compare(change.before, after)).files
    snapshots = store.load(change.before), store.load(after)
    found = await asyncio.to_thread(_sort, files, *snapshots, activity, ended)
    if not_its_own := [*found.others, *found.only_copies, *found.unchanged]:
        after = await store.without(after, not_its_own)
    activity.changed = {f"{store.directory}/{one.path}" for one in found.own}
    beside = (one.agent for one in activity.beside if one.directory == store.directory)
    leftovers = Leftovers(
        head,
        activity.pushed,
        outside=names_of(found.outside, redact),
        lost=names_of(found.lost, redact),
        others=names_of([one.path for one in found.others], redact),
        only_copies=names_of([one.path for one in found.only_copies], redact),
        beside=() if activity.names_all else tuple(dict.fromkeys(beside)),
        too_many_new=too_many_new,
    )
    size = await store.measure(change.before, after) if found.own else Size()
    size = replace(size, files=size.files or len(found.own))  # git sees few changes of mode
    return replace(change, after=after, size=size, leftovers=leftovers, ended=ended)


async def absorb(store: SnapshotStore, before: str, since: float) -> str:
    """With the lock held: the first snapshot, as if it had had the files written since then."""
    files = (await store.compare(before, await store.take())).inverse().files

    def written_since() -> list[FileChange]:
        return [one for one in files if _facts(f"{store.directory}/{one.path}")[2] > since]

    later = await asyncio.to_thread(written_since)
    return await store.without(before, later) if later else before


def _sort(
    files: Sequence[FileChange], old: Snapshot, new: Snapshot, activity: Activity, ended: float
) -> _Sorted:
    directory, was_left_out, is_left_out = activity.directory, set(old.left_out), set(new.left_out)
    lost = [path for path in old.left_out if not os.path.lexists(f"{directory}/{path}")]
    outside, saved = activity.changed_outside(), {one.old.blob for one in files if one.old}
    may_have_moved_in = bool(lost) or not all(map(os.path.lexists, outside))
    named = (path for path in old.left_out if f"{directory}/{path}" in activity.writes)
    lost += (path for path in named if _facts(f"{directory}/{path}")[2] > activity.began)
    found = _Sorted(lost, outside)
    for change in files:
        size, modified, touched = _facts(f"{directory}/{change.path}")
        is_unsaved = change.new is None and is_among(change.path, is_left_out) and touched
        is_older = change.old is None and modified < activity.began - CLOCK_SECONDS
        if change.old is None and is_among(change.path, was_left_out):
            found.unchanged.append(change)
        elif is_unsaved:
            (found.only_copies if size > MAX_SAVED_BYTES else found.unchanged).append(change)
        # A time in the future is from another machine's clock.
        elif activity.disowns(change.path) or ended < touched <= time.time():
            found.others.append(change)
        elif may_have_moved_in and is_older and change.new and change.new.blob not in saved:
            found.only_copies.append(change)
        else:
            found.own.append(change)
    return found


def _facts(path: str) -> tuple[int, float, float]:
    """Its size, when its contents last changed, and when anything about it did."""
    with suppress(OSError):
        status = os.lstat(path)
        return status.st_size, status.st_mtime, status.st_ctime
    return 0, 0, 0
