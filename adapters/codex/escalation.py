"""Requests to go beyond the sandbox: what they would gain, and whether Allow would do anything.

While a profile denies any path, `require_escalated` opens the disk but not the network, and no
answer can add it. Only `with_additional_permissions` does, so the model is told to ask that way.
"""

from pathlib import Path

from adapters.session import Access, Json, Permissions
from adapters.tools.arguments import global_options, operands
from adapters.tools.shell import ShellCommand, commands_in

# These lists grant nothing. A program that is missing from them costs one more model request.
FILE_PROGRAMS = "cat cd chmod cp echo ln ls mkdir mv printf rm rmdir sed tar tee touch true unzip"
LOCAL_GIT = "add branch checkout clean commit config init remote reset rm status switch worktree"

GIT_CONFIG = (
    "In the sandbox `.git/config` is read-only, so `git push -u` pushes but records no upstream, "
    "whatever it prints. Name the remote and branch when you push or pull, or record the upstream "
    "by running `git branch -u` alone with `require_escalated`."
)
NOT_ASKED = "The user has not seen or rejected your last request. "
NO_NETWORK = NOT_ASKED + (
    "Here `require_escalated` never has network access. Run the command again with "
    '`sandbox_permissions: "with_additional_permissions"` and `additional_permissions` set to what '
    'it needs: `{"network": {"enabled": true}}`, `{"file_system": {"write": [FOLDER]}}`, or both. '
    "Keep `require_escalated` for lines of only file commands (mkdir, cp, rm) or local git "
    "commands (init, config, remote, branch)."
)
NOT_A_FOLDER = NOT_ASKED + (
    "`file_system.write` works only for folders that exist. "
    "Ask again, with the nearest existing folder in place of: "
)


def wants_network(permissions: Json) -> bool:
    return bool((permissions.get("network") or {}).get("enabled"))


def wanted_writes(permissions: Json) -> tuple[str, ...]:
    return tuple((permissions.get("fileSystem") or {}).get("write") or ())


def correction(access: Access, command: str, permissions: Json) -> str:
    """What to tell the model instead of asking the person, if the command would fail anyway."""
    if unusable := [path for path in wanted_writes(permissions) if not Path(path).is_dir()]:
        return NOT_A_FOLDER + ", ".join(unusable)
    if permissions or has_network(access) or all(map(_is_local, commands_in(command))):
        return ""
    return NO_NETWORK


def has_network(access: Access) -> bool:
    """Whether every command has it. Under ASK, every command that could use it was allowed."""
    return access.network or not access.sandboxed or access.level is not Permissions.WORKSPACE


def _is_local(command: ShellCommand) -> bool:
    if command.program != "git":
        return command.program in ("", *FILE_PROGRAMS.split())
    match operands(command.arguments, global_options("git")):
        case ["remote", "update" | "show" | "prune", *_]:
            return False
        case [subcommand, *_]:
            return subcommand in LOCAL_GIT.split()
    return True
