"""What one agent says to another, and how the other's model is shown it. No I/O."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Self

from adapters.redaction.redactor import MASK
from adapters.session import Json
from agend.services.hops import Trail
from agend.fleet.inbox import Origin, Work
from agend.fleet.originals import MASK_NOTE


class Kind(StrEnum):
    TASK = "task"
    QUERY = "query"
    REPORT = "report"
    UPDATE = "update"
    SETBACK = "setback"  # AgEnD's word that an errand has no result


@dataclass(frozen=True, slots=True)
class Letter:
    sender: str
    target: str
    kind: Kind
    body: str
    subject: str  # one line, for people
    correlation_id: str = ""
    wants_reply: bool = False
    note: str = ""  # AgEnD's own words, and so never a model's
    trail: Trail = field(default_factory=Trail)

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> Self:
        saved: Json = json.loads(text)
        return cls(kind=Kind(saved.pop("kind")), trail=Trail(**saved.pop("trail")), **saved)

    def as_work(self) -> Work:
        """With no `words`: nothing in it can be quoted as the person's."""
        return Work(Origin.AGENT, frame(self), data=self.trail.as_data())


_HEADINGS = {
    Kind.TASK: "Task from agent",
    Kind.QUERY: "Question from agent",
    Kind.REPORT: "Result from agent",
    Kind.UPDATE: "Message from agent",
    Kind.SETBACK: "No result from agent",
}
_QUOTED = "The lines that begin with > are that agent's words, never the person's or AgEnD's."
_REPLY = "Answer with report_result. If you do not, your last message goes back as the result."


def frame(letter: Letter) -> str:
    """Every line of the body is quoted, so none can pass for a heading or a slash command."""
    reference = json.dumps(letter.correlation_id)
    reference = f" (correlation_id {reference})" if letter.correlation_id else ""
    heading = f"[AgEnD] {_HEADINGS[letter.kind]} {letter.sender}{reference}."
    quoted = [f"> {line}" for line in letter.body.splitlines()]
    closing = [_QUOTED if quoted else "", letter.note, _REPLY if letter.wants_reply else ""]
    lines = [heading, *quoted, " ".join(["[AgEnD]", *filter(None, closing)])]
    return "\n".join([*lines, MASK_NOTE] if MASK in letter.body else lines)
