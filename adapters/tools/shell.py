"""Finds the programs that a shell command line runs, looking through their wrappers.

For describing a command, never for deciding whether it is safe: nothing is expanded, and syntax
that is not understood is passed over.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

MAX_SCRIPT_CHARS = 16_000  # of a command line, less its here-documents; the rest is not looked at
MAX_COMMANDS = 200
_MAX_WRAPPERS = 8

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_]\w*)\1""")
_TOKEN = re.compile(
    r"""
      (?P<ignored>\#[^\n]*|\\\n)
    | (?P<redirect>\d?(?:<<<|<<-?|>>|>\||[<>]&?)|&>>?)
    | (?P<separator>&&|\|\||\|&?|[;&\n()])
    | (?P<word>(?: \$\((?:[^()]|\([^()]*\)?)*+\)? | `[^`]*`? | '[^']*'? | "(?:[^"\\]|\\.)*+"?
                 | \\. | [^\s;|&()<>'"\\] )++)
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'?|"((?:[^"\\]|\\.)*+)"?|\\(.)""", re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}

# What runs another program, and those of its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -p",
    "env": "-u -C",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "nohup": "",
    "exec": "",
    "stdbuf": "-i -o -e",
    "xargs": "-n -I -P -L -d -a",
    "xvfb-run": "-s -n",
    "cross-env": "",
    "npx": "-p --package",
    "bunx": "",
    "uvx": "--from --with --python -p",
    "uv run": "--with --python -p --project --directory --extra --group --package --env-file",
    "poetry run": "",
    "pipenv run": "",
    "pdm run": "",
    "hatch run": "",
    "pipx run": "--spec",
    "pixi run": "-e --environment",
    "mise exec": "",
    "conda run": "-n -p --name",
    "coverage run": "--source --rcfile",
    "bundle exec": "",
    "npm exec": "-w --workspace",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "docker exec": "-e -u -w",
    "docker compose exec": "-e -u -w",
    "docker compose run": "-e -u -w -v -p --name --entrypoint",
}
# A duration, a container or a service comes before the command.
_WRAPPERS_WITH_OPERAND = {"timeout", "docker exec", "docker compose exec", "docker compose run"}


@dataclass(frozen=True, slots=True)
class ShellCommand:
    program: str  # without its directory
    arguments: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()  # by redirection
    writes: tuple[str, ...] = ()
    piped: bool = False  # its input is the previous command's output
    directory: str = ""  # where an earlier `cd` went

    def locate(self, path: str) -> str:
        if not self.directory or path.startswith(("~", "$")):
            return path
        return posixpath.normpath(posixpath.join(self.directory, path))


def commands_in(script: str) -> list[ShellCommand]:
    commands: list[ShellCommand] = []
    directory = ""
    for parsed in islice(_commands(script, _MAX_WRAPPERS), MAX_COMMANDS):
        command = replace(parsed, directory=directory)
        commands.append(command)
        if command.program == "cd":
            target = command.arguments[-1] if command.arguments else "~"
            directory = "" if target == "-" else command.locate(target)
    return commands


def operands(arguments: Sequence[str], valued: str = "") -> list[str]:
    """The arguments that are neither options nor the values of the `valued` options."""
    takes_value = valued.split()
    found: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            found += rest
        elif argument in takes_value:
            next(rest, None)
        elif not argument.startswith("-"):
            found.append(argument)
    return found


def _commands(script: str, depth: int) -> Iterator[ShellCommand]:
    words: list[str] = []
    reads: list[str] = []
    writes: list[str] = []
    redirect, piped = "", False
    for token in _TOKEN.finditer(_without_heredocs(script)[:MAX_SCRIPT_CHARS] + "\n;"):
        if token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "word":
            word = _QUOTING.sub(_unquote, token[0])
            if not redirect:
                words.append(word)
            elif redirect == "<":
                reads.append(word)
            elif redirect.lstrip("1&") in (">", ">>", ">|"):
                writes.append(word)
            redirect = ""
        elif token.lastgroup == "separator" and (words or writes):
            yield from _unwrap(words, ShellCommand("", (), (*reads,), (*writes,), piped), depth)
            words, reads, writes = [], [], []
            redirect, piped = "", token[0] in ("|", "|&")
    if words:  # a quote was left open, and took the closing separator with it
        words[-1] = words[-1].removesuffix("\n;")
        yield from _unwrap(words, ShellCommand("", (), (*reads,), (*writes,), piped), depth)


def _without_heredocs(script: str) -> str:
    if "<<" not in script:
        return script
    kept: list[str] = []
    terminator = ""
    for line in script.split("\n"):
        if not terminator:
            kept.append(line)
            terminator = match[2] if (match := _HEREDOC.search(line)) else ""
        elif line.strip() == terminator:
            terminator = ""
    return "\n".join(kept)


def _unquote(match: re.Match[str]) -> str:
    single, double, escaped = match.groups()
    if double is not None:
        return re.sub(r'\\([$`"\\])', r"\1", double)
    return single or (escaped or "").strip("\n")


def _unwrap(words: list[str], plumbing: ShellCommand, depth: int) -> Iterator[ShellCommand]:
    start = next((i for i, word in enumerate(words) if not _is_preamble(word)), len(words))
    path, *arguments = words[start:] or [""]
    program = posixpath.basename(path)
    if depth and program in _SHELLS and (script := _inline_script(arguments)):
        yield from _commands(script, depth - 1)
    elif depth and (inner := _wrapped(program, arguments)):
        yield from _unwrap(inner, plumbing, depth - 1)
    else:
        yield replace(plumbing, program=program, arguments=tuple(arguments))


def _is_preamble(word: str) -> bool:
    return word in _KEYWORDS or _ASSIGNMENT.match(word) is not None


def _inline_script(arguments: list[str]) -> str:
    for index, argument in enumerate(arguments[:-1]):
        if re.fullmatch(r"-[a-z]{0,4}c[a-z]{0,4}", argument):
            return arguments[index + 1]
    return ""


def _wrapped(program: str, arguments: list[str]) -> list[str]:
    """The command that this one runs, or nothing when it is no wrapper."""
    if re.fullmatch(r"python[\d.]*|py|pypy3?", program):
        rest = _after_options(arguments, "-W -X", stop="-m")
        return rest[1:] if rest[:1] == ["-m"] else []
    for count in (2, 1):
        if (longer := " ".join([program, *arguments[:count]])) in _WRAPPERS:
            program, arguments = longer, arguments[count:]
            break
    if program not in _WRAPPERS:
        return []
    rest = _after_options(arguments, _WRAPPERS[program])
    return rest[1:] if program in _WRAPPERS_WITH_OPERAND else rest


def _after_options(arguments: list[str], valued: str, stop: str = "") -> list[str]:
    index = 0
    while index < len(arguments) and arguments[index].startswith("-") and arguments[index] != stop:
        index += 2 if arguments[index] in valued.split() else 1
    return arguments[index:]
