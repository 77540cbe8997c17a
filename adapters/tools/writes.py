"""The files that a shell command plainly changes. What a program writes of its own is unknown."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from adapters.tools.arguments import global_options, operands
from adapters.tools.shell import ShellCommand

_PATCHED_FILE = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.M)


@dataclass(frozen=True, slots=True)
class Write:
    path: str  # as the line has it, from the folder where the line starts
    removes: bool = False  # so a link is not followed, and a folder takes its files along
    name: str = ""  # what is written within `path`, if that turns out to be a folder


def writes_of(command: ShellCommand) -> Iterator[Write]:
    if command.remote:  # A redirection on this machine is also its wrapper's.
        return
    for path in (*command.writes, *command.error_writes, *_overwritten(command)):
        if path:
            yield Write(command.locate(path))
    yield from _moved(command)


def patched(command: ShellCommand) -> list[str]:
    return _PATCHED_FILE.findall("\n".join([*command.arguments, command.given]))


def edits_in_place(command: ShellCommand) -> bool:
    return command.program in ("sed", "perl") and any(
        re.match(r"-[0-9Enprsuzw]*i|--in-place", word) for word in command.arguments
    )


def after_script(command: ShellCommand) -> list[str]:
    """The files of sed and its like, whose script is the first operand unless an option has it."""
    if {"--arg", "--argjson"} & set(command.arguments):  # two values each: files cannot be told
        return []
    script_options = "-f" if command.program == "jq" else "-e -f -pe -ne --expression"
    words = [word for word in operands(command.arguments, f"{script_options} -F -v") if word]
    return words if set(script_options.split()) & set(command.arguments) else words[1:]


def _overwritten(command: ShellCommand) -> list[str]:
    match command.program:
        case "apply_patch" | "applypatch":
            return patched(command)
        case "sed" | "perl" if edits_in_place(command):
            return after_script(command)
        case "tee" | "touch" | "truncate":
            return operands(command.arguments, "-d -t -r -s")
        case "dd":
            return [word[3:] for word in command.arguments if word.startswith("of=")]
    return []


def _moved(command: ShellCommand) -> Iterator[Write]:
    program, arguments, folder = command.program, command.arguments, ""
    if program == "git":
        program = next(iter(operands(arguments, global_options("git"))), "")
        if program not in ("rm", "mv") or {"--cached", "-n", "--dry-run"} & set(arguments):
            return
        folder = dict(pairwise(arguments)).get("-C", "")
        arguments = arguments[arguments.index(program) + 1 :]
    if program not in ("rm", "unlink", "mv", "cp"):
        return
    files = [command.locate(posixpath.join(folder, each)) for each in operands(arguments) if each]
    if program in ("mv", "cp") and files:
        target = files.pop(0 if "-t" in arguments else -1)
        yield from (Write(target, name=posixpath.basename(each.rstrip("/"))) for each in files)
    if program != "cp":
        yield from (Write(each, removes=True) for each in files)
