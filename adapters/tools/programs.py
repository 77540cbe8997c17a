"""What well-known programs do, and which of their arguments are files."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from adapters.events import Category
from adapters.tools.arguments import global_options, operands
from adapters.tools.shell import ShellCommand
from adapters.tools.wrappers import TEST_TASK
from adapters.tools.writes import after_script, edits_in_place, patched


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TEST_RUNNERS = _words(
    "pytest py.test unittest doctest nose2 tox nox behave jest vitest mocha ava karma jasmine"
    " rspec cucumber phpunit pest ctest bats gotestsum"
)
_RUNS_NO_TEST = _words("--version --help --collect-only --co --listTests --no-run")
# These run tests when their task says so. The first group takes several tasks at once.
_BUILD_TOOLS = _words(
    "make gmake just task mvn mvnw gradle gradlew sbt rake ninja xcodebuild mage invoke turbo"
)
_TASK_RUNNERS = _words(
    "npm pnpm yarn bun deno go cargo dotnet swift mix dart flutter bazel composer rails stack"
    " cabal lein zig meson hatch nx ng playwright forge manage.py artisan"
    " mise pdm pipenv pixi rye poe devbox lerna moon rush"
)
_RUN_A_FILE = _words("go cargo dotnet swift")
_TEST_SCRIPT = re.compile(
    r"(?:run[_-]?)?tests?\.(?:sh|py|js)|run[_-]?tests?|test_\w+\.(?:py|sh)"
    r"|.+[._](?:test|spec)\.(?:py|sh|rb|[cm]?[jt]s)"
)
_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ruby|php|(?:ba|z)?sh")
_WITH_SUBCOMMANDS = (_TASK_RUNNERS - {"yarn", "pnpm", "bun"}) | _words(
    "git gh docker podman kubectl helm terraform pip pip3 uv poetry apt apt-get brew systemctl"
    " turbo"
)

# Program: its options that take a value.
_READERS = {
    "cat": "",
    "tac": "",
    "less": "",
    "more": "",
    "bat": "-r -l --line-range",
    "nl": "-b -w -s -v -n",
    "head": "-n -c",
    "tail": "-n -c -s",
    "wc": "",
}
_SEARCHERS = _words("grep egrep fgrep rg ag ack find fd ls tree locate")
_FETCHERS = _words("curl wget http https xh lynx w3m")
_PRINTERS = _words("echo printf cat")
_INCIDENTAL = _words(
    "cd pushd popd pwd echo printf export set unset source . true false : test [ sleep exit mkdir"
)
_FILTERS = _words("grep egrep rg sed awk sort uniq cut tr jq column tee") | _READERS.keys()


@dataclass(frozen=True, slots=True)
class ProgramCall:
    kind: Category
    title: str  # the program, with its subcommand if it has those
    paths: tuple[str, ...] = ()
    incidental: bool = False  # only sets the scene, or trims another program's output


def action_of(command: ShellCommand, previous: ShellCommand | None) -> ProgramCall:
    program = command.program
    title = program if re.fullmatch(r"[\w.+@\[-]{1,40}", program) else "shell"
    if tests := _test_title(command):
        return ProgramCall(Category.TEST, tests)
    if program in ("apply_patch", "applypatch"):
        return ProgramCall(Category.EDIT, title, _files(command, patched(command)))
    if written := _files(command, _written(command, previous)):
        return ProgramCall(Category.EDIT, title, written)
    if read := _files(command, _read(command)):
        return ProgramCall(Category.READ, title, read)
    if not program or program in _INCIDENTAL or (command.piped and program in _FILTERS):
        return ProgramCall(Category.COMMAND, title, incidental=True)
    if program in _WITH_SUBCOMMANDS and (subcommand := _subcommand(command)):
        title = f"{program} {subcommand}"
    if program in _SEARCHERS or title in ("git grep", "git ls-files"):
        return ProgramCall(Category.SEARCH, title)
    if program == "patch" or title == "git apply" or edits_in_place(command):
        return ProgramCall(Category.EDIT, title)
    return ProgramCall(Category.WEB if program in _FETCHERS else Category.COMMAND, title)


def _subcommand(command: ShellCommand) -> str:
    first = next(iter(operands(command.arguments, global_options(command.program))), "")
    return first if re.fullmatch(r"[a-z][a-z-]{1,15}", first) else ""


def _test_title(command: ShellCommand) -> str:
    program, arguments = command.program.partition("@")[0], command.arguments  # `npx jest@29`
    if _RUNS_NO_TEST & set(arguments):
        return ""
    if program in _TEST_RUNNERS or _TEST_SCRIPT.fullmatch(program):
        return program
    if _INTERPRETER.fullmatch(program):
        if program == "node" and "--test" in arguments:
            return "node --test"
        path, *arguments_left = operands(arguments) or [""]
        inline = {"-c", "-e"} & set(arguments[:1])
        script = ShellCommand(posixpath.basename(path), tuple(arguments_left))
        return "" if inline or _INTERPRETER.fullmatch(script.program) else _test_title(script)
    tasks = [word for word in operands(arguments, global_options(program)) if word[:1] != "+"]
    if program in _TASK_RUNNERS:
        tasks = _tasks_run(program, tasks)
    elif program not in _BUILD_TOOLS:
        return "cypress run" if (program, tasks[:1]) == ("cypress", ["run"]) else ""
    if any(TEST_TASK.fullmatch(task[:80]) or task in _TEST_RUNNERS for task in tasks):
        return f"{program} test"
    return "make check" if program == "make" and "check" in tasks else ""


def _tasks_run(program: str, words: list[str]) -> list[str]:
    """Of a task runner's operands, those that name a task and are not its arguments."""
    match program, words:
        case "yarn", ["workspace" | "workspaces", scope, *rest] if scope != "run":
            return _tasks_run(program, rest)
        case "yarn", ["workspaces", "run", task, *_]:
            return [task]
        case "nx", ["run-many" | "affected", *targets]:
            return [target for listed in targets for target in listed.split(",")]
        case "mise", ["run" | "r", *rest]:
            return [word for before, word in pairwise([":::", *rest]) if before == ":::"]
        case _, ["run" | "run-script" | "task", task, *_] if program not in _RUN_A_FILE:
            return [task]
    return words[:1]


