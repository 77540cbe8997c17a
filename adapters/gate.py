"""Asks a session's `Gate` so that only a clear yes lets a call run."""

import asyncio
import os
from collections.abc import Iterable
from pathlib import Path

from adapters.session import Gate, ToolCall
from adapters.tasks import Tasks

# What the model is told.
CANCELLED = "This call was cancelled, and did not run."
UNCHECKED = "This call did not run, because AgEnD could not check it against the user's guards."


class GateChecks:
    """The calls of one session that wait at its gate. Without a gate, all of them pass."""

    def __init__(self, gate: Gate | None) -> None:
        self.problem = ""  # why the latest call could not be checked
        self._gate = gate
        self._tasks = Tasks()
        self._waiting: set[asyncio.Task[str | None]] = set()

    async def refusal(self, call: ToolCall) -> str | None:
        """Why the call must not run, which is never empty, or None."""
        check = self._tasks.spawn(self._ask(call))
        self._waiting.add(check)
        try:
            await asyncio.wait([check])
        finally:
            withdrawn = check not in self._waiting
            self._waiting.discard(check)
            check.cancel()
        if withdrawn or check.cancelled():
            return CANCELLED
        if error := check.exception():  # only its name: the log has the rest, redacted
            self.problem = f"checking a tool call failed with {type(error).__name__}; see the log"
            return UNCHECKED
        self.problem = ""
        return check.result()

    def withdraw_all(self) -> None:
        while self._waiting:
            self._waiting.pop().cancel()

    async def close(self) -> None:
        self.withdraw_all()
        await self._tasks.close()

    async def _ask(self, call: ToolCall) -> str | None:
        reason = await self._gate(call) if self._gate else None
        return None if reason is None else reason.strip() or "A guard stopped this call."


def absolute(paths: Iterable[str], directory: Path) -> tuple[Path, ...]:
    """Each once, and with its links kept, as a guard may name either end of one."""
    return tuple(dict.fromkeys(Path(os.path.normpath(directory / path)) for path in paths))
