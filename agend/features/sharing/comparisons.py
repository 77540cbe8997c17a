"""What /diff can compare, and the patch of each without its secrets files."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from agend.features.sharing.policy import FilePolicy
from agend.git import MAX_OUTPUT_BYTES, Git, Size
from agend.snapshots.scan import MAX_SAVED_BYTES, is_placeholder

NEW_FILES_SHOWN = 1_000
USUAL_BASES = ("main", "master", "trunk", "develop")
# Plumbing, which writes nothing and ignores the person's taste in colours and prefixes.
_OPTIONS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules")
_WORKING_TREE = ("-c", f"core.bigFileThreshold={MAX_SAVED_BYTES}", "diff-index", "--relative")


@dataclass(slots=True)
class Comparison:
    files: list[str] = field(default_factory=list)
    size: Size = field(default_factory=Size)  # in which a renamed file counts once
    patch: str = ""  # not redacted yet
    whole: bool = True
    hidden: list[str] = field(default_factory=list)  # they may hold secrets
    unread: list[str] = field(default_factory=list)  # new repositories, and files past the limit

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.hidden or self.unread)

    async def add(self, git: Git, command: Sequence[str], policy: FilePolicy) -> None:
        # Unlike a list of names, this leaves out a file that was only touched.
        counted = await git.listing(*command, *_OPTIONS, "--numstat", "-z", "--", ".")
        names = [record.split("\t", 2)[2] for record in counted]
        shown, hidden = await asyncio.to_thread(_sorted_out, names, policy)
        self.files += shown
        self.hidden += hidden
        if not shown:
            return
        paths = ("--", ".", *(f":(exclude,literal){name}" for name in hidden))
        self.size += Size.of(await git.line(*command, *_OPTIONS, "-M", "--shortstat", *paths))
        if self.whole:
            output = await git.run(*command, *_OPTIONS, "-M", "--patch", *paths)
            # Half of a secret would not be recognised, so a line that was cut is dropped.
            self.patch += output.text if output.whole else output.text.rpartition("\n")[0]
            self.whole = output.whole and len(self.patch) < MAX_OUTPUT_BYTES


async def between(git: Git, old_tree: str, new_tree: str, policy: FilePolicy) -> Comparison:
    comparison = Comparison()
    await comparison.add(git, ("diff-tree", "-r", old_tree, new_tree), policy)
    return comparison


async def since(git: Git, commit: str, policy: FilePolicy) -> Comparison:
    """Up to the files as they are now, new ones included. With no commit, from nothing."""
    nothing = await git.line("hash-object", "-t", "tree", os.devnull)
    comparison = Comparison()
    await comparison.add(git, (*_WORKING_TREE, commit or nothing), policy)
    untracked = await git.listing("ls-files", "-z", "--others", "--exclude-standard")
    untracked = await asyncio.to_thread(_without_placeholders, git.directory, untracked)
    names, hidden = await asyncio.to_thread(_sorted_out, untracked, policy)
    new = dict.fromkeys([name for name in names if not name.endswith("/")][:NEW_FILES_SHOWN])
    comparison.hidden += hidden
    comparison.unread = [name for name in names if name not in new]
    if new:  # in an index of their own, whose entries are out of date and so are read afresh
        prefix = await git.line("rev-parse", "--show-prefix")
        empty = await git.line("hash-object", os.devnull)
        entries = (f"100644 {empty}\t{prefix}{name}" for name in new)
        with TemporaryDirectory(prefix="agend-") as scratch:
            own = git.using(GIT_INDEX_FILE=Path(scratch, "index"))
            await own.run("update-index", "--add", "-z", "--index-info", given=entries)
            await comparison.add(own, (*_WORKING_TREE, nothing), policy)
    return comparison


async def base_of(git: Git) -> tuple[str, str] | None:
    """The branch that this one most lately left, and the commit where it did."""
    branch = (await git.head()).branch
    if branch in USUAL_BASES:
        names = [await git.ask("rev-parse", "--abbrev-ref", "@{upstream}")]
    else:
        named = ("main-worktree/HEAD", "refs/remotes/origin/HEAD")
        names = [await git.ask("symbolic-ref", "--short", "--quiet", ref) for ref in named]
        names += [*USUAL_BASES, *(f"origin/{name}" for name in USUAL_BASES[:2])]
    bases = []
    for name in dict.fromkeys(name for name in names if name and name != branch):
        if commit := await git.ask("merge-base", "--end-of-options", name, "HEAD"):
            bases.append(
                (int(await git.line("rev-list", "--count", f"{commit}..HEAD")), name, commit)
            )
    return min(bases, key=lambda base: base[0])[1:] if bases else None


def _without_placeholders(directory: Path, names: list[str]) -> list[str]:
    real = []
    for name in names:
        with suppress(FileNotFoundError):
            if not is_placeholder(os.lstat(f"{directory}/{name}")):
                real.append(name)
    return real


def _sorted_out(names: list[str], policy: FilePolicy) -> tuple[list[str], list[str]]:
    """Those that may be shown, and the rest."""
    shown: list[str] = []
    hidden: list[str] = []
    for name in names:
        (hidden if policy.hides(name) else shown).append(name)
    return shown, hidden