def _written(command: ShellCommand, previous: ShellCommand | None) -> Iterable[str]:
    """Saving a build's output to a log is not an edit, so only some redirections count."""
    program, arguments = command.program, command.arguments
    has_own_text = not command.piped or (previous is not None and previous.program in _PRINTERS)
    if program == "tee":
        return operands(arguments) if has_own_text else ()
    if edits_in_place(command):
        return after_script(command)
    if not program and previous:  # what a loop or a group printed, which ended with `previous`
        return command.writes if previous.program in _PRINTERS | _INCIDENTAL else ()
    if program in _PRINTERS or program in ("", ":", "sed", "awk", "jq"):
        return command.writes if has_own_text else ()
    if program in ("cp", "mv"):
        return operands(arguments)[-1:]
    is_recursive = any(re.match(r"-[a-z]*[rR]|--recursive", word) for word in arguments)
    if program in ("touch", "rm") and not is_recursive:
        return operands(arguments, "-d -t")
    return ()


def _read(command: ShellCommand) -> Iterable[str]:
    if command.program in _READERS:
        return [*operands(command.arguments, _READERS[command.program]), *command.reads]
    if command.program in ("sed", "awk", "jq") and not edits_in_place(command):
        return [*after_script(command), *command.reads]
    return ()


def _files(command: ShellCommand, words: Iterable[str]) -> tuple[str, ...]:
    """Leaves out devices, and what only running the command would turn into a name."""
    names = (word for word in words if word and not re.search(r"^/dev/|\$\(|[`\n]|^\{\}$", word))
    return tuple(dict.fromkeys(map(command.locate, names)))
