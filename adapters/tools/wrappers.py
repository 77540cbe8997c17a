"""Programs that run another command, and where in their arguments it is."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from adapters.tools.arguments import global_options

TEST_TASK = re.compile(r"(?:.*[:_-])?(?:tests?|nextest|e2e|spec)(?:[:_-].*)?|test[A-Z]\w*|t")
SHELLS = {"sh", "bash", "zsh", "dash", "ash", "ksh", "fish"}
_PYTHON = re.compile(r"python[\d.]*|py|pypy3?")


@dataclass(frozen=True, slots=True)
class Inner:
    """What a program runs: a command's words, or a script for a shell."""

    command: Sequence[str] | str
    indirect: bool = False  # the outer program is more than a way to start it
    remote: bool = False  # among the files of another machine or a container
    directory: str = ""


@dataclass(frozen=True, slots=True)
class _Wrapper:
    valued: str = ""  # its options that take a value
    operands: int = 0  # a duration, a folder or a container comes before the command
    marker: str = ""  # or the command follows one of these words
    script: str = ""  # options whose value is a script
    chdir: str = ""  # options whose value is the folder to run in
    inert: str = ""  # options with which nothing runs
    joins: bool = False  # it joins the words and hands them to a shell
    tasks: bool = False  # it also runs a project's tasks, so `test` is not the shell's own
    indirect: bool = False
    remote: bool = False


_IN_CONTAINER = _Wrapper(
    "-e -u -w -v -p -l -m --env --user --workdir --volume --publish --name --entrypoint --env-file"
    " --network --platform --mount --label --memory --cpus --add-host",
    operands=1,
    remote=True,
)
_UV = "--with --python -p --project --extra --group --package --env-file --from"
_WRAPPERS = {
    **dict.fromkeys(("nohup", "setsid", "builtin", "coproc", "noglob", "busybox"), _Wrapper()),
    **dict.fromkeys(("chronic", "unbuffer", "cross-env", "corepack", "bunx", "pnpx"), _Wrapper()),
    **dict.fromkeys(("poetry run", "bundle exec", "go tool", "bun x", "pnpm dlx"), _Wrapper()),
    **dict.fromkeys(("yarn exec", "yarn dlx", "xcrun", "arch", "proxychains"), _Wrapper()),
    **dict.fromkeys(("pipenv run", "pdm run", "hatch run", "rye run"), _Wrapper(tasks=True)),
    **dict.fromkeys(("docker run", "docker exec", "podman run", "podman exec"), _IN_CONTAINER),
    **dict.fromkeys(("docker compose run", "docker compose exec"), _IN_CONTAINER),
    **dict.fromkeys(("mise exec", "mise x"), _Wrapper(marker="--", script="-c")),
    **dict.fromkeys(("op run", "doppler run", "aws-vault exec"), _Wrapper(marker="--")),
    **dict.fromkeys(("timeout", "gtimeout"), _Wrapper("-s -k --signal --kill-after", operands=1)),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _Wrapper(_UV, chdir="--directory")),
    **dict.fromkeys(("npx", "npm exec"), _Wrapper("-p --package -w --workspace", script="-c")),
    "sudo": _Wrapper("-u -g -p -C -h -T --user --group", chdir="-D --chdir", inert="-l --list"),
    "doas": _Wrapper("-u"),
    "su": _Wrapper("-s -g", operands=1, script="-c --command"),
    "runuser": _Wrapper("-u -g", script="-c --command"),
    "env": _Wrapper("-u --unset", script="-S --split-string", chdir="-C --chdir"),
    "command": _Wrapper(inert="-v -V -pv"),
    "exec": _Wrapper("-a"),
    "eval": _Wrapper(joins=True),
    "time": _Wrapper("-f -o --format --output"),
    "nice": _Wrapper("-n --adjustment"),
    "ionice": _Wrapper("-c -n"),
    "taskset": _Wrapper(operands=1),
    "caffeinate": _Wrapper("-t -w"),
    "stdbuf": _Wrapper("-i -o -e"),
    "strace": _Wrapper("-e -o -p -s"),
    "sshpass": _Wrapper("-p -f"),
    "ssh-agent": _Wrapper("-a -t"),
    "flock": _Wrapper("-w -E --timeout", operands=1, script="-c --command"),
    "script": _Wrapper(operands=1, script="-c --command"),
    "watch": _Wrapper("-n --interval", joins=True),
    "xargs": _Wrapper("-n -I -J -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file"),
    "parallel": _Wrapper("-j -n -I --jobs", joins=True, indirect=True),
    "xvfb-run": _Wrapper("-s -n"),
    "dotenv": _Wrapper("-e -f"),
    "pipx run": _Wrapper("--spec"),
    "pixi run": _Wrapper("-e --environment", tasks=True),
    "devbox run": _Wrapper(tasks=True),
    "direnv exec": _Wrapper(operands=1),
    "nix develop": _Wrapper(marker="-c --command"),
    "nix-shell": _Wrapper(marker="--run --command", joins=True),
    "lerna exec": _Wrapper("--scope"),
    "conda run": _Wrapper("-n -p --name"),
    "coverage run": _Wrapper("--source --rcfile"),
    "pnpm exec": _Wrapper("-F --filter"),
    "git submodule foreach": _Wrapper(joins=True, indirect=True),
    "git bisect run": _Wrapper(indirect=True),
    "git rebase": _Wrapper(marker="-x --exec", joins=True, indirect=True),
    "kubectl exec": _Wrapper(marker="--", indirect=True, remote=True),
    "ssh": _Wrapper(
        "-i -p -o -l -F -J -L -R -D -b -c -E -S", operands=1, joins=True, indirect=True, remote=True
    ),
    **dict.fromkeys(
        ("tmux new", "tmux new-session", "tmux new-window", "tmux split-window"),
        _Wrapper("-s -n -c -t -x -y -e", joins=True, indirect=True),
    ),
}
# `docker` and `docker compose`: a subcommand may yet make a wrapper of them.
_STEMS = {name.rsplit(" ", n)[0] for name in _WRAPPERS for n in range(1, name.count(" ") + 1)}
_SCRIPT_RUNNER = re.compile(rf"{_PYTHON.pattern}|node|tsx|ruby|php|perl|source|\.")


