"""Finds the programs that a shell command line runs, looking through their wrappers.

Nothing is run, so what a script file holds, or a variable that the line does not set, is unknown.
"""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from adapters.tools import statements
from adapters.tools.grammar import Budget, TooLong
from adapters.tools.statements import ASSIGNMENT, Block, Statement
from adapters.tools.wrappers import inner_commands

_OPENING_CHARS = 2_000  # describe a line that is too long to parse
_MAX_WORDS = 5_000  # of one command
_MAX_DEPTH = 24  # of wrappers, shells and functions within each other
# The grammar takes these for words after `time`, and around a syntax error.
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}


@dataclass(frozen=True, slots=True)
class ShellCommand:
    program: str  # without its directory
    arguments: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()  # by redirection
    writes: tuple[str, ...] = ()
    error_writes: tuple[str, ...] = ()
    given: str = ""  # its standard input, where the line spells that out
    piped: bool = False  # its input is the previous command's output
    directory: str = ""  # where an earlier `cd` went
    wraps: bool = False  # it only starts the command after it
    indirect: bool = False  # run on the side: in a substitution, or by `find` or `ssh`
    remote: bool = False  # its arguments name files of another machine or a container

    def locate(self, path: str) -> str:
        if not self.directory or path.startswith(("~", "$")):
            return path
        return posixpath.normpath(posixpath.join(self.directory, path))


@dataclass(slots=True)
class CommandLine:
    commands: list[ShellCommand] = field(default_factory=list)  # wrappers too, in order
    # Text that may run more than `commands` shows: it has a syntax error, or is too long to parse.
    doubtful: str = ""


def read_line(script: str) -> CommandLine:
    walk = _Walk()
    try:
        walk.script(script, ShellCommand(""), _MAX_DEPTH)
    except (TooLong, RecursionError):
        walk.line.doubtful = script
    return walk.line


def commands_in(script: str) -> list[ShellCommand]:
    """The commands that say what a line is for. Never enough to decide that it is safe."""
    commands = read_line(script).commands or read_line(script[:_OPENING_CHARS]).commands
    return [each for each in commands if not each.wraps and not each.indirect]


class _Walk:
    """In each method, `outer` holds what a command inherits: its folder, input and standing."""

    def __init__(self) -> None:
        self.line = CommandLine()
        self._budget = Budget()
        self._functions: dict[str, Block] = {}

    def script(self, text: str, outer: ShellCommand, depth: int) -> None:
        block = statements.read(text, self._budget)
        self._block(block, outer, depth)
        if block.doubtful:
            self.line.doubtful += f"{block.doubtful}\n"

    def _block(self, block: Block, outer: ShellCommand, depth: int) -> None:
        directories = [outer.directory]
        printed = ""
        for item in block.items:
            if isinstance(item, Block):
                if item.function:
                    self._functions[item.function] = item
                indirect = outer.indirect or item.substituted
                self._block(
                    item, replace(outer, directory=directories[-1], indirect=indirect), depth
                )
                printed = printed if item.substituted else _printed_by(item)
                continue
            given = item.document or (printed if item.piped else outer.given)
            plumbing = ShellCommand(
                "",
                reads=tuple(item.reads),
                writes=tuple(item.writes),
                error_writes=tuple(item.error_writes),
                given=given,
                piped=item.piped,
                directory=directories[-1],
                indirect=outer.indirect,
                remote=outer.remote,
            )
            _follow(self._command(item.words, plumbing, depth), directories)
            printed = _printed(item.words, given)

    def _command(self, words: Sequence[str], outer: ShellCommand, depth: int) -> ShellCommand:
        self._budget.step()
        if not depth or len(words) > _MAX_WORDS:
            raise TooLong
        path, *arguments = list(dropwhile(_is_preamble, words)) or [""]
        program = path.rpartition("/")[2]
        inner = inner_commands(program, arguments, outer.given)
        wraps = any(not each.indirect for each in inner)
        command = replace(outer, program=program, arguments=tuple(arguments), wraps=wraps)
        self.line.commands.append(command)
        for each in inner:
            within = replace(
                outer,
                directory=outer.locate(each.directory) if each.directory else outer.directory,
                indirect=outer.indirect or each.indirect,
                remote=outer.remote or each.remote,
            )
            if not isinstance(each.command, str):
                self._command(each.command, within, depth - 1)
            else:
                given = "" if each.command == outer.given else outer.given
                self.script(each.command, replace(within, given=given), depth - 1)
        if path in self._functions:
            self._call(path, command, depth - 1)
        elif path.startswith(("$(", "<(", "`")):
            self._substituted_program(path, command, depth - 1)
        return command

    def _call(self, name: str, call: ShellCommand, depth: int) -> None:
        """A function's body was read where it was defined, but not with these arguments."""
        body = self._functions.pop(name)  # It may call itself, or the program of its name.
        values = {f"${n}": [word] for n, word in enumerate(call.arguments, 1)}
        values["$@"] = values["$*"] = list(call.arguments)
        for item in body.items:
            self._budget.step()
            if isinstance(item, Statement) and values.keys() & set(item.words):
                words = [value for word in item.words for value in values.get(word, [word])]
                self._command(words, replace(call, indirect=True), depth)
        self._functions[name] = body

    def _substituted_program(self, word: str, call: ShellCommand, depth: int) -> None:
        """`eval "$(echo git push)"`, and `bash <(echo git push)`."""
        block = statements.read(word[1 if word[0] == "`" else 2 : -1], self._budget)
        script = f"{_printed_by(block)} {shlex.join(call.arguments)}"
        self.script(script, replace(call, indirect=True), depth)


def _is_preamble(word: str) -> bool:
    return word in _KEYWORDS or ASSIGNMENT.match(word) is not None


def _follow(command: ShellCommand, directories: list[str]) -> None:
    """Keeps the folders that the shell has been in, the present one last."""
    if command.program not in ("cd", "pushd", "popd"):
        return
    target = command.arguments[-1] if command.arguments else "~"
    if command.program != "popd" and target != "-":
        directories.append(command.locate(target))
    elif len(directories) > 1:
        directories.pop()


def _printed(words: Sequence[str], given: str) -> str:
    """A command's output, where the line spells it out."""
    match words:
        case ["echo" | "printf", *rest]:
            text = dropwhile(lambda word: word.startswith(("-", "%")), rest)
            return ("\n" if words[0] == "printf" else " ").join(text).replace("\\n", "\n")
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return given
    return ""


def _printed_by(block: Block) -> str:
    printers = (item for item in block.items if isinstance(item, Statement))
    return "\n".join(_printed(each.words, each.document) for each in printers)
