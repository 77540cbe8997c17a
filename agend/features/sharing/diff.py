"""/diff: what changed in an agent's directory since the last commit."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from agend.git import MAX_OUTPUT_BYTES, Git, GitError
from agend.features.sharing.boundary import Boundary
from agend.features.sharing.copies import keep
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.fleet.store import persist
from agend.fleet.tables import Call, Command
from agend.locales import Translator
from agend.wording import clip

INLINE_CHARS = 2_500  # with the heading, one Telegram message
NAMES_SHOWN = 15
NAME_CHARS = 80
# Plumbing, which writes nothing and ignores the person's taste in colours and prefixes.
_COMPARE = ("diff-index", "--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules")


@dataclass(frozen=True, slots=True)
class Changes:
    files: int
    added: int
    removed: int
    patch: str
    whole: bool
    untracked: Sequence[str]
    hidden: Sequence[str]


def diff_command(call: Call) -> None:
    agent = call.fleet.agent_named(call.args) if call.args else call.agent
    call.fleet.spawn(partial(_show, call, agent))


async def changes_in(git: Git, boundary: Boundary) -> Changes:
    empty_tree = ("hash-object", "-t", "tree", os.devnull)
    base = await git.resolve("HEAD") or (await git.run(*empty_tree)).text.strip()
    listing = await git.run(*_COMPARE, "--numstat", "-z", base, "--", ".")
    if not listing.whole:  # a secrets file could be among those not listed
        raise GitError("too many files have changed")
    rows = [record.split("\t", 2) for record in listing.records]
    hidden = [name for *_, name in rows if boundary.hides(PurePath(name))]
    exclusions = [f":(exclude,literal){name}" for name in hidden]
    patch = await git.run(*_COMPARE, "--patch", base, "--", ".", *exclusions)
    others = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
    untracked = (await git.run(*others, "--no-empty-directory")).records
    counts = [row for row in rows if row[2] not in hidden]
    return Changes(
        files=len(counts),
        added=sum(int(row[0]) for row in counts if row[0].isdecimal()),  # a binary file has "-"
        removed=sum(int(row[1]) for row in counts if row[1].isdecimal()),
        # Half of a secret would not be recognised, so a line that was cut is dropped.
        patch=patch.text if patch.whole else patch.text.rpartition("\n")[0],
        whole=patch.whole,
        untracked=[name for name in untracked if not boundary.hides(PurePath(name))],
        hidden=hidden + [name for name in untracked if boundary.hides(PurePath(name))],
    )


async def _show(call: Call, agent: Agent) -> None:
    fleet, boundary = call.fleet, Boundary.around(agent)
    try:
        changes = await changes_in(
            await Git.inside(boundary.directory, fleet.backends.env), boundary
        )
    except GitError as error:
        problem = fleet.text(_why(boundary, error), path=boundary.directory, reason=error)
        await persist(fleet.db, partial(call.reply, problem))
        return
    heading = _heading(fleet, changes)
    patch = await asyncio.to_thread(fleet.redact, changes.patch)
    if len(patch) <= INLINE_CHARS:
        await persist(fleet.db, partial(call.reply, heading, code=patch))
    else:
        file = await asyncio.to_thread(keep, fleet.home, f"{agent.name}.diff", patch.encode())
        await persist(fleet.db, partial(call.reply, heading, files=(file,)))


def _why(boundary: Boundary, error: GitError) -> str:
    if not boundary.directory.exists():  # it is made at the agent's first turn
        return "cooperation.no_directory"
    is_plain_folder = "not a git repository" in str(error)
    return "cooperation.no_repository" if is_plain_folder else "cooperation.no_diff"


def _heading(fleet: Fleet, changes: Changes) -> str:
    text, lines = fleet.text, []
    if changes.files:
        sizes = {"count": changes.files, "added": changes.added, "removed": changes.removed}
        lines.append(text("cooperation.changed", **sizes))
    if not changes.whole:
        lines.append(text("cooperation.diff_cut", limit=MAX_OUTPUT_BYTES >> 20))
    for title, names in (("untracked", changes.untracked), ("left_out", changes.hidden)):
        if names:
            shown = [clip(fleet.redact(_printable(n)), NAME_CHARS) for n in names[:NAMES_SHOWN]]
            lines += [text(f"cooperation.{title}"), *(f"• {name}" for name in shown)]
            lines += _more(text, len(names) - len(shown))
    return "\n".join(lines) or text("cooperation.no_changes")


def _more(text: Translator, count: int) -> list[str]:
    return [text("cooperation.more", count=count)] if count else []


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def install(fleet: Fleet) -> None:
    fleet.tables.commands["diff"] = Command(diff_command, "cooperation.diff_command")
