"""One directory's snapshots: a bare repository, whose index follows that directory.

Git keeps the files. What it cannot record goes in a manifest, whose digest is the snapshot's id.
Every method raises `GitError` or `OSError`. Hold `lock` around `take`, `without` and `contents`.
"""

import asyncio
import errno
import hashlib
import os
import shutil
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from agend.git import Git, GitError, Size, is_repository
from agend.snapshots.ignores import IgnoreRules
from agend.snapshots.scan import MB, Scan
from agend.snapshots.states import Difference, FileChange, Snapshot, Version, git_mode
from memory.files import write_atomically

SPARE_DISK_BYTES = 200 * MB  # the database needs it more
# Bytes are saved as they are, whatever the directory's own attributes say.
ATTRIBUTES = "* -text -eol -ident -filter -working-tree-encoding\n"
PACKING_SECONDS = 3_600
_SETTINGS = {
    "index.version": "4",
    "core.protectNTFS": "false",
    "gc.cruftPacks": "false",  # so that `prune` alone decides what goes
    # Packing is for the space that small files waste, and must not take the agents' processor.
    "pack.window": "0",
    "pack.compression": "1",
    "pack.threads": "1",
}


def folder_name(directory: Path) -> str:
    return hashlib.sha256(os.fsencode(directory)).hexdigest()[:16]


