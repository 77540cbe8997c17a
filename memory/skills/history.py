"""Each skill's earlier versions, and how often it is used."""

import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from memory.db import Database
from memory.scopes import Scope, ScopeKey
from memory.skills.bundle import Bundle, BundleFile, FileKind, version_of
from memory.skills.catalogue import SkillLocation
from memory.skills.errors import SkillError

MAX_VERSIONS_OF_SKILL = 20
MAX_VERSIONS = 2_000
MAX_COUNTED_SKILLS = 5_000

_SETTLED = "id NOT IN (SELECT version FROM skill_changes)"


class RevisionCause(StrEnum):
    FOUND = "found"  # as it stood when AgEnD was about to change it
    PUBLISHED = "published"
    RESTORED = "restored"


@dataclass(frozen=True, slots=True)
class SkillRevision:
    id: int
    location: SkillLocation
    number: int  # 0 is the time before a new skill existed
    version: str  # empty when there was no skill
    cause: RevisionCause
    agent: str
    note: str  # a proposal's summary, or the number that was restored
    at: float


class SkillHistory:
    def __init__(self, db: Database, store: Path, redact: Callable[[str], str]) -> None:
        self._db = db
        self._store = store
        self._redact = redact

    def record(
        self,
        location: SkillLocation,
        bundle: Bundle,
        cause: RevisionCause,
        agent: str = "",
        note: str = "",
    ) -> SkillRevision:
        key, scope_key = self._key(location), location.scope_key
        [[last]] = self._db.all("SELECT MAX(number) FROM skill_versions WHERE folder = ?", key)
        number = int(bool(bundle)) if last is None else last + 1
        row = self._db.insert(
            "INSERT INTO skill_versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(key, number, scope_key.scope, scope_key.owner, location.name, version_of(bundle)),
            *(cause, agent, note, time.time()),
        )
        for path, file in bundle.items():
            sql = "INSERT INTO skill_files VALUES (?, ?, ?, ?)"
            self._db.execute(sql, row, path, file.kind, self._keep(file))
        return self.get(row)

    def get(self, revision_id: int) -> SkillRevision:
        row = self._db.one("SELECT * FROM skill_versions WHERE id = ?", revision_id)
        if row is None:
            raise SkillError("forgotten_version")
        return self._revision(row)

    def of(self, location: SkillLocation) -> list[SkillRevision]:
        """Newest first."""
        sql = f"SELECT * FROM skill_versions WHERE folder = ? AND {_SETTLED} ORDER BY number DESC"
        return [self._revision(row) for row in self._db.all(sql, self._key(location))]

    def previous(self, revision: SkillRevision) -> SkillRevision | None:
        earlier = (one for one in self.of(revision.location) if one.number < revision.number)
        return next(earlier, None)

    def before_and_after(self, revision: SkillRevision) -> tuple[Bundle, Bundle]:
        before = self.previous(revision)
        return self.files(before) if before else {}, self.files(revision)

    def latest_changes(self, most: int) -> list[SkillRevision]:
        """Those that AgEnD made, to any skill. Newest first."""
        sql = (
            f"SELECT * FROM skill_versions WHERE cause != ? AND {_SETTLED} ORDER BY id DESC LIMIT ?"
        )
        return [self._revision(row) for row in self._db.all(sql, RevisionCause.FOUND, most)]

    def locations(self, name: str) -> list[SkillLocation]:
        """Everywhere that a skill of this name has been, whether or not it still is."""
        sql = "SELECT *, MAX(id) FROM skill_versions WHERE name = ? GROUP BY folder"
        return [self._revision(row).location for row in self._db.all(sql, name)]

    def files(self, revision: SkillRevision, *at_hand: Bundle) -> Bundle:
        """A file whose secret was masked comes back whole only if a bundle at hand has it."""
        whole = {file.digest: file.content for bundle in at_hand for file in bundle.values()}
        sql = "SELECT * FROM skill_files JOIN skill_contents USING (digest) WHERE version = ?"
        return {
            row["path"]: BundleFile(whole.get(row["digest"], row["content"]), FileKind(row["kind"]))
            for row in self._db.all(sql, revision.id)
        }

    def drop(self, revision: SkillRevision) -> None:
        self._db.execute("DELETE FROM skill_versions WHERE id = ?", revision.id)

    def prune(self, location: SkillLocation) -> None:
        for old in self.of(location)[MAX_VERSIONS_OF_SKILL:]:
            self.drop(old)
        self._db.execute(
            "DELETE FROM skill_versions WHERE id IN (SELECT id FROM skill_versions"
            f" WHERE {_SETTLED} ORDER BY id DESC LIMIT -1 OFFSET ?)",
            MAX_VERSIONS,
        )
        self._db.execute(
            "DELETE FROM skill_contents WHERE digest NOT IN (SELECT digest FROM skill_files)"
        )

    def count_use(self, location: SkillLocation) -> None:
        self._db.execute(
            "INSERT INTO skill_uses VALUES (?, ?, ?, 1, ?)"
            " ON CONFLICT (scope, owner, name) DO UPDATE SET count = count + 1, at = excluded.at",
            *(location.scope_key.scope, location.scope_key.owner, location.name, time.time()),
        )
        self._db.execute(
            "DELETE FROM skill_uses WHERE rowid IN"
            " (SELECT rowid FROM skill_uses ORDER BY at DESC LIMIT -1 OFFSET ?)",
            MAX_COUNTED_SKILLS,
        )

    def uses(self, location: SkillLocation) -> int:
        sql = "SELECT count FROM skill_uses WHERE scope = ? AND owner = ? AND name = ?"
        row = self._db.one(sql, location.scope_key.scope, location.scope_key.owner, location.name)
        return int(row[0]) if row else 0

    def _keep(self, file: BundleFile) -> str:
        digest = file.digest
        if not self._db.one("SELECT 1 FROM skill_contents WHERE digest = ?", digest):
            text = file.text or ""
            masked = self._redact(text)
            content = file.content if masked == text else masked.encode()
            self._db.execute("INSERT INTO skill_contents VALUES (?, ?)", digest, content)
        return digest

    def _key(self, location: SkillLocation) -> str:
        return str(location.folder).removeprefix(f"{self._store}/")

    def _revision(self, row: sqlite3.Row) -> SkillRevision:
        scope_key = ScopeKey(Scope(row["scope"]), row["owner"])
        return SkillRevision(
            id=row["id"],
            location=SkillLocation(scope_key, row["name"], self._store / row["folder"]),
            number=row["number"],
            version=row["version"],
            cause=RevisionCause(row["cause"]),
            agent=row["agent"],
            note=row["note"],
            at=row["at"],
        )
