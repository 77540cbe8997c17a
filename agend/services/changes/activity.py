"""What a turn's calls say that it does, which tells its changes from other people's."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from adapters.session import ToolCall
from adapters.tools.invocation import invocation
from adapters.tools.shell import ShellCommand, commands_in
from adapters.tools.writes import writes_of
from agend.snapshots.states import parents

MAX_PATHS = 5_000
Stamp = tuple[int, int] | None


@dataclass(eq=False, slots=True)
class Activity:
    """Paths are absolute, with the links in their folders resolved. Times are Unix times."""

    agent: str
    directory: Path
    names_all: bool  # every call was seen, and was a file tool's: so it wrote nothing but `writes`
    began: float = field(default_factory=time.time)
    pushed: bool = False
    writes: dict[str, float] = field(default_factory=dict)  # what calls named, and when last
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
        names = [*map(str, call.writes), *(w.path for one in commands for w in writes_of(one))]
        room = MAX_PATHS - len(self.writes)
        self.names_all &= bool(call.writes) and not call.command and len(names) <= room
        for name in names[:room]:
            with suppress(OSError, ValueError, RuntimeError):
                self._note_write(Path(os.path.normpath(self.directory / Path(name).expanduser())))
                if call.writes:  # a file tool writes through a link
                    self._note_write((self.directory / name).resolve())

    def changed_outside(self) -> list[str]:
        """A call that was refused, or failed, changed nothing."""
        return [path for path, stamp in self._outside.items() if _stamp(path) != stamp]

    def disowns(self, path: str) -> bool:
        """Whether a change that came during the turn is known to be somebody else's."""
        whole = f"{self.directory}/{path}"
        ours = max(self.writes.get(one, 0) for one in (whole, *parents(whole)))
        if any(other.writes.get(whole, 0) > max(ours, self.began) for other in self.beside):
            return True
        is_claimed = any(other._narrows_down(self, whole) for other in self.beside)
        return not ours and (self.names_all or is_claimed)

    def _note_write(self, path: Path) -> None:
        path = path.parent.resolve() / path.name
        self.writes[str(path)] = time.time()
        if not (path.is_relative_to(self.directory) or path.is_relative_to("/dev")):
            self._outside.setdefault(str(path), _stamp(str(path)))

    def _narrows_down(self, wider: "Activity", path: str) -> bool:
        """Its own directory lies within the other's, or its whole turn does."""
        if wider.directory in self.directory.parents and path.startswith(f"{self.directory}/"):
            return path in self.changed if self.changed is not None else os.path.lexists(path)
        return self.began > wider.began and path in (self.changed or ())


def _pushes(command: ShellCommand) -> bool:
    call = invocation(command.program, command.arguments)
    is_push = [operand.text for operand in call.operands[:1]] == ["push"]
    return call.program == "git" and is_push and not call.idle


def _stamp(path: str) -> Stamp:
    with suppress(OSError):
        status = os.lstat(path)
        return status.st_ino, status.st_ctime_ns
    return None
