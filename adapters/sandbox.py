"""Whether a CLI's sandbox runs on this machine. Its program being installed does not tell."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import structlog

log = structlog.get_logger()

TRIAL_COMMAND = ("/bin/sh", "-c", ":")
# Ubuntu's own profile, bwrap-userns-restrict, would serve Codex and break Claude Code.
UBUNTU_FIX = (
    "sudo apt install bubblewrap && "
    "echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' "
    "| sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
)


@dataclass(frozen=True, slots=True)
class SandboxProblem:
    detail: str = ""  # the sandbox's own words
    missing: tuple[str, ...] = ()  # packages to install


class SandboxCheck:
    """Only a success is final, so a remedy takes effect when an agent next starts."""

    def __init__(self) -> None:
        self.problem: SandboxProblem | None = None
        self._trials = 0
        self._lock = asyncio.Lock()

    async def works(self, trial: Callable[[], Awaitable[SandboxProblem | None]]) -> bool:
        earlier = self._trials
        async with self._lock:
            # Agents that start together share one trial.
            if self._trials == earlier and (self.problem or not self._trials):
                self.problem = await trial()
                self._trials += 1
                if self.problem:
                    log.info("the sandbox cannot run, so commands ask", problem=self.problem)
        return self.problem is None
