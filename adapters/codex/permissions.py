"""What each permission level means in Codex's terms."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from adapters.codex.escalation import has_network
from adapters.session import Access, Json, Permissions

PROFILE = "agend"
STANDBY_PROFILE = "agend_ask"
# Git runs what these say, later and outside the sandbox.
GIT_GUARDED = ("hooks", "config")
# Codex keeps these read-only by itself, unless a rule says otherwise.
CODEX_GUARDED = (".agents", ".aws", ".codex")
# Words and quotes only: nothing that a shell would expand, redirect or chain.
PLAIN_COMMAND = re.compile(r"[\w ./,:@+'\"-]+")
READ_OPTIONS = {"cat": r"-n", "head": r"-n|-?\d+", "tail": r"-n|[-+]?\d+", "sed": r"-n|[\d,]+p"}


def thread_permissions(access: Access, directory: Path, scratch: Path | None) -> tuple[Json, Json]:
    """Parameters and configuration for a thread. A resumed thread needs both again."""
    if access.level is Permissions.FULL:
        return {"approvalPolicy": "never", "sandbox": "danger-full-access"}, {}
    if not access.sandboxed:  # so every command and patch asks
        asking = {"approvalPolicy": "untrusted", "approvalsReviewer": "user"}
        return asking | {"sandbox": "danger-full-access"}, {}
    policy = "untrusted" if access.level is Permissions.ASK else "on-request"
    is_online = has_network(access)
    profile = {
        "extends": ":workspace",
        "filesystem": _filesystem(access, directory, scratch),
        "network": {"enabled": is_online},
    }
    return (
        {"approvalPolicy": policy, "approvalsReviewer": "user", "permissions": PROFILE},
        {f"permissions.{PROFILE}": profile, "features.exec_permission_approvals": not is_online},
    )


def standby_profile(access: Access, directory: Path, scratch: Path | None) -> Json:
    """Configuration for going to ASK later. A loaded thread can select a profile, not add one."""
    asking = replace(access, level=Permissions.ASK, sandboxed=True)
    _, config = thread_permissions(asking, directory, scratch)
    is_confined = access.sandboxed and access.level is not Permissions.FULL
    return {
        f"permissions.{STANDBY_PROFILE}": config[f"permissions.{PROFILE}"],
        # Codex cannot reload a configuration that has profiles and names none as its default.
        "default_permissions": PROFILE if is_confined else STANDBY_PROFILE,
    }


def may_write_unasked(access: Access, paths: Iterable[str], directory: Path) -> bool:
    files = [directory / path for path in paths]
    return bool(files) and all(
        _is_inside(file, access.writable) or _is_free_without_sandbox(access, file, directory)
        for file in files
    )


def is_free_read(access: Access, command: str, directory: Path) -> bool:
    """Whether a command only prints files that may be read unasked, as when loading a skill."""
    if not PLAIN_COMMAND.fullmatch(command):
        return False
    try:
        program, *words = shlex.split(command)
    except ValueError:
        return False
    if program not in READ_OPTIONS:
        return False
    options = 0
    while options < len(words) and re.fullmatch(READ_OPTIONS[program], words[options]):
        options += 1
    if program == "sed" and not (options and words[options - 1].endswith("p")):
        return False  # its first operand would be a script
    return bool(words[options:]) and all(
        not word.startswith("-")
        and _is_inside(directory / word, (*access.read_only, *access.writable))
        and not _is_inside(directory / word, access.secret)
        for word in words[options:]
    )


def is_git(path: Path) -> bool:
    return path.is_file() or (path / "HEAD").is_file()  # the sandbox can leave an empty `.git`


def git_folders(directory: Path) -> list[Path]:
    """The folders that a commit in `directory` writes to, the shared one last."""
    link = next(filter(is_git, (p / ".git" for p in (directory, *directory.parents))), None)
    if link is None or link.is_dir():
        return [link] if link else []
    try:
        own = (link.parent / link.read_text().removeprefix("gitdir:").strip()).resolve()
    except (OSError, ValueError):
        return []
    if not (own / "HEAD").is_file():
        return []
    # Not read from `commondir`, which the agent can write.
    return [own, own.parent.parent] if own.parent.name == "worktrees" else [own]


def _filesystem(access: Access, directory: Path, scratch: Path | None) -> Json:
    git = git_folders(directory)
    pinned = _pinned((*access.secret, *access.read_only), directory)
    shared = {":slash_tmp": "read", ":tmpdir": "read"}
    beside_secrets = []
    if access.level is Permissions.ASK:
        # Codex keeps even an allowed command in this sandbox, so it is as wide as an Allow means.
        shared = dict.fromkeys([*shared, "~"], "write")
        beside_secrets = [p.parent for p in access.secret if not _is_inside(p, [directory])]
    rules = (
        ("read", beside_secrets),
        ("write", [*pinned, *git, *access.writable, *filter(None, [access.cache, scratch])]),
        ("read", [*(f / name for f in git[-1:] for name in GIT_GUARDED), *access.read_only]),
        ("deny", access.secret),
    )
    modes = {path.resolve(): mode for mode, group in rules for path in group}
    # The sandbox guards a missing path with a placeholder, and fails if its folder is read-only.
    folders = modes | {directory: "write"}
    usable = (
        path
        for path, mode in modes.items()
        if mode == "write" or path.exists() or _mode_around(path, folders) != "read"
    )
    # A path with a mode is a glob if it has `[`, `*` or `?` in it. One with a table never is.
    return shared | {str(path): {".": modes[path]} for path in usable}


def _mode_around(path: Path, modes: dict[Path, str]) -> str | None:
    return next((modes[folder] for folder in path.parents if folder in modes), None)


def _pinned(guarded: tuple[Path, ...], directory: Path) -> list[Path]:
    """The folders between the directory and what is guarded in it.

    Rules go by path, so renaming one of these would carry a file out from under its rule. A folder
    that has a rule of its own is a mount point, which cannot be renamed.
    """
    closed = (*guarded, *(directory / name for name in CODEX_GUARDED))
    return [
        folder
        for path in guarded
        for folder in path.resolve().parents
        if directory in folder.parents and not _is_inside(folder, closed)
    ]


def _is_free_without_sandbox(access: Access, file: Path, directory: Path) -> bool:
    """A patch that the sandbox would have let through, had it been able to run."""
    if access.sandboxed or access.level is not Permissions.WORKSPACE:
        return False
    is_guarded = _is_inside(file, (*access.secret, *access.read_only))
    if is_guarded or not _is_inside(file, [directory]):
        return False
    return {".git", *CODEX_GUARDED}.isdisjoint(
        file.resolve().relative_to(directory.resolve()).parts
    )


def _is_inside(path: Path, roots: Iterable[Path]) -> bool:
    return any(path.resolve().is_relative_to(root.resolve()) for root in roots)
