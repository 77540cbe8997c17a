"""Tells a command's operands from its options, given the options that take a value."""

from collections.abc import Sequence

# Options that take a value, and may stand between a program and its subcommand.
_GLOBAL_OPTIONS = (
    "-C -c -f -F -w -n -R -H --prefix --cwd --dir --filter --workspace --namespace --context"
    " --git-dir --work-tree --token --password --directory --project --cd --file --profile"
    " --env-file --project-name --scope"
)


def global_options(program: str) -> str:
    if program.startswith("docker"):
        return f"{_GLOBAL_OPTIONS} -p"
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
