"""Whether a shell command line can only read. Whatever is not known to be so is taken to write."""

import re
from collections.abc import Callable, Sequence
from itertools import dropwhile

from adapters.tools import statements
from adapters.tools.arguments import operands
from adapters.tools.grammar import Budget, TooLong
from adapters.tools.statements import ASSIGNMENT, Block, Statement
from adapters.tools.wrappers import inner_commands

Words = Sequence[str]

_MAX_DEPTH = 8  # of shells and wrappers within each other
_UNKNOWN = "$@"  # stands for the arguments that `xargs` adds
_SINKS = {"/dev/null", "/dev/stdout", "/dev/stderr"}
_SYSTEM_FOLDER = re.compile(r"^(?:/usr(?:/local)?|/opt/homebrew)?/bin/")
# The grammar reads `[ a > b ]` as a comparison, and the shell as a redirection.
_REDIRECTING_TEST = re.compile(r"(?<![^\s;&|(])\[\s[^\]\n]*>")
# Lower-case variables are the script's own. Many of the others name a program to run.
_PLAIN_VARIABLE = re.compile(r"(?:[a-z_]\w*|[A-Z]|LC_\w+|LANG|TZ|NO_COLOR|DIR|FILE|ROOT)=")
_LOOP_OVER_FILES = re.compile(r"\bfor ([a-z]\w*) in(?: +[\w.~/*][\w.~/*?-]*)+ *[;\n]")
# Any other variable or substitution could hold an option.
_NO_OPTION = re.compile(r"\$(?:\{?(?:HOME|PWD)\b|\((?:pwd|git (?:merge-base|describe)\b[^;&|]*)\))")
_SCRIPT_WITH_DOLLAR = {"sed": r"\$p", "awk": r"\$(?:\d|NF) *[<>=!~].*"}  # in single quotes
_NO_PAGER = re.compile(r"(?:GIT_)?PAGER=(?:cat)?")

# No argument makes these write or run anything.
_READERS = (
    ": [ basename cat cd cksum cmp column comm cut df diff dirname du echo egrep expr false fgrep "
    "fold grep head hexdump id jq ls md5sum nl od paste popd printenv printf ps pushd pwd read "
    "readlink realpath rev seq sha1sum sha256sum shasum sleep stat strings tac tail test tr true "
    "type uname wc which whoami zcat zgrep"
)
# These only read, unless they are given such an option.
_WRITING_OPTIONS = {
    "date": r"-[uR]*s|--s",
    "fd": r"-\w*[xX]|--exec",
    "file": r"-\w*C|--comp",
    "find": r"-(?:delete|fprint|fls|ok)",
    "rg": r"--pre\b|--hostname-bin",
    "sort": r"-\w*o|--o|--co",
    "tree": r"-\w*[oR]",
}
_TOOLCHAINS = "bun cargo deno gcc git go java make node npm pip pnpm python python3 ruby rustc uv"

_LISTINGS = re.compile(
    r"(?:node|npm|ruby) -v|python3? -V|go version|npm (?:ls|list)(?: .*)?"
    r"|(?:uv )?pip3? (?:list|freeze|show(?: [\w.][\w.-]*)+)"
    r"|gh (?:issue|pr|run) (?:view|list|diff|checks)(?: .*)?"
)

_GIT_READERS = (
    "blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref grep log "
    "ls-files ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status"
)
_GIT_WRITING_OPTION = re.compile(r"--out|--op|--ext-|-(?![SG])\w*O")
_GIT_LISTING_OPTION = re.compile(
    r"-[alrv]+|-n\d*|--(?:all|list|remotes|verbose|show-current|no-color)"
    r"|--(?:contains|merged|no-merged|points-at|sort|format)(?:=.*)?"
)

_SED_ADDRESS = r"(?:\d+|\$|\+\d+|/(?:\\.|[^/\\])*+/I?)"
_SED_SUBSTITUTE = r"s([/|#,])(?:(?:\\.|(?!\1)[^\\])*+\1){2}[gpI\d]*+"
_SED_SCRIPT = re.compile(
    rf"(?:\s*+(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?+)?+!?+(?:[pdq={{}}]|{_SED_SUBSTITUTE});?+)++\s*"
)
_AWK_ACTS = re.compile(r"system|getline|@(?:include|load|\w+\()|print.*[>|]", re.DOTALL)


def only_reads(script: str) -> bool:
    try:
        return _script_reads(script, Budget(), _MAX_DEPTH)
    except (TooLong, RecursionError):
        return False


def _script_reads(script: str, budget: Budget, depth: int) -> bool:
    block = statements.read(_with_loops_named(script), budget)
    return not _REDIRECTING_TEST.search(script) and _item_reads(block, budget, depth)


def _with_loops_named(script: str) -> str:
    """A variable that only ever runs over file names holds no option, so any name does for it."""
    for name in set(_LOOP_OVER_FILES.findall(script)):
        use = re.compile(rf"\$(?:{name}\b|\{{{name}\}})")
        if len(re.findall(rf"(?<![./-])\b{name}\b(?![./])", use.sub("", script))) == 1:
            script = use.sub("./file", script)
    return script


