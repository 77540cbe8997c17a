"""The memory libraries on a real database, with the model as a plain function."""

import json
from contextlib import contextmanager

import pytest

from adapters.redaction.redactor import Redactor
from adapters.session import QueryReply
from memory.errors import Declined
from memory.journal import EntryKind, Journal
from memory.knowledge import Knowledge
from memory.proposals import Proposals
from memory.scopes import AgentScopes
from reflection.cadence import ReviewKind
from reflection.review.learner import Learner
from reflection.review.reviewer import Reviewer, ReviewTarget

SECRET = "correct-horse-battery-staple"
WEB, API, DOCS = (
    AgentScopes("web", "shop"),
    AgentScopes("api", "shop"),
    AgentScopes("docs", "handbook"),
)


def memory(text, quote=None, scope="user", replaces=None):
    return {"scope": scope, "text": text, "quote": quote or text, "replaces": replaces}


def proposing(*memories, skills=(), wiki=()):
    return {"verdict": "propose", "memories": [*memories], "skills": [*skills], "wiki": [*wiki]}


def check(**doubts):
    """The check's reply, which passes the rule unless told otherwise."""
    return {"reason": "As said.", "lasting": True, "faithful": True, "loosens": False} | doubts


def is_check(instructions):
    return '"lasting"' in instructions


def texts(rules):
    return [rule.text for rule in rules]


@contextmanager
def refused(reason):
    with pytest.raises(Declined) as caught:
        yield caught
    assert caught.value.reason == reason


class Bench:
    def __init__(self, db, **options):
        """`options` are those of `Knowledge`."""
        redact = Redactor([SECRET])
        self.db, self.wiki = db, db.path.with_name("wiki")
        self.journal, self.knowledge = (
            Journal(db, redact),
            Knowledge(db, redact, Proposals(db), **options),
        )
        self.rules, self.proposals = self.knowledge.rules, self.knowledge.proposals
        self.reviewer = Reviewer(
            self.knowledge, self.journal, lambda scopes, used: self.skills(used)
        )
        self.queries, self.skills = [], lambda used: ()

    def hear(self, text, kind=EntryKind.USER, scopes=WEB, **fields):
        self.journal.append(scopes.agent, kind, text, **fields)

    def answering(self, reply):
        """`reply` is text, a JSON value, or a function that returns either."""

        async def ask(query):
            self.queries.append(query)
            value = reply() if callable(reply) else reply
            return QueryReply(value if isinstance(value, str) else json.dumps(value))

        return ask

    async def review(self, reply, kind=ReviewKind.MEMORY, scopes=WEB):
        """Then every candidate passes its check."""

        async def passing(query):
            return QueryReply(json.dumps(check()))

        target = ReviewTarget(scopes, self.wiki)
        found = await self.reviewer.review(target, kind, self.answering(reply))
        await Learner(self.knowledge, self.journal).check(scopes, passing)
        return found