def inner_commands(program: str, arguments: Sequence[str], given: str) -> list[Inner]:
    """`given` is the program's standard input, as far as the script shows it."""
    if program in SHELLS:
        return _shell(arguments, given)
    if program in ("find", "fd"):
        return _for_each_file(arguments)
    if program == "trap":
        return [Inner(script, indirect=True) for script in _after_options(arguments, "")[:1]]
    if _SCRIPT_RUNNER.fullmatch(program):
        rest = _after_options(arguments, "-W -X", stop="-m -c -e")
        if rest and rest[0] == "-m":
            return [Inner(rest[1:])]
        return _script_file(rest, given if program in ("source", ".") else "")
    wrapper, rest = _wrapper(program, arguments)
    return _wrapped(wrapper, rest, given) if wrapper else []


def _shell(arguments: Sequence[str], given: str) -> list[Inner]:
    letters, index = "", 0
    while index < len(arguments) and (option := arguments[index]).startswith(("-", "+")):
        is_long = option.startswith("--")
        letters += "" if is_long else option
        index += 2 if option == "--rcfile" or (not is_long and option[-1] in "oO") else 1
    rest = arguments[index:]
    if "n" in letters:  # only checks the syntax
        return []
    if "c" in letters and rest:
        return [Inner(rest[0].replace('"$@"', shlex.join(rest[2:])) if rest[2:] else rest[0])]
    return _script_file(rest if rest and "s" not in letters else ["/dev/stdin"], given)


def _script_file(words: Sequence[str], given: str) -> list[Inner]:
    if not words or words[0].startswith("-"):
        return []
    if words[0] == "/dev/stdin":
        return [Inner(given)] if given else []
    return [Inner(words, indirect=True)]


def _for_each_file(arguments: Sequence[str]) -> list[Inner]:
    found, rest = [], iter(arguments)
    for word in rest:
        if word in ("-exec", "-execdir", "-ok", "-okdir", "--exec", "--exec-batch"):
            command = list(takewhile(lambda each: each not in (";", "+"), rest))
            found.append(Inner(command, indirect=True))
    return found


def _wrapper(program: str, arguments: Sequence[str]) -> tuple[_Wrapper | None, Sequence[str]]:
    """Its entry, if it has one, and the arguments after its subcommands."""
    name = program.replace("docker-compose", "docker compose")
    if name == "yarn" and "workspace" in arguments[:1]:
        arguments = arguments[2:]
    while name in _STEMS and (arguments := _after_options(arguments, global_options(program))):
        name, arguments = f"{name} {arguments[0]}", arguments[1:]
    return _WRAPPERS.get(name), arguments


def _wrapped(wrapper: _Wrapper, arguments: Sequence[str], given: str) -> list[Inner]:
    valued = f"{wrapper.valued} {wrapper.chdir} {wrapper.script}"
    rest = _after_options(_after_options(arguments, valued)[wrapper.operands :], valued)
    if wrapper.marker:
        markers = (i for i, word in enumerate(arguments) if word in wrapper.marker.split())
        rest = arguments[next(markers, len(arguments)) + 1 :]
    own = arguments[: len(arguments) - len(rest)]
    if set(own) & set(wrapper.inert.split()):
        return []
    if wrapper.tasks and rest and TEST_TASK.fullmatch(rest[0][:80]):
        return []
    command: Sequence[str] | str = rest
    if script := _value(own, wrapper.script):
        command = script
    elif wrapper.joins:
        command = " ".join(rest) or given
    inner = Inner(command, wrapper.indirect, wrapper.remote, _value(own, wrapper.chdir))
    return [inner] if command else []


def _value(arguments: Sequence[str], options: str) -> str:
    for word, following in pairwise([*arguments, ""]) if options else ():
        name, equals, value = word.partition("=")
        if _option(name) in options.split():
            return value if equals else following
    return ""


def _after_options(arguments: Sequence[str], valued: str, stop: str = "") -> Sequence[str]:
    index, takes_value, stops = 0, valued.split(), stop.split()
    while index < len(arguments) and (word := arguments[index])[:1] == "-" and word not in stops:
        index += 2 if _option(word) in takes_value else 1
    return arguments[index:]


def _option(word: str) -> str:
    """Of a cluster such as `-Eu`, only the last letter can take the next word."""
    return f"-{word[-1]}" if re.fullmatch(r"-[0A-Za-z]{2,3}", word) else word
