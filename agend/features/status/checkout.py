"""What a directory has checked out, quickly enough for a command that cannot wait."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from agend.git import Git, Head
from memory.repository import repository_of
from memory.text import visible

SHORT_COMMIT_CHARS = 7

_HEAD = re.compile(r"ref: refs/heads/(?P<branch>\S+)|(?P<commit>[0-9a-f]{40}|[0-9a-f]{64})")
_IN_REFTABLE = "ref: refs/heads/.invalid"  # the real one is in a format that only git reads


def checked_out(directory: Path, env: Mapping[str, str]) -> Head:
    """Its branch, or else its short commit. Neither outside a repository."""
    # Unlike `Path.is_dir`, it raises for no folder that may not be entered.
    repository = repository_of(directory) if os.path.isdir(directory) else None  # noqa: PTH112
    head = repository.head() if repository else ""
    if head == _IN_REFTABLE:
        git = Git.at(directory, env)
        branch = git.ask_now("branch", "--show-current")
        return Head(branch, "" if branch else git.ask_now("rev-parse", "--short", "HEAD"))
    if found := _HEAD.fullmatch(head):
        return Head(visible(found["branch"] or ""), (found["commit"] or "")[:SHORT_COMMIT_CHARS])
    return Head()
