"""Whether a tool call is one that a guard is about."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from adapters.session import ToolCall
from adapters.tools.shell import commands_in
from memory.guards.guard import Guard


def matching(guards: Iterable[Guard], call: ToolCall, directory: Path) -> list[Guard]:
    """Those that cover the call, whatever their `unless`. `directory` is the agent's own."""
    lines = [f"{' '.join([one.program, *one.arguments])} " for one in commands_in(call.command)]
    return [
        guard
        for guard in guards
        if (guard.command and any(line.startswith(f"{guard.command} ") for line in lines))
        or (
            guard.edit
            and any(fnmatchcase(str(p), f"{directory}/{guard.edit}") for p in call.writes)
        )
        or (guard.tool and fnmatchcase(call.name, guard.tool))
    ]
