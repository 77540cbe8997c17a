"""An agent's own git worktree: making it, and removing it when that loses nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Self

from agend.git import Git

BRANCH_PREFIX = "agend/"
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")


class Loss(StrEnum):
    """What removing a worktree would cost."""

    UNCOMMITTED = auto()
    UNMERGED = auto()
    IGNORED = auto()  # only files such as `.env` or `node_modules`, which the person may not miss


async def add(source: Path, directory: Path, branch: str, env: Mapping[str, str]) -> None:
    git = await Git.inside(source, env)
    if await git.resolve(f"refs/heads/{branch}"):
        await git.run("worktree", "add", "--quiet", str(directory), branch)
    else:
        await git.run("worktree", "add", "--quiet", "-b", branch, str(directory))


@dataclass(frozen=True, slots=True)
class Worktree:
    git: Git  # at its top
    branch: str
    loss: Loss | None
    names: list[str]  # the files or commits at stake

    @classmethod
    async def inspect(cls, directory: Path, env: Mapping[str, str]) -> Self | None:
        """None unless the directory is in a linked worktree. Raises `GitError`."""
        git = await Git.inside(directory, env)
        if await git.line("rev-parse", "--git-dir") == await git.line(
            "rev-parse", "--git-common-dir"
        ):
            return None
        git = replace(git, directory=Path(await git.line("rev-parse", "--show-toplevel")))
        branch = (await git.head()).branch
        entries = await git.listing(*_STATUS, "--untracked-files=normal", "--ignored=matching")
        ignored = [entry[3:] for entry in entries if entry.startswith("!!")]
        # Git has been told not to look at these, so it cannot say whether they have changed.
        flagged = await git.listing("ls-files", "-z", "-v")
        unwatched = (entry[2:] for entry in flagged if not entry.startswith("H "))
        ignored += (name for name in unwatched if os.path.lexists(git.directory / name))
        if changed := [entry[3:] for entry in entries if not entry.startswith("!!")]:
            return cls(git, branch, Loss.UNCOMMITTED, changed)
        # A branch that is only pushed is not merged.
        others = (f"--exclude={branch}", "--branches", f"--exclude=*/{branch}", "--remotes")
        log = ("log", "-z", "--no-show-signature", "--format=%s", "HEAD", "--not", *others, "--")
        if commits := await git.listing(*log):
            return cls(git, branch, Loss.UNMERGED, commits)
        return cls(git, branch, Loss.IGNORED if ignored else None, ignored)

    async def remove(self, source: Path) -> None:
        """Never by force: git makes its own check, and keeps a branch that is not merged."""
        git = replace(self.git, directory=source)
        await git.run("worktree", "remove", str(self.git.directory))
        if self.branch.startswith(BRANCH_PREFIX):
            await git.ask("branch", "--delete", self.branch)
