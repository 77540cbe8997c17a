"""Requests that are owed an answer, as stored.

OPEN ──▶ ANSWERED      Each arrow is one message to the sender. So a sender is told at most once
  │         ▲          that there is no result, and gets at most one result, however often the
  ▼         │          turn is retried.
STALLED ────┘
"""

from dataclasses import asdict, dataclass
from enum import StrEnum

from agend.stored import Codec
from memory.db import Database

DELEGATIONS_KEPT = 2_000  # beside the open ones, which the agents' queues bound


class DelegationState(StrEnum):
    OPEN = "open"
    STALLED = "stalled"
    ANSWERED = "answered"


@dataclass(frozen=True, slots=True)
class Delegation:
    sender: str
    target: str
    correlation_id: str
    subject: str
    parent: int | None  # the delegation that the sender was working on
    watched: bool  # a person began the work
    state: DelegationState = DelegationState.OPEN
    id: int = 0  # given when it is added

    @property
    def answered(self) -> bool:
        return self.state is DelegationState.ANSWERED


_CODEC = Codec[Delegation]()


@dataclass(eq=False, repr=False)
class DelegationStore:
    db: Database

    def add(self, new: Delegation) -> int:
        """Returns the id that it is given."""
        newest = self.db.put("errands", asdict(new) | {"id": None})
        sql = "DELETE FROM errands WHERE id <= ? AND state != ?"
        self.db.execute(sql, newest - DELEGATIONS_KEPT, DelegationState.OPEN)
        return newest

    def get(self, delegation_id: int | None) -> Delegation | None:
        return next(iter(self._where("id = ?", delegation_id)), None)

    def open(self) -> list[Delegation]:
        return self._where("state = ?", DelegationState.OPEN)

    def named(self, target: str, correlation_id: str) -> list[Delegation]:
        return self._where("target = ? AND correlation_id = ?", target, correlation_id)

    def move(self, delegation: Delegation, state: DelegationState) -> None:
        self.db.execute("UPDATE errands SET state = ? WHERE id = ?", state, delegation.id)

    def _where(self, condition: str, *values: object) -> list[Delegation]:
        rows = self.db.all(f"SELECT * FROM errands WHERE {condition} ORDER BY id", *values)
        return [_CODEC.decode(dict(row)) for row in rows]