def _item_reads(item: Block | Statement, budget: Budget, depth: int) -> bool:
    if isinstance(item, Block):
        return not item.doubtful and all(_item_reads(each, budget, depth) for each in item.items)
    redirects = not _SINKS.issuperset([*item.writes, *item.error_writes])
    return not redirects and _command_reads(item.words, budget, depth)


def _command_reads(words: Words, budget: Budget, depth: int) -> bool:
    budget.step()
    if not (words := list(dropwhile(_sets_plain_variable, words))):
        return True
    if not depth or ASSIGNMENT.match(words[0]):
        return False
    program, arguments = _SYSTEM_FOLDER.sub("", words[0]), words[1:]
    if program == "set":
        return all(re.fullmatch(r"[-+][euxo]+|pipefail", word) for word in arguments)
    if program == "export":
        return all(map(_sets_plain_variable, arguments))
    if program in _READERS.split() or _asks_about_program(program, arguments):
        return True
    inner = [each.command for each in inner_commands(program, arguments, given="")]
    if _only_wraps(program, arguments):
        runs_itself = bool(inner)
    else:
        is_known = not any(_is_unknown(program, word) for word in arguments)
        runs_itself = is_known and _program_reads(program, arguments)
    added = [_UNKNOWN] if program == "xargs" else []
    return runs_itself and all(
        _script_reads(command, budget, depth - 1)
        if isinstance(command, str)
        else _command_reads([*command, *added], budget, depth - 1)
        for command in inner
    )


def _sets_plain_variable(word: str) -> bool:
    return bool(_PLAIN_VARIABLE.match(word) or _NO_PAGER.fullmatch(word))


def _is_unknown(program: str, word: str) -> bool:
    if program in _SCRIPT_WITH_DOLLAR and re.fullmatch(_SCRIPT_WITH_DOLLAR[program], word):
        return False
    return word.startswith(("$", "`")) and not _NO_OPTION.match(word)


def _asks_about_program(program: str, arguments: Words) -> bool:
    if program == "command":
        return arguments[:1] in (["-v"], ["-V"])
    if _LISTINGS.fullmatch(" ".join([program, *arguments])):
        return True
    return program in _TOOLCHAINS.split() and arguments == ["--version"]


def _only_wraps(program: str, arguments: Words) -> bool:
    if program in ("bash", "sh", "zsh"):
        return len(arguments) == 2 and arguments[0] in ("-c", "-lc")
    return program in ("env", "nice", "timeout", "xargs")


def _program_reads(program: str, arguments: Words) -> bool:
    if writing := _WRITING_OPTIONS.get(program):
        return not any(re.match(writing, word) for word in arguments)
    return program in _JUDGES and _JUDGES[program](arguments)


def _git_reads(arguments: Words) -> bool:
    options = [word for word in arguments if word.startswith("-")]
    match arguments:
        case ["-C", _, *rest] | ["--no-pager" | "-P" | "--no-optional-locks", *rest]:
            return _git_reads(rest)
        case _ if any(map(_GIT_WRITING_OPTION.match, options)):
            return False
        case ["branch" | "tag", *rest]:  # with a name alone, they make one
            names = operands(rest, "--contains --merged --no-merged --points-at --sort --format")
            lists = not names or bool({"-l", "--list"} & set(rest))
            return lists and all(map(_GIT_LISTING_OPTION.fullmatch, options))
        case ["remote"] | ["remote", "-v"] | ["remote", "get-url", *_] | ["reflog"]:
            return True
        case ["stash" | "worktree" | "reflog", "list" | "show", *_] | ["submodule", "status"]:
            return True
        case ["config", name] if "." in name:
            return True
        case ["config", "--get" | "--get-all" | "--get-regexp" | "--list" | "-l", *_]:
            return True
    return bool(arguments) and arguments[0] in _GIT_READERS.split()


def _sed_reads(arguments: Words) -> bool:
    if any(word.startswith("-") and not re.fullmatch(r"-[nErs]*e?", word) for word in arguments):
        return False
    given = [arguments[n + 1 : n + 2] for n, w in enumerate(arguments) if re.match(r"-\w*e", w)]
    scripts = [script for one in given for script in one] or operands(arguments)[:1]
    return all(map(_SED_SCRIPT.fullmatch, scripts))


def _awk_reads(arguments: Words) -> bool:
    has_option = any(re.match(r"-[^Fv]", word) for word in arguments)
    return not has_option and not any(map(_AWK_ACTS.search, operands(arguments, "-F -v")[:1]))


def _uniq_reads(arguments: Words) -> bool:
    """It writes to its second file, which a glob may give it."""
    files = operands(arguments, "-f -s -w")
    return len(files) < 2 and "-" not in arguments and not re.search(r"[*?[{]", "".join(files))


_JUDGES: dict[str, Callable[[Words], bool]] = {
    "awk": _awk_reads,
    "git": _git_reads,
    "sed": _sed_reads,
    "uniq": _uniq_reads,
}
