"""Rules as stored: their rows, and the history that lets any change be undone."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from memory.db import Database, marks
from memory.errors import Declined
from memory.guards.guard import Guard
from memory.provenance import Evidence, Tombstones
from memory.scopes import Scope, ScopeKey
from memory.text import gist

MAX_CHANGES = 5_000  # a closed rule goes with the last change that mentions it
TOMBSTONE = "rule"


class RuleStatus(StrEnum):
    ACTIVE = "active"
    PENDING = "pending"
    REPLACED = "replaced"
    FORGOTTEN = "forgotten"
    REJECTED = "rejected"
    EXPIRED = "expired"


LIVE = (RuleStatus.ACTIVE, RuleStatus.PENDING)


class PendingReason(StrEnum):
    """Why a rule is pending."""

    INFERRED = "inferred"  # not traced to the person's words
    DOUBTED = "doubted"  # the check found it not lasting, or not what they meant
    LOOSENS = "loosens"  # it grants a permission, or weakens another rule
    UNCHECKED = "unchecked"
    REPEATED = "repeated"
    APPROVAL = "approval"  # stated, but the person asked to approve every rule
    NOT_THEIRS = "not_theirs"  # it would bind others, and its speaker may not make such a rule
    CONFLICT = "conflict"
    FULL = "full"  # needs no decision, only room


# The person gets a card for these. The rest wait in silence.
ASKED = (
    PendingReason.LOOSENS,
    PendingReason.UNCHECKED,
    PendingReason.REPEATED,
    PendingReason.NOT_THEIRS,
)


class RuleAction(StrEnum):
    SAVED = "saved"
    PROPOSED = "proposed"
    APPROVED = "approved"
    REJECTED = "rejected"
    FORGOTTEN = "forgotten"
    EDITED = "edited"
    MOVED = "moved"
    CONSOLIDATED = "consolidated"
    IMPORTED = "imported"
    ENFORCED = "enforced"
    RELAXED = "relaxed"
    UNDONE = "undone"
    EXPIRED = "expired"


@dataclass(frozen=True, slots=True)
class Rule:
    scope_key: ScopeKey
    text: str
    stated: bool = False  # the person said it, typed it or approved it
    evidence: Evidence = field(default_factory=Evidence)
    replaces: str | None = None
    status: RuleStatus = RuleStatus.PENDING
    hold: PendingReason | None = None
    id: str = ""
    guard: Guard | None = None  # how code could check it
    enforced: bool = False  # the person has turned that guard on

    def is_exception_to(self, other: "Rule") -> bool:
        """Then the other stays, for the turns outside this one's scope."""
        return not self.scope_key.covers(other.scope_key)

    def ends_guard_of(self, replaced: "Rule") -> bool:
        return replaced.enforced and not self.is_exception_to(replaced)


@dataclass(frozen=True, slots=True)
class RuleRevision:
    """What one change did to one rule."""

    change: int
    at: float
    action: RuleAction
    before: Rule | None
    after: Rule


class RuleStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._tombstones = Tombstones(db)
        self._change: int | None = None
        self._may_change: Callable[[Rule], bool] | None = None

    def get(self, rule_id: str | None) -> Rule | None:
        row = self._db.one("SELECT * FROM rules WHERE id = ?", rule_id)
        return from_record(dict(row)) if row else None

    def select(
        self,
        statuses: Collection[RuleStatus] = LIVE,
        scope_keys: Collection[ScopeKey] | None = None,
    ) -> list[Rule]:
        """Oldest first. Without `scope_keys`, the whole fleet's."""
        sql = f"SELECT * FROM rules WHERE status IN ({marks(statuses)})"
        if scope_keys is None:
            rows = self._db.all(f"{sql} ORDER BY rowid", *statuses)
        else:
            sql += " AND scope = ? AND owner = ? ORDER BY rowid"
            rows = [
                row for s in scope_keys for row in self._db.all(sql, *statuses, s.scope, s.owner)
            ]
        return [from_record(dict(row)) for row in rows]

    def guarded(self, scope_keys: Collection[ScopeKey] | None, *, enforced: bool) -> list[Rule]:
        """The active rules that have a guard, oldest first. Read before every tool call."""
        sql = "SELECT * FROM rules WHERE status = ? AND enforced = ? AND guard IS NOT NULL"
        values: list[object] = [RuleStatus.ACTIVE, enforced]
        if scope_keys is not None:
            sql += f" AND ({' OR '.join(['(scope = ? AND owner = ?)'] * len(scope_keys))})"
            values += [part for key in scope_keys for part in (key.scope, key.owner)]
        return [from_record(dict(row)) for row in self._db.all(f"{sql} ORDER BY rowid", *values)]

    def duplicates(self, text: str, scope_keys: Collection[ScopeKey]) -> list[Rule]:
        """The live rules that say the same."""
        rows = self._db.all("SELECT * FROM rules WHERE gist = ? ORDER BY rowid", gist(text))
        rules = (from_record(dict(row)) for row in rows)
        return [rule for rule in rules if rule.status in LIVE and rule.scope_key in scope_keys]

    def drawn_from(self, message: Evidence) -> list[Rule]:
        """Every rule on record whose quote is from that message."""
        sql = "SELECT * FROM rules WHERE agent = ? AND at = ?"
        return [from_record(dict(row)) for row in self._db.all(sql, message.agent, message.at)]

    def pending_since(self, at: float) -> list[Rule]:
        """Those that have waited, unchanged, since before then."""
        sql = "SELECT * FROM rules WHERE status = ? AND changed_at < ? ORDER BY rowid"
        return [from_record(dict(row)) for row in self._db.all(sql, RuleStatus.PENDING, at)]

    def count_waiting_with(self, rule: Rule) -> int:
        """The other pending rules of its scope that are stated, or not, as it is."""
        [[count]] = self._db.all(
            "SELECT COUNT(*) FROM rules"
            " WHERE status = ? AND scope = ? AND owner = ? AND stated = ? AND id != ?",
            *(RuleStatus.PENDING, rule.scope_key.scope, rule.scope_key.owner, rule.stated, rule.id),
        )
        return int(count)

    def full_scopes(self) -> list[ScopeKey]:
        """Those in which a rule waits for room."""
        sql = "SELECT DISTINCT scope, owner FROM rules WHERE status = ? AND hold = ?"
        rows = self._db.all(sql, RuleStatus.PENDING, PendingReason.FULL)
        return [ScopeKey(Scope(scope), owner) for scope, owner in rows]

    def might_fit(self, scope_key: ScopeKey, room: int) -> list[Rule]:
        """Of those that wait for room, the short enough and those that would free some."""
        rows = self._db.all(
            "SELECT * FROM rules WHERE status = ? AND scope = ? AND owner = ? AND hold = ?"
            " AND (LENGTH(text) <= ? OR replaces IS NOT NULL) ORDER BY rowid",
            *(RuleStatus.PENDING, scope_key.scope, scope_key.owner, PendingReason.FULL, room),
        )
        return [from_record(dict(row)) for row in rows]

    def size(self, scope_key: ScopeKey, without: Collection[str] = ()) -> int:
        """Characters of active rules, leaving out those with these ids."""
        sql = (
            "SELECT TOTAL(LENGTH(text)) FROM rules WHERE status = ? AND scope = ? AND owner = ?"
            f" AND id NOT IN ({marks(without)})"
        )
        [[size]] = self._db.all(sql, RuleStatus.ACTIVE, scope_key.scope, scope_key.owner, *without)
        return int(size)

    @contextmanager
    def change(self, action: RuleAction) -> Iterator[int]:
        """Everything that is `put` inside is one change. A nested change joins the outer one."""
        if self._change is not None:
            yield self._change
            return
        with self._db.transaction():
            undoable = action not in (RuleAction.PROPOSED, RuleAction.UNDONE, RuleAction.EXPIRED)
            row = {"at": time.time(), "action": action, "undoable": undoable}
            self._change = self._db.put("rule_changes", row)
            try:
                yield self._change
                self._prune(self._change)
            finally:
                self._change = None

    @contextmanager
    def limited_to(self, may_change: Callable[[Rule], bool]) -> Iterator[None]:
        """Inside, a change from or to any other rule is declined. Never await there."""
        self._may_change = may_change
        try:
            yield
        finally:
            self._may_change = None

    def put(self, rule: Rule) -> Rule:
        before, record = self.get(rule.id), to_record(rule)
        if rule == before:
            return rule
        if self._may_change and not all(map(self._may_change, (before or rule, rule))):
            raise Declined("not_yours")
        row = record | {"gist": gist(rule.text), "changed_at": time.time()}
        self._db.execute(
            f"INSERT INTO rules ({', '.join(row)}) VALUES ({marks(row)})"
            f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in row)}",
            *row.values(),
        )
        old, new = before and json.dumps(to_record(before)), json.dumps(record)
        sql = "INSERT INTO rule_history (change, rule_id, before, after) VALUES (?, ?, ?, ?)"
        self._db.execute(sql, self._change, rule.id, old, new)
        if before and before.status in LIVE and _gone(before, rule):
            self._tombstones.add(TOMBSTONE, before.text, before.evidence)
        return rule

    def close(self, rule: Rule, status: RuleStatus) -> Rule:
        return self.put(replace(rule, status=status, hold=None))

    def turned_down(self, rule: Rule) -> bool:
        return self._tombstones.matches(TOMBSTONE, rule.text, rule.evidence)

    def history(self, rule: Rule) -> list[RuleRevision]:
        """Oldest first, with the history of the rules that it replaced."""
        lineage = [rule.id]
        while (older := self.get(rule.replaces)) and older.id not in lineage:
            lineage.append((rule := older).id)
        return self._steps(f"rule_id IN ({marks(lineage)})", *lineage)

    def revisions_in(self, scope_key: ScopeKey) -> list[RuleRevision]:
        """Oldest first: every wording that a rule has had there."""
        condition = "json_extract(after, '$.scope') = ? AND json_extract(after, '$.owner') = ?"
        return self._steps(condition, scope_key.scope, scope_key.owner)

    def undoable(self) -> list[RuleRevision]:
        return self._steps("undoable")

    def undo(self, change: int) -> list[Rule]:
        """Put back what a change touched, if nothing has touched it since."""
        steps = self._steps("undoable AND change = ?", change)
        if not steps:
            raise Declined("nothing_to_undo")
        restored: dict[str, Rule] = {}
        with self.change(RuleAction.UNDONE):
            for later in self._guard_changes_after(steps):
                self.undo(later)
            for step in reversed(steps):
                now = self.get(step.after.id)
                if not now or _visible_state(now) != _visible_state(step.after):
                    raise Declined("changed_since", id=step.after.id)
                earlier = step.before or replace(now, status=RuleStatus.FORGOTTEN, hold=None)
                restored[now.id] = self.put(earlier)
            self._db.execute("UPDATE rule_changes SET undoable = 0 WHERE id = ?", change)
        return list(restored.values())

    def _guard_changes_after(self, steps: list[RuleRevision]) -> list[int]:
        """For the rules that these steps put in force: a guard ends with its rule. Newest first."""
        ids = [
            s.after.id for s in steps if not s.before or s.before.status is not RuleStatus.ACTIVE
        ]
        later = self._steps(
            f"undoable AND change > ? AND action IN (?, ?) AND rule_id IN ({marks(ids)})",
            *(steps[0].change, RuleAction.ENFORCED, RuleAction.RELAXED, *ids),
        )
        return sorted({step.change for step in later}, reverse=True)

    def _steps(self, condition: str, *values: object) -> list[RuleRevision]:
        rows = self._db.all(
            "SELECT change, at, action, before, after FROM rule_history"
            f" JOIN rule_changes ON change = rule_changes.id WHERE {condition}"
            " ORDER BY rule_history.id",
            *values,
        )
        return [
            RuleRevision(
                change,
                at,
                RuleAction(action),
                from_record(json.loads(before)) if before else None,
                from_record(json.loads(after)),
            )
            for change, at, action, before, after in rows
        ]

    def _prune(self, newest: int) -> None:
        sql = "DELETE FROM rule_changes WHERE id <= ?"
        if self._db.execute(sql, newest - MAX_CHANGES).rowcount:
            self._db.execute(
                "DELETE FROM rules WHERE status NOT IN (?, ?)"
                " AND id NOT IN (SELECT rule_id FROM rule_history)",
                *LIVE,
            )


