"""The memory libraries on a real database, with the model as a plain function."""

import json
from contextlib import contextmanager

import pytest

from adapters.redaction.redactor import Redactor
from adapters.session import QueryReply
from memory.errors import Refused
from memory.journal import Journal, Kind
from memory.knowledge import Knowledge
from memory.scopes import Reach
from reflection.cadence import ReviewKind
from reflection.review import Reviewer, Subject

SECRET = "correct-horse-battery-staple"
WEB, API, DOCS = Reach("web", "shop"), Reach("api", "shop"), Reach("docs", "handbook")


def memory(text, quote=None, scope="user", replaces=None):
    return {"scope": scope, "text": text, "quote": quote or text, "replaces": replaces}


def proposing(*memories, skills=(), wiki=()):
    return {"verdict": "propose", "memories": [*memories], "skills": [*skills], "wiki": [*wiki]}


def texts(rules):
    return [rule.text for rule in rules]


@contextmanager
def refused(reason):
    with pytest.raises(Refused) as caught:
        yield caught
    assert caught.value.reason == reason


class Bench:
    def __init__(self, db):
        redact = Redactor([SECRET])
        self.db, self.wiki = db, db.path.with_name("wiki")
        self.journal, self.knowledge = Journal(db, redact), Knowledge(db, redact)
        self.rules, self.proposals = self.knowledge.rules, self.knowledge.proposals
        self.reviewer = Reviewer(self.knowledge, self.journal)
        self.queries = []

    def hear(self, text, kind=Kind.USER, reach=WEB, **fields):
        self.journal.append(reach.agent, kind, text, **fields)

    def answering(self, reply):
        """`reply` is text, a JSON value, or a function that returns either."""

        async def ask(query):
            self.queries.append(query)
            value = reply() if callable(reply) else reply
            return QueryReply(value if isinstance(value, str) else json.dumps(value))

        return ask

    async def review(self, reply, kind=ReviewKind.MEMORY, reach=WEB, approval=False, **options):
        subject = Subject(reach, self.wiki, approval)
        return await self.reviewer.review(subject, kind, self.answering(reply), **options)
