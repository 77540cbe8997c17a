"""A proposal's life. This file knows the states; what each kind does is in `Knowledge`."""

import sqlite3
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum

from memory.db import Database, marks
from memory.errors import Declined
from memory.ids import new_id, pick
from memory.provenance import Evidence, Tombstones
from memory.scopes import Scope, ScopeKey
from memory.text import gist

MAX_OPEN_PER_AGENT = 100
MAX_CLOSED = 1_000


class ProposalKind(StrEnum):
    SKILL = "skill"
    WIKI = "wiki"
    CONFLICT = "conflict"  # one rule would retire another, and may not by itself
    FULL = "full"  # a scope has no room for a rule


class ProposalState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"  # and being carried out
    STALE = "stale"  # what it would change has changed since
    FAILED = "failed"
    DONE = "done"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"  # the question went away


TRANSITIONS = {
    ProposalState.PENDING: {
        ProposalState.APPROVED,
        ProposalState.REJECTED,
        ProposalState.STALE,
        ProposalState.WITHDRAWN,
    },
    ProposalState.APPROVED: {ProposalState.DONE, ProposalState.FAILED, ProposalState.STALE},
    ProposalState.STALE: {ProposalState.APPROVED, ProposalState.REJECTED, ProposalState.WITHDRAWN},
    ProposalState.FAILED: {ProposalState.APPROVED, ProposalState.REJECTED, ProposalState.WITHDRAWN},
}
OPEN = tuple(TRANSITIONS)
WAITING = (ProposalState.PENDING, ProposalState.STALE, ProposalState.FAILED)  # for the person


@dataclass(frozen=True, slots=True)
class Proposal:
    """What the fields hold, by kind:

    | kind     | name             | change             | target           | base_version       |
    | skill    | the skill        | what it should say |                  | empty if it is new |
    | wiki     | the title        | the body           | the wiki folder  |                    |
    | conflict | the newer rule   |                    | the older rule   |                    |
    | full     |                  | a plan, once drawn |                  | the scope's        |
    """

    kind: ProposalKind
    scope_key: ScopeKey
    name: str = ""
    change: str = ""
    summary: str = ""
    base_version: str = ""
    target: str = ""
    evidence: Evidence = field(default_factory=Evidence)
    note: str = ""  # why it failed, or what came of it
    state: ProposalState = ProposalState.PENDING
    id: str = ""

    @property
    def agent(self) -> str:
        return self.evidence.agent


class Proposals:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._tombstones = Tombstones(db)

    def offer(self, draft: Proposal) -> Proposal:
        """Store a model's proposal, unless it was made before, or is one too many."""
        if self._tombstones.matches(draft.kind, draft.change, draft.evidence):
            raise Declined("turned_down")
        others = self.select((*OPEN, ProposalState.DONE), kind=draft.kind)
        if any(_essence(other) == _essence(draft) for other in others):
            raise Declined("duplicate")
        if sum(p.agent == draft.agent and p.state in OPEN for p in others) >= MAX_OPEN_PER_AGENT:
            raise Declined("too_many_pending", limit=MAX_OPEN_PER_AGENT)
        return self.create(draft)

    def create(self, draft: Proposal) -> Proposal:
        with self._db.transaction():
            proposal = replace(draft, id=new_id(self._db, "proposals", "p"))
            row = asdict(proposal)
            row |= row.pop("scope_key") | row.pop("evidence")
            self._db.put("proposals", row)
            self._prune()
        return proposal

    def get(self, typed_id: str) -> Proposal:
        """By its id, or by any beginning that only its id has."""
        row = self._db.one("SELECT * FROM proposals WHERE id = ?", typed_id)
        return _proposal(row) if row else pick(typed_id, self.select(tuple(ProposalState)))

    def select(
        self,
        states: Collection[ProposalState] = WAITING,
        *,
        kind: ProposalKind | None = None,
        agent: str | None = None,
    ) -> list[Proposal]:
        """Oldest first."""
        rows = self._db.all(
            f"SELECT * FROM proposals WHERE state IN ({marks(states)})"
            " AND kind = COALESCE(?, kind) AND agent = COALESCE(?, agent) ORDER BY rowid",
            *(*states, kind, agent),
        )
        return [_proposal(row) for row in rows]

    def reject(self, proposal_id: str) -> Proposal:
        with self._db.transaction():
            proposal = self.move(proposal_id, ProposalState.REJECTED)
            self._tombstones.add(proposal.kind, proposal.change, proposal.evidence)
            return proposal

    def move(self, proposal_id: str, state: ProposalState, note: str = "") -> Proposal:
        """Take one step of `TRANSITIONS`. Refusing the rest makes taps act once."""
        proposal = self.get(proposal_id)
        if state not in TRANSITIONS.get(proposal.state, ()):
            raise Declined("already_decided", id=proposal.id)
        sql = "UPDATE proposals SET state = ?, note = ? WHERE id = ?"
        self._db.execute(sql, state, note, proposal.id)
        return replace(proposal, state=state, note=note)

    def revise(self, proposal: Proposal) -> None:
        """Store a new `change` and `base_version`."""
        sql = "UPDATE proposals SET change = ?, base_version = ? WHERE id = ?"
        self._db.execute(sql, proposal.change, proposal.base_version, proposal.id)

    def _prune(self) -> None:
        sql = (
            "DELETE FROM proposals WHERE rowid IN (SELECT rowid FROM proposals"
            f" WHERE state NOT IN ({marks(OPEN)}) ORDER BY rowid DESC LIMIT -1 OFFSET ?)"
        )
        self._db.execute(sql, *OPEN, MAX_CLOSED)


def _essence(proposal: Proposal) -> tuple[object, ...]:
    return proposal.scope_key, gist(proposal.name), proposal.change, proposal.base_version


def _proposal(row: sqlite3.Row) -> Proposal:
    return Proposal(
        kind=ProposalKind(row["kind"]),
        scope_key=ScopeKey(Scope(row["scope"]), row["owner"]),
        name=row["name"],
        change=row["change"],
        summary=row["summary"],
        base_version=row["base_version"],
        target=row["target"],
        evidence=Evidence.from_row(dict(row)),
        note=row["note"],
        state=ProposalState(row["state"]),
        id=row["id"],
    )
