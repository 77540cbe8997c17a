"""One directory's snapshots: a bare repository, in which only AgEnD runs git.

Git keeps the files. What it cannot record goes in a manifest, whose digest is the snapshot's id.
Every method raises `GitError` or `OSError`. Hold `lock` around `take`, `without` and `contents`.
"""

import asyncio
import hashlib
import os
import shutil
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from agend.git import Git, Size
from agend.snapshots import index
from agend.snapshots.index import DirectoryIndex
from agend.snapshots.states import (
    Difference,
    FileChange,
    Snapshot,
    Version,
    git_mode,
    unusual_modes,
)
from memory.files import write_atomically

# Bytes are saved as they are, whatever the directory's own attributes say.
ATTRIBUTES = "* -text -eol -ident -filter -working-tree-encoding\n"
_NO_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
PACKING_SECONDS = 3_600
_SETTINGS = {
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
        self.repository = Git.at(directory, env)  # the person's, if there is one
        # Trees can be read and compared even when the directory has been deleted.
        own = Git.at(folder, env, **_SETTINGS)
        self.git = own.using(GIT_DIR=folder, GIT_WORK_TREE=folder, **_NO_CONFIG)
        plain = Git.at(directory, env, **index.SETTINGS).using(
            GIT_DIR=folder, GIT_WORK_TREE=directory
        )
        inside = {str(path.relative_to(directory)) for path in private if directory in path.parents}
        self.index = DirectoryIndex(
            folder, plain.using(**_NO_CONFIG), self.repository, plain, inside
        )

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
        return self._save(await self.index.refresh(new_files=new_files))

    async def follow_ignore_rules(self) -> None:
        await self.index.follow_ignore_rules(self.lock)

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
        modes |= unusual_modes({one.path: one.old.mode for one in changes if one.old})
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

    async def _create(self) -> None:
        if not self.exists:
            await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)
            self.folder.mkdir(mode=0o700, parents=True)
            plain = replace(self.repository, directory=self.folder)
            await plain.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
            write_atomically(self.folder / "info" / "attributes", ATTRIBUTES)

    async def _keep_only(self, kept: Collection[str]) -> None:
        trees = {self.index.latest.tree}
        for manifest in self.folder.glob("manifests/*"):
            if manifest.name in kept:
                trees.add(self.load(manifest.name).tree)
            else:
                manifest.unlink()
        listing = (f"040000 tree {tree}\t{tree}" for tree in trees if tree)
        root = await self.git.line("mktree", "-z", given=listing)
        await self.git.run("update-ref", "refs/kept", root)

    def _save(self, snapshot: Snapshot) -> str:
        manifest = snapshot.dumps()
        snapshot_id = hashlib.sha256(manifest.encode()).hexdigest()[:32]
        if not (path := self.folder / "manifests" / snapshot_id).exists():
            write_atomically(path, manifest)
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


def _entry(version: Version, path: str) -> str:
    return f"{git_mode(version.mode):o} {version.blob}\t{path}"
