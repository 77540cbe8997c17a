"""A store's index, which follows one directory, so that a snapshot reads only what has changed."""

import asyncio
import errno
import os
import shutil
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agend.git import Git, GitError, is_repository
from agend.snapshots.ignores import IgnoreRules
from agend.snapshots.scan import MB, Scan
from agend.snapshots.states import Snapshot, unusual_modes
from memory.files import write_atomically

SPARE_DISK_BYTES = 200 * MB  # the database needs it more
SETTINGS = {
    "index.version": "4",
    "core.protectNTFS": "false",
    "core.splitIndex": "true",  # halves the cost of a small change
    "splitIndex.sharedIndexExpire": "1.hour.ago",
}


@dataclass(eq=False, repr=False)
class DirectoryIndex:
    folder: Path  # the store's
    git: Git  # on this index, in the directory
    repository: Git  # the person's, if there is one
    plain: Git  # for the ignore rules that hold without a repository
    private: Container[str]  # never saved
    grown: int = 0  # bytes read into the store, for whoever watches its size
    _recent: dict[str, int] = field(default_factory=dict)
    _rules_changed: bool = True  # for all that is known

    @property
    def latest(self) -> Snapshot:
        """What it holds."""
        with suppress(FileNotFoundError, ValueError):
            return Snapshot.loads((self.folder / "latest").read_text())
        return Snapshot()

    async def refresh(self, *, new_files: bool) -> Snapshot:
        (self.folder / "index.lock").unlink(missing_ok=True)  # from a git that was killed
        if not self.latest.tree:
            (self.folder / "index").unlink(missing_ok=True)
        with suppress(GitError):  # a file may have changed just as git was reading it
            return await self._record(await self._scan(new_files))
        try:
            return await self._record(await self._scan(new_files))
        except GitError:  # if the index was the cause, the next try starts without it
            (self.folder / "latest").unlink(missing_ok=True)
            raise

    async def follow_ignore_rules(self, lock: asyncio.Lock) -> None:
        """Drop the files that have come to be ignored, and add those tracked in spite of that.

        It is too slow to be part of `refresh`, and takes the lock only if it finds any.
        """
        is_stale, self._rules_changed = self._rules_changed, False
        if not (is_stale or set(self.latest.left_out) - {".git"}):
            return
        rules = await IgnoreRules.of(self.repository, self.plain)
        excepted = set(await rules.exceptions())
        saved = await self.git.listing("ls-files", "-z") if is_stale or excepted else []
        dropped = await rules.among(saved) - excepted if is_stale else set()
        if dropped or excepted.difference(saved):
            async with lock:
                scan = Scan(self.git.directory, self.private, recent=self._recent)
                await scan.known(excepted.difference(saved))
                scan.gone += dropped
                await self._record(scan)

    async def _scan(self, new_files: bool) -> Scan:
        scan = Scan(self.git.directory, self.private)
        rules = await IgnoreRules.of(self.repository, self.plain)

        async def look_for_new() -> None:
            listed = await self.git.listing("ls-files", "-z", "--others", "--directory")
            paths = [path.removesuffix("/") for path in listed]
            if new_files:
                await scan.unknown(paths, rules.among)
            else:
                scan.left_out.update(paths)

        # Each takes about as long as the other, and neither is left running if one fails.
        listing = self.git.listing("diff-files", "-z", "--name-only")
        changed, failure = await asyncio.gather(listing, look_for_new(), return_exceptions=True)
        if isinstance(changed, BaseException):
            raise changed
        if failure:
            raise failure
        known = {*changed, *await scan.remoded(self._recent)}
        known.update(() if self.latest.tree else await rules.exceptions())
        await scan.unknown(await scan.known(known - scan.modes.keys()), rules.among)
        return scan

    async def _record(self, scan: Scan) -> Snapshot:
        if scan.size and shutil.disk_usage(self.folder).free < scan.size + SPARE_DISK_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if scan.gone:
            await self.git.run("update-index", "--force-remove", "-z", "--stdin", given=scan.gone)
        if scan.modes:
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            await self.git.run(*update, given=sorted(scan.modes))
        latest, stale = self.latest, {*scan.gone, *scan.modes}
        tree = await self.git.line("write-tree") if stale or not latest.tree else latest.tree
        modes = {path: mode for path, mode in latest.modes.items() if path not in stale}
        # Git passes over a `.git` once it has files from beside it.
        repositories = {".git", *(path for path in latest.left_out if path.endswith("/.git"))}
        left_out = {path for path in repositories if is_repository(scan.directory / path)}
        left_out |= scan.left_out - scan.modes.keys()
        modes |= unusual_modes(scan.modes)
        snapshot = Snapshot(tree, modes, sorted(scan.folders), sorted(left_out))
        write_atomically(self.folder / "latest", snapshot.dumps())
        self._recent, self.grown = scan.recent, self.grown + scan.size
        self._rules_changed |= any(path.endswith(".gitignore") for path in stale)
        return snapshot