def _visible_state(rule: Rule) -> tuple[object, ...]:
    return rule.scope_key, rule.text, rule.status, rule.enforced and rule.guard


def _gone(before: Rule, after: Rule) -> bool:
    return after.status not in LIVE or after.text != before.text


def to_record(rule: Rule) -> dict[str, object]:
    """A rule as a row, in its history and in an export."""
    return {
        "id": rule.id,
        "scope": rule.scope_key.scope,
        "owner": rule.scope_key.owner,
        "text": rule.text,
        "status": rule.status,
        "stated": rule.stated,
        "hold": rule.hold,
        "replaces": rule.replaces,
        "guard": rule.guard and rule.guard.dumps(),
        "enforced": rule.enforced,
        **asdict(rule.evidence),
    }


def from_record(record: Mapping[str, Any]) -> Rule:
    return Rule(
        scope_key=ScopeKey(Scope(record["scope"]), record["owner"]),
        text=record["text"],
        stated=bool(record["stated"]),
        evidence=Evidence.from_row(record),
        replaces=record["replaces"],
        status=RuleStatus(record["status"]),
        hold=PendingReason(record["hold"]) if record["hold"] else None,
        id=record["id"],
        guard=Guard.model_validate_json(guard) if (guard := record.get("guard")) else None,
        enforced=bool(record.get("enforced")),
    )
