"""Rules that a model drew from the person's words, kept until they have been checked."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from memory.db import Database
from memory.errors import Declined
from memory.rules.store import Rule, from_record, to_record
from memory.text import gist

MAX_PER_AGENT = 50


@dataclass(frozen=True, slots=True)
class Candidate:
    """With the exchange that it came from, which the journal may have dropped by its check."""

    rule: Rule
    agent_said: str
    person_said: str
    id: int = 0


@dataclass(frozen=True, slots=True)
class CandidateAdded:
    """Published inside the transaction that added it."""

    agent: str


class Candidates:
    def __init__(self, db: Database, publish: Callable[[CandidateAdded], object]) -> None:
        self._db = db
        self._publish = publish

    def add(self, candidate: Candidate) -> bool:
        """False if the same rule from the same message is here already."""
        agent = candidate.rule.evidence.agent
        others = self.of(agent)
        if any(_essence(other) == _essence(candidate) for other in others):
            return False
        if len(others) >= MAX_PER_AGENT:
            raise Declined("too_many_pending", limit=MAX_PER_AGENT)
        sql = "INSERT INTO candidates (agent, rule, agent_said, person_said) VALUES (?, ?, ?, ?)"
        rule = json.dumps(to_record(candidate.rule))
        self._db.execute(sql, agent, rule, candidate.agent_said, candidate.person_said)
        self._publish(CandidateAdded(agent))
        return True

    def of(self, agent: str) -> list[Candidate]:
        """Oldest first."""
        sql = "SELECT rule, agent_said, person_said, id FROM candidates WHERE agent = ? ORDER BY id"
        rows = self._db.all(sql, agent)
        return [Candidate(from_record(json.loads(rule)), *rest) for rule, *rest in rows]

    def agents(self) -> list[str]:
        return [row[0] for row in self._db.all("SELECT DISTINCT agent FROM candidates")]

    def remove(self, candidate: Candidate) -> bool:
        sql = "DELETE FROM candidates WHERE id = ?"
        return bool(self._db.execute(sql, candidate.id).rowcount)


def _essence(candidate: Candidate) -> tuple[object, ...]:
    rule = candidate.rule
    return gist(rule.text), rule.scope_key, rule.guard, rule.evidence.at
