"""What a guard would have stopped, had it been in force.

It runs on the event loop, so it goes back only as far as these two limits allow.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from adapters.recorded import recorded_call
from adapters.session import ToolCall
from memory.guards.guard import Guard
from memory.guards.matching import matching
from memory.journal import Journal, JournalEntry

MOST_CALLS = 2_000
MOST_PARSED_CHARS = 40_000  # of different commands that name the guard's program


@dataclass(slots=True)
class Replay:
    total: int = 0  # calls of the guard's kind: commands, edits, or any
    stopped: list[JournalEntry] = field(default_factory=list)  # newest first


def replay(guard: Guard, journal: Journal, directories: Mapping[str, Path]) -> Replay:
    """Over the calls of these agents, each with its directory. `unless` is not weighed."""
    found, parsed = Replay(), 0
    program = posixpath.basename(guard.command.partition(" ")[0])
    verdicts: dict[tuple[ToolCall, Path], bool] = {}
    for entry in journal.newest_calls(directories, MOST_CALLS):
        directory = directories[entry.agent]
        call = recorded_call(entry.tool, entry.category, entry.detail, directory)
        if not (guard.tool or (guard.command and call.command) or (guard.edit and call.writes)):
            continue
        if program in call.command and (call, directory) not in verdicts:
            parsed += len(call.command) if guard.command else 0
            if parsed > MOST_PARSED_CHARS:
                break
            verdicts[call, directory] = bool(matching([guard], call, directory))
        found.total += 1
        if verdicts.get((call, directory)):
            found.stopped.append(entry)
    return found
