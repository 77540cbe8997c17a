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
    "pnpx": "",
    "corepack": "",
    "dotenv": "-e -f",
    "uvx": "--from --with --python -p",
    "uv run": "--with --python -p --project --directory --extra --group --package --env-file",
    "poetry run": "",
    "pipenv run": "",
    "pdm run": "",
    "hatch run": "",
    "pipx run": "--spec",
    "pixi run": "-e --environment",
    "rye run": "",
    "devbox run": "",
    "direnv exec": "",
    "mise exec": "",
    "mise x": "",
    "nix develop": "",
    "go tool": "",
    "bun x": "",
    "lerna exec": "--scope",
    "conda run": "-n -p --name",
    "coverage run": "--source --rcfile",
    "bundle exec": "",
    "npm exec": "-w --workspace",
    "pnpm exec": "-F --filter",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "docker run": "-e -u -w -v -p --name --entrypoint --env-file --network --platform",
    "docker exec": "-e -u -w",
    "docker compose exec": "-e -u -w",
    "docker compose run": "-e -u -w -v -p --name --entrypoint",
}
# A duration, a folder, a container or a service comes before the command.
_WRAPPERS_WITH_OPERAND = {"timeout", "direnv exec", *(w for w in _WRAPPERS if "docker" in w)}
# Tools or a flake come first, and one of these words before the command.
_WRAPPERS_WITH_MARKER = {"mise exec": "--", "mise x": "--", "nix develop": "-c --command"}
# These also run a project's tasks, so `test` is such a task and not the shell's own.
_WRAPPERS_OF_TASKS = {"pipenv run", "pdm run", "hatch run", "pixi run", "rye run", "devbox run"}
TEST_TASK = re.compile(r"(?:.*[:_-])?(?:tests?|nextest|e2e|spec)(?:[:_-].*)?|test[A-Z]\w*|t")
# Options that take a value, and may stand between a program and its subcommand.
_GLOBAL_OPTIONS = (
    "-C -c -f -F -w -n -R -H --prefix --cwd --dir --filter --workspace --namespace --context"
    " --git-dir --work-tree --token --password --directory --project --cd --file --profile"
    " --env-file --project-name --scope"
)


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


def global_options(program: str) -> str:
    # To pnpm, `-w` is the workspace's root and takes no value.
    return _GLOBAL_OPTIONS.replace(" -w ", " ") if program == "pnpm" else _GLOBAL_OPTIONS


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
    name, rest = _wrapper(program, arguments)
    if not name:
        return []
    for marker in _WRAPPERS_WITH_MARKER.get(name, "").split():
        if marker in rest:
            return rest[rest.index(marker) + 1 :]
    rest = _after_options(rest, _WRAPPERS[name])
    if name in _WRAPPERS_OF_TASKS and rest and TEST_TASK.fullmatch(rest[0][:80]):
        return []
    return rest[1:] if name in _WRAPPERS_WITH_OPERAND else rest


def _wrapper(program: str, arguments: list[str]) -> tuple[str, list[str]]:
    """Its key in `_WRAPPERS`, if it has one, and the arguments after that."""
    name = program.replace("docker-compose", "docker compose")
    if name == "yarn" and arguments[:1] == ["workspace"]:
        arguments = arguments[2:]
    while name not in _WRAPPERS:
        arguments = _after_options(arguments, global_options(program))
        if not arguments or not any(key.startswith(f"{name} ") for key in _WRAPPERS):
            return "", []
        name, arguments = f"{name} {arguments[0]}", arguments[1:]
    return name, arguments


def _after_options(arguments: list[str], valued: str, stop: str = "") -> list[str]:
    index = 0
    while index < len(arguments) and arguments[index].startswith("-") and arguments[index] != stop:
        index += 2 if arguments[index] in valued.split() else 1
    return arguments[index:]
