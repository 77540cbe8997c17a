"""Why an agent has no snapshots. The person is told once, and no call waits for that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import structlog

from agend.background import Background
from agend.fleet.agent import Agent
from agend.git import GitError
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.snapshots.scan import MAX_NEW_BYTES, MAX_NEW_FILES, TooLarge
from agend.stored import Key
from agend.wording import clip
from memory.db import Database

log = structlog.get_logger()

RETRY_SECONDS = 300
REASON_CHARS = 200
FAILURES = (TooLarge, GitError, OSError)
PROBLEM = Key[str]("snapshot_problem", "")  # as the person was told it


@dataclass(eq=False, repr=False)
class SnapshotProblems:
    db: Database
    chat: Chat
    text: Translator
    redact: Callable[[str], str]
    background: Background
    home: Path
    user_home: Path
    clock: Callable[[], float]
    _failed_at: dict[tuple[str, Path], float] = field(default_factory=dict)  # by agent too

    def rule_out(self, agent: Agent, directory: Path) -> bool:
        """Whether it is no use holding a call for a snapshot."""
        # Undoing there would take back the CLIs' own files, or AgEnD's.
        if self.user_home.resolve().is_relative_to(directory) or directory == self.home.resolve():
            self._say(agent, self.text("undo.off_at_home", path=directory))
            return True
        return (agent.name, directory) in self._failed_at

    def claim_retry(self, agent: Agent, directory: Path) -> bool:
        now = self.clock()
        if is_due := self._failed_at.get((agent.name, directory), now) < now - RETRY_SECONDS:
            self._failed_at[agent.name, directory] = now
        return is_due

    def failed(self, agent: Agent, directory: Path, error: Exception) -> None:
        self._failed_at[agent.name, directory] = self.clock()
        log.warning("no snapshot", directory=str(directory), error=repr(error))
        if isinstance(error, TooLarge):
            limits = {"files": MAX_NEW_FILES, "gb": MAX_NEW_BYTES >> 30}
            self._say(agent, self.text("undo.off_too_large", path=directory, **limits))
        else:
            reason = getattr(error, "strerror", None) or clip(self.redact(str(error)), REASON_CHARS)
            self._say(agent, self.text("undo.off_failed", path=directory, reason=reason))

    def worked(self, agent: Agent, directory: Path) -> None:
        self._failed_at.pop((agent.name, directory), None)
        self._say(agent, "")

    def _say(self, agent: Agent, problem: str) -> None:
        def store() -> None:
            if problem and problem != agent.store.get(PROBLEM):
                self.chat.post(Message(agent.address, problem))
            agent.store.set(PROBLEM, problem)

        if problem != agent.store.get(PROBLEM):
            self.background.spawn(partial(self.db.persist, store))
