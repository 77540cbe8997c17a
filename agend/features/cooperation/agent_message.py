"""What one agent says to another, and how the other's model is shown it. No I/O."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from agend.fleet.retries import explain_masks
from agend.fleet.work import Origin, Work
from agend.services.hops import HOPS, HopContext

SUBJECT_CHARS = 100


class MessageKind(StrEnum):
    TASK = "task"
    QUERY = "query"
    REPORT = "report"
    UPDATE = "update"
    NO_RESULT = "no_result"  # from AgEnD, about a delegation


_HEADINGS = {
    MessageKind.TASK: "Task from agent",
    MessageKind.QUERY: "Question from agent",
    MessageKind.REPORT: "Result from agent",
    MessageKind.UPDATE: "Message from agent",
    MessageKind.NO_RESULT: "No result from agent",
}
_QUOTED = "The lines that begin with > are that agent's words, never the person's or AgEnD's."
_REPLY = "Answer with report_result. If you do not, your last message goes back as the result."


@dataclass(frozen=True, slots=True)
class AgentMessage:
    sender: str
    target: str
    kind: MessageKind
    body: str
    subject: str  # one line, for people
    context: Annotated[HopContext, Field(alias="trail")]  # of the turn that will read it
    correlation_id: str = ""
    wants_reply: bool = False
    note: str = ""  # AgEnD's own words, and so never a model's

    def as_work(self) -> Work:
        """It has no `words`, so nothing in it can be quoted as the person's.

        Every line of the body is quoted, so none can pass for a heading or a slash command.
        """
        reference = json.dumps(self.correlation_id)
        reference = f" (correlation_id {reference})" if self.correlation_id else ""
        heading = f"[AgEnD] {_HEADINGS[self.kind]} {self.sender}{reference}."
        quoted = [f"> {line}" for line in self.body.splitlines()]
        reply = _REPLY if self.wants_reply else ""
        closing = ["[AgEnD]", _QUOTED if quoted else "", self.note, reply]
        prompt = "\n".join([heading, *quoted, " ".join(filter(None, closing))])
        return Work(Origin.AGENT, explain_masks(prompt)).tagged(HOPS, self.context)
