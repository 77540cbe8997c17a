"""Changing a skill, with the database and the disk in step whenever a crash comes.

1. `plan` stores the old and the new version, in the caller's transaction.
2. `apply` swaps the folder, once that has committed. Doing it twice is harmless.
3. `settle` or `abandon` closes the change, in the transaction that tells the person.

At start, take every change that is still `pending` through steps 2 and 3.
"""

from dataclasses import dataclass

from memory.db import Database
from memory.skills import swap
from memory.skills.bundle import Bundle, version_of
from memory.skills.catalogue import SkillLocation
from memory.skills.errors import SkillError, StaleSkill, touching
from memory.skills.history import RevisionCause, SkillHistory, SkillRevision


@dataclass(frozen=True, slots=True)
class SkillChange:
    revision: SkillRevision
    base: str
    memo: str  # what the caller will need in order to report it


class Publisher:
    def __init__(self, db: Database, history: SkillHistory) -> None:
        self._db = db
        self._history = history

    def plan(
        self,
        location: SkillLocation,
        present: Bundle,
        wanted: Bundle,
        cause: RevisionCause,
        *,
        agent: str = "",
        note: str = "",
        memo: str,
    ) -> SkillChange:
        base, known = version_of(present), self._history.of(location)
        with self._db.transaction():
            if not known or known[0].version != base:
                self._history.record(location, present, RevisionCause.FOUND)
            revision = self._history.record(location, wanted, cause, agent, note)
            sql = "INSERT INTO skill_changes VALUES (?, ?, ?)"
            self._db.execute(sql, revision.id, base, memo)
        return SkillChange(revision, base, memo)

    def pending(self) -> list[SkillChange]:
        return [
            SkillChange(self._history.get(row["version"]), row["base"], row["memo"])
            for row in self._db.all("SELECT * FROM skill_changes ORDER BY version")
        ]

    def apply(self, change: SkillChange, draft: Bundle | None = None) -> None:
        """Raises `SkillError`, and then the old version stands.

        The history masks secrets, so a changed file that keeps one is taken from the `draft`.
        """
        location = change.revision.location
        with touching(location.folder):
            location.check()
            swap.recover(location.folder)
            present = location.read()
            version = version_of(present)
            if version == change.revision.version:
                return
            if version != change.base:
                raise StaleSkill(version)
            files = self._history.files(change.revision, present, draft or {})
            is_whole = version_of(files) == change.revision.version
            if not is_whole and change.revision.cause is RevisionCause.PUBLISHED:
                raise SkillError("draft_changed")
            swap.replace_folder(location.folder, files)

    def settle(self, change: SkillChange) -> None:
        self._db.execute("DELETE FROM skill_changes WHERE version = ?", change.revision.id)
        self._history.prune(change.revision.location)

    def abandon(self, change: SkillChange) -> None:
        self._history.drop(change.revision)
        self._history.prune(change.revision.location)
