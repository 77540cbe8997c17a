"""What a turn's calls say that it does, which tells its changes from another agent's."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from adapters.session import ToolCall
from adapters.tools.invocation import invocation
from adapters.tools.shell import ShellCommand, commands_in
from adapters.tools.writes import writes_of
from agend.snapshots.states import is_among

MAX_PATHS = 5_000
Stamp = tuple[int, int] | None


@dataclass(eq=False, slots=True)
class Activity:
    """Paths are absolute, with the links in their folders resolved."""

    agent: str
    directory: Path
    began: float = field(default_factory=time.monotonic)
    pushed: bool = False
    writes: set[str] = field(default_factory=set)  # named by a file tool, or plainly by a command
    changed: set[str] | None = None  # as its snapshots show, once it has ended
    beside: list["Activity"] = field(default_factory=list)  # at the same time, on the same files
    _outside: dict[str, Stamp] = field(default_factory=dict)  # as they were before the call

    def meet(self, other: "Activity") -> None:
        ours, theirs = self.directory, other.directory
        if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
            self.beside.append(other)
            other.beside.append(self)

    def note(self, call: ToolCall) -> None:
        commands = commands_in(call.command) if call.command else []
        self.pushed |= any(map(_pushes, commands))
        named = (write.path for command in commands for write in writes_of(command))
        for name in [*map(str, call.writes), *named][: MAX_PATHS - len(self.writes)]:
            with suppress(OSError, ValueError, RuntimeError):
                path = Path(os.path.normpath(self.directory / Path(name).expanduser()))
                path = path.parent.resolve() / path.name
                self.writes.add(str(path))
                if not (path.is_relative_to(self.directory) or path.is_relative_to("/dev")):
                    self._outside.setdefault(str(path), _stamp(str(path)))

    def changed_outside(self) -> list[str]:
        """A call that was refused, or failed, changed nothing."""
        return [path for path, stamp in self._outside.items() if _stamp(path) != stamp]

    def is_anothers(self, path: str) -> bool:
        """Whether a file that changed during the turn is known to hold another agent's work."""
        whole = f"{self.directory}/{path}"
        if any(whole in other.writes for other in self.beside):
            return True
        is_claimed = any(other._narrows_down(self, whole) for other in self.beside)
        return is_claimed and not is_among(whole, self.writes)

    def _narrows_down(self, wider: "Activity", path: str) -> bool:
        """Its own directory lies within the other's, or its whole turn does."""
        if wider.directory in self.directory.parents and path.startswith(f"{self.directory}/"):
            return True
        return self.began > wider.began and path in (self.changed or ())


def _pushes(command: ShellCommand) -> bool:
    call = invocation(command.program, command.arguments)
    return (
        call.program == "git" and not call.idle and [o.text for o in call.operands[:1]] == ["push"]
    )


def _stamp(path: str) -> Stamp:
    with suppress(OSError):
        status = os.lstat(path)
        return status.st_ino, status.st_ctime_ns
    return None
