"""What waits in an agent's queue: a turn to take, or a job to run between turns."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import takewhile
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import AliasChoices, AliasPath, Field

from agend.stored import Key, Model

T = TypeVar("T")

CONTINUE_PROMPT = (
    "[AgEnD] Your last turn was cut off. Check what was already done, repeat nothing that has "
    "taken effect, and finish the work. The request was:\n\n"
)
IS_RETRY = Key[bool]("retry", False)

# Release 0.1.0 kept it in the schedule's tag.
_SILENT = Field(validation_alias=AliasChoices("silent", AliasPath("data", "schedule", "silent")))


class Origin(StrEnum):
    PERSON = "person"
    AGENT = "agent"
    SCHEDULE = "schedule"
    SKILL_UPDATE = "skill_update"
    BACKEND = "backend"  # the CLI began the turn by itself
    OUTSIDE = "outside"  # seen only in the transcript
    UPKEEP = "upkeep"  # a compaction or a job


@dataclass(frozen=True, slots=True)
class Work:
    origin: Origin
    text: str = ""  # the prompt
    words: str = ""  # the part of it that a member, admin or owner wrote: a user turn, and quotable
    images: tuple[str, ...] = ()
    channel: str = ""  # where the person asked
    person: str = ""  # their id
    speaker: str = ""  # their name, if the fleet has several people
    silent: Annotated[bool, _SILENT] = False  # unless it goes wrong, or is steered or awaited
    job: str = ""  # a `Job`'s kind
    data: dict[str, Any] = field(default_factory=dict)  # read only through `tag` or `Job.of`
    id: int = 0  # given by the inbox

    @property
    def request(self) -> str:
        """What was asked, as a person would recognise it."""
        return self.words or self.text.removeprefix(CONTINUE_PROMPT)

    @property
    def prompt(self) -> str:
        """A CLI knows its commands only at the start. The quotes keep a name from saying more."""
        if not self.speaker or self.text.startswith("/"):
            return self.text
        return f"[From {json.dumps(self.speaker, ensure_ascii=False)}]\n{self.text}"

    def tag(self, key: Key[T]) -> T:
        """What a feature has noted on this work. A retry keeps it."""
        return key.decode(self.data[key.name]) if key.name in self.data else key.default

    def tagged(self, key: Key[T], value: T) -> Self:
        return replace(self, data=self.data | {key.name: key.encode(value)})

    def redacted(self, redact: Callable[[str], str]) -> Self:
        return replace(self, text=redact(self.text), words=redact(self.words))

    def again(self, *, begun: bool) -> Self:
        """The same request once more. It has had its user turn, so it counts for none."""
        as_it_is = self.text and (not begun or self.text.startswith(("/", CONTINUE_PROMPT)))
        origin = Origin.PERSON if self.origin is Origin.BACKEND else self.origin
        text = self.text if as_it_is else CONTINUE_PROMPT + self.text
        return replace(self, origin=origin, text=text, words="", id=0).tagged(IS_RETRY, True)


def plain_messages(queue: Iterable[Work]) -> list[Work]:
    """What a person has queued that could as well be said within the running turn.

    A CLI's command, or work that a feature has tagged, means something only as a turn. What waits
    behind such work or a job (/plan, /new) is meant for the conversation as that leaves it.
    """
    theirs = (work for work in queue if work.job or work.origin is Origin.PERSON)
    ahead = takewhile(lambda work: not (work.job or work.data), theirs)
    return [work for work in ahead if not work.text.startswith("/")]


class Job(Model):
    """Something done to a conversation, in order with its turns: `class Compact(Job, kind=…)`."""

    kind: ClassVar[str]
    cancellable: ClassVar[bool]

    def __init_subclass__(cls, kind: str, cancellable: bool = True) -> None:
        cls.kind, cls.cancellable = kind, cancellable

    @classmethod
    def of(cls, work: Work) -> Self:
        return cls.model_validate(work.data)

    def as_work(self, channel: str = "") -> Work:
        return Work(
            Origin.UPKEEP, channel=channel, job=self.kind, data=self.model_dump(mode="json")
        )


# The core queues or looks for these two. The context feature runs them.


class NewConversation(Job, kind="new"):
    clean: bool = False  # without the summary


class Handover(Job, kind="handover"):
    backend: str
    then: Work | None = None  # the turn to take once there
    profile: str | None = None  # None keeps the one that the agent has on that backend
