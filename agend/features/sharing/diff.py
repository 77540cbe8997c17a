"""/diff: what changed in an agent's directory since the last commit."""

import asyncio
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from agend.background import Background
from agend.features.sharing.copies import Copies
from agend.features.sharing.policy import FilePolicy
from agend.features.sharing.scanning import scan
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.spec import Specs
from agend.git import MAX_OUTPUT_BYTES, Git, GitError, Output
from agend.locales import Translator
from agend.wording import clip
from memory.db import Database

INLINE_CHARS = 2_500  # with the heading, one Telegram message
NAMES_SHOWN = 15
NAME_CHARS = 80
# Plumbing, which writes nothing and ignores the person's taste in colours and prefixes.
_COMPARE = ("diff-index", "--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
_UNTRACKED = ("ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")


@dataclass(slots=True)
class ChangedFiles:
    count: int = 0
    added: int = 0
    removed: int = 0
    hidden: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    hidden_untracked: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class DiffCommand:
    copies: Copies
    db: Database
    text: Translator
    redact: Callable[[str], str]
    specs: Specs
    background: Background
    env: Mapping[str, str]

    def install(self, commands: Commands) -> None:
        commands.add("diff", self._ask, "sharing.diff_command", Group.DAILY, "[AGENT]")

    def _ask(self, call: Call) -> None:
        self.background.spawn(partial(self._show, call, call.subject(call.args) or call.agent))

    async def _show(self, call: Call, agent: Agent) -> None:
        policy = FilePolicy.of(agent, self.specs)
        try:
            files, output = await _compare(await Git.inside(policy.directory, self.env), policy)
            # Half of a secret would not be recognised, so a line that was cut is dropped.
            patch = output.text if output.whole else output.text.rpartition("\n")[0]
            patch = await asyncio.to_thread(scan, self.redact, patch)
            reply = partial(call.reply, self._heading(files, whole=output.whole))
            if len(patch) <= INLINE_CHARS:
                reply = partial(reply, code=patch)
            else:
                file = await self.copies.keep(f"{agent.name}.diff", patch.encode())
                reply = partial(reply, files=(file,))
        except (GitError, OSError) as error:
            problem = self.text(_why(policy, error), path=policy.directory, reason=error)
            reply = partial(call.reply, problem)
        await self.db.persist(reply)

    def _heading(self, files: ChangedFiles, *, whole: bool) -> str:
        text, lines = self.text, []
        if files.count:
            sizes = {"count": files.count, "added": files.added, "removed": files.removed}
            lines.append(text("sharing.changed", **sizes))
        if not whole:
            lines.append(text("sharing.diff_cut", limit=MAX_OUTPUT_BYTES >> 20))
        lists = {"untracked": files.untracked, "left_out": files.hidden + files.hidden_untracked}
        for title, names in lists.items():
            if names:
                lines.append(text(f"sharing.{title}"))
            for name in names[:NAMES_SHOWN]:
                printable = os.fsencode(name).decode(errors="replace")
                lines.append(f"• {clip(self.redact(printable), NAME_CHARS)}")
            if len(names) > NAMES_SHOWN:
                lines.append(text("sharing.more", count=len(names) - NAMES_SHOWN))
        return "\n".join(lines) or text("sharing.no_changes")


async def _compare(git: Git, policy: FilePolicy) -> tuple[ChangedFiles, Output]:
    """The files, and the patch of those that may be shown."""
    empty_tree = ("hash-object", "-t", "tree", os.devnull)
    base = await git.resolve("HEAD") or (await git.run(*empty_tree)).text.strip()
    changed = await git.run(*_COMPARE, "--numstat", "-z", base, "--", ".")
    if not changed.whole:  # a secrets file could be among those not listed
        raise GitError("too many files have changed")
    files = await asyncio.to_thread(_classify, changed, await git.run(*_UNTRACKED, "-z"), policy)
    exclusions = [f":(exclude,literal){name}" for name in files.hidden]
    return files, await git.run(*_COMPARE, "--patch", base, "--", ".", *exclusions)


def _classify(changed: Output, untracked: Output, policy: FilePolicy) -> ChangedFiles:
    files = ChangedFiles()
    for record in changed.records:
        added, removed, name = record.split("\t", 2)
        if policy.hides(name):
            files.hidden.append(name)
            continue
        files.count += 1
        if added.isdecimal():  # a binary file has "-"
            files.added += int(added)
            files.removed += int(removed)
    for name in untracked.records:
        (files.hidden_untracked if policy.hides(name) else files.untracked).append(name)
    return files


def _why(policy: FilePolicy, error: Exception) -> str:
    if not policy.directory.exists():  # it is made at the agent's first turn
        return "sharing.no_directory"
    is_plain_folder = "not a git repository" in str(error)
    return "sharing.no_repository" if is_plain_folder else "sharing.no_diff"