class SnapshotStore:
    def __init__(
        self, folder: Path, directory: Path, env: Mapping[str, str], private: Iterable[Path] = ()
    ) -> None:
        """`directory` and the `private` paths, which are never saved, have their links resolved."""
        self.folder, self.directory = folder, directory
        self.lock = asyncio.Lock()
        self.grown = 0  # bytes read into it, for whoever watches its size
        self.repository = Git.at(directory, env)  # the person's, if there is one
        ours = Git.at(directory, env, **_SETTINGS).using(GIT_DIR=folder, GIT_WORK_TREE=directory)
        self._with_personal_ignores = ours
        self._index = ours.using(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        # Trees can be read and compared even when the directory has been deleted.
        self.git = replace(self._index, directory=folder).using(GIT_WORK_TREE=folder)
        self._private = {str(p.relative_to(directory)) for p in private if directory in p.parents}
        self._recent: set[str] = set()
        self._rules_changed = True  # for all that is known

    @property
    def exists(self) -> bool:
        return (self.folder / "info" / "attributes").exists()  # which is written last

    @property
    def tidied(self) -> float:
        """When, or else when it was made."""
        mark = self.folder / "tidied"
        return (mark if mark.exists() else self.folder / "HEAD").stat().st_mtime

    def has(self, snapshot_id: str) -> bool:
        return (self.folder / "manifests" / snapshot_id).exists()

    async def take(self, *, new_files: bool = True) -> str:
        """Raises `TooLarge`, and is then as it was."""
        await self._create()
        if not self.directory.is_dir():
            return self._save(Snapshot(await self.git.line("mktree")))
        with suppress(GitError):  # a file may have changed just as git was reading it
            return await self._take(new_files)
        try:
            return await self._take(new_files)
        except GitError:  # if the index was the cause, the next one starts without it
            (self.folder / "latest").unlink(missing_ok=True)
            raise

    async def follow_ignore_rules(self) -> None:
        """Drop the files that have come to be ignored, and add those tracked in spite of that.

        It is too slow to be part of `take`, and takes the lock only if it finds any.
        """
        left_out = set(self._latest().left_out) - {".git"}
        is_stale, self._rules_changed = self._rules_changed, False
        if not (left_out or is_stale):
            return
        rules = await self._rules()
        excepted = set(await rules.exceptions())
        saved = await self._index.listing("ls-files", "-z") if is_stale or excepted else []
        dropped = await rules.among(saved) - excepted if is_stale else set()
        if dropped or excepted.difference(saved):
            async with self.lock:
                scan, latest = Scan(self.directory, self._private), self._latest()
                await scan.known(excepted.difference(saved))
                scan.gone += dropped
                self._save(await self._record(scan, latest), is_latest=True)

    def load(self, snapshot_id: str) -> Snapshot:
        return Snapshot.loads((self.folder / "manifests" / snapshot_id).read_text())

    async def compare(self, before: str, after: str) -> Difference:
        old, new = self.load(before), self.load(after)
        records = await self.git.listing("diff-tree", "-r", "-z", old.tree, new.tree)
        files = await asyncio.to_thread(_changes_in, records, old, new)
        remoded = {path for path, _ in old.modes.items() ^ new.modes.items()} - files.keys()
        for record in await self.git.listing("ls-tree", "-r", "-z", new.tree) if remoded else ():
            about, path = record.split("\t", 1)
            if path in remoded:
                mode, _, blob = about.split()
                files[path] = FileChange(path, *(_version(s, path, mode, blob) for s in (old, new)))
        ordered = tuple(files[path] for path in sorted(files))
        return Difference(ordered, frozenset(old.folders), frozenset(new.folders))

    async def measure(self, before: str, after: str) -> Size:
        trees = self.load(before).tree, self.load(after).tree
        return Size.of(await self.git.line("diff-tree", "-r", "-M", "--shortstat", *trees))

    async def without(self, after: str, changes: Collection[FileChange]) -> str:
        """The snapshot that there would have been without these changes."""
        snapshot = self.load(after)
        paths = {change.path for change in changes}
        modes = {path: mode for path, mode in snapshot.modes.items() if path not in paths}
        modes |= _unusual({one.path: one.old.mode for one in changes if one.old})
        entries = [f"0 {'0' * 40}\t{one.path}" for one in changes if not one.old]
        entries += (_entry(one.old, one.path) for one in changes if one.old)
        async with self._scratch() as (git, _):
            await git.run("read-tree", snapshot.tree)
            await git.run("update-index", "--replace", "-z", "--index-info", given=entries)
            return self._save(replace(snapshot, tree=await git.line("write-tree"), modes=modes))

    @asynccontextmanager
    async def contents(self, versions: Iterable[Version]) -> AsyncIterator[Path]:
        """A folder with a plain file for each, named after its blob."""
        entries = {f"100644 {one.blob}\t{one.blob}" for one in versions}
        async with self._scratch() as (git, scratch):
            await git.run("update-index", "-z", "--index-info", given=sorted(entries))
            await git.run("checkout-index", "--all", f"--prefix={scratch}/")
            yield scratch

    async def tidy(self, kept: Callable[[], Collection[str]]) -> None:
        """Forget every other snapshot, and pack what is left. It takes the lock, but briefly."""
        async with self.lock:
            await self._keep_only(kept())
        await replace(self.git, timeout=PACKING_SECONDS).run(
            "gc", "--quiet", "--force", "--no-prune"
        )
        (self.folder / "tidied").touch()
        async with self.lock:
            await self._keep_only(kept())
            await self.git.run("prune", "--expire=now")

    async def size(self) -> int:
        lines = (await self.git.run("count-objects", "-v")).text.splitlines()
        return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith("size"))

    async def _take(self, new_files: bool) -> str:
        latest = self._latest()
        scan = await self._scan(is_first=not latest.tree, new_files=new_files)
        return self._save(await self._record(scan, latest), is_latest=True)

    async def _create(self) -> None:
        if not self.exists:
            await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)
            self.folder.mkdir(mode=0o700, parents=True)
            plain = replace(self.repository, directory=self.folder)
            await plain.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
            write_atomically(self.folder / "info" / "attributes", ATTRIBUTES)
        (self.folder / "index.lock").unlink(missing_ok=True)  # from a git that was killed
        if not (self.folder / "latest").exists():
            (self.folder / "index").unlink(missing_ok=True)

    async def _keep_only(self, kept: Collection[str]) -> None:
        trees = {self._latest().tree}
        for manifest in self.folder.glob("manifests/*"):
            if manifest.name in kept:
                trees.add(self.load(manifest.name).tree)
            else:
                manifest.unlink()
        listing = (f"040000 tree {tree}\t{tree}" for tree in trees if tree)
        root = await self.git.line("mktree", "-z", given=listing)
        await self.git.run("update-ref", "refs/kept", root)

    async def _rules(self) -> IgnoreRules:
        return await IgnoreRules.of(self.repository, self._with_personal_ignores)

    async def _scan(self, *, is_first: bool, new_files: bool) -> Scan:
        scan = Scan(self.directory, self._private)
        rules = await self._rules()

        async def look_for_new() -> None:
            listed = await self._index.listing("ls-files", "-z", "--others", "--directory")
            paths = [path.removesuffix("/") for path in listed]
            if new_files:
                await scan.unknown(paths, rules.among)
            else:
                scan.left_out.update(paths)

        # Each takes about as long as the other, and neither is left running if one fails.
        listing = self._index.listing("diff-files", "-z", "--name-only")
        changed, failure = await asyncio.gather(listing, look_for_new(), return_exceptions=True)
        if isinstance(changed, BaseException):
            raise changed
        if failure:
            raise failure
        known = {*changed, *self._recent, *(await rules.exceptions() if is_first else ())}
        await scan.unknown(await scan.known(known - scan.modes.keys()), rules.among)
        return scan

    async def _record(self, scan: Scan, latest: Snapshot) -> Snapshot:
        if scan.size and shutil.disk_usage(self.folder).free < scan.size + SPARE_DISK_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        if scan.gone:
            await self._index.run("update-index", "--force-remove", *update[-2:], given=scan.gone)
        if scan.modes:
            await self._index.run(*update, given=sorted(scan.modes))
        is_same = latest.tree and not (scan.gone or scan.modes)
        tree = latest.tree if is_same else await self._index.line("write-tree")
        stale = {*scan.gone, *scan.modes}
        self._recent = self._recent - stale | scan.recent
        self._rules_changed |= any(path.endswith(".gitignore") for path in stale)
        self.grown += scan.size
        modes = {path: mode for path, mode in latest.modes.items() if path not in stale}
        # Git passes over a `.git` once it has files from beside it.
        repositories = {".git", *(path for path in latest.left_out if path.endswith("/.git"))}
        left_out = {path for path in repositories if is_repository(self.directory / path)}
        left_out |= scan.left_out - scan.modes.keys()
        return Snapshot(tree, modes | _unusual(scan.modes), sorted(scan.folders), sorted(left_out))

    def _latest(self) -> Snapshot:
        """What the index holds."""
        with suppress(FileNotFoundError, ValueError):
            return Snapshot.loads((self.folder / "latest").read_text())
        return Snapshot()

    def _save(self, snapshot: Snapshot, *, is_latest: bool = False) -> str:
        manifest = snapshot.dumps()
        snapshot_id = hashlib.sha256(manifest.encode()).hexdigest()[:32]
        if not (path := self.folder / "manifests" / snapshot_id).exists():
            write_atomically(path, manifest)
        if is_latest:
            write_atomically(self.folder / "latest", manifest)
        return snapshot_id

    @asynccontextmanager
    async def _scratch(self) -> AsyncIterator[tuple[Git, Path]]:
        """An empty folder, and git with an empty index in it."""
        for stale in self.folder.glob("scratch-*"):  # from a run that was killed
            await asyncio.to_thread(shutil.rmtree, stale, ignore_errors=True)
        folder = Path(mkdtemp(dir=self.folder, prefix="scratch-"))
        try:
            yield self.git.using(GIT_INDEX_FILE=folder / "index"), folder
        finally:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _changes_in(records: list[str], old: Snapshot, new: Snapshot) -> dict[str, FileChange]:
    files = {}
    for about, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = about.removeprefix(":").split()
        versions = _version(old, path, old_mode, old_blob), _version(new, path, new_mode, new_blob)
        files[path] = FileChange(path, *versions)
    return files


def _version(snapshot: Snapshot, path: str, octal_mode: str, blob: str) -> Version | None:
    mode = int(octal_mode, 8)
    return Version(blob, snapshot.modes.get(path, mode)) if mode else None


def _unusual(modes: Mapping[str, int]) -> dict[str, int]:
    return {path: mode for path, mode in modes.items() if mode != git_mode(mode)}


def _entry(version: Version, path: str) -> str:
    return f"{git_mode(version.mode):o} {version.blob}\t{path}"
