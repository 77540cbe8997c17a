"""Where a message goes."""

from dataclasses import dataclass
from enum import Enum
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator


class SharedThread(Enum):
    """No agent can have one of these values as its name."""

    GENERAL = ""  # the whole fleet's, and the dispatcher's
    MIRROR = "/mirror"  # gets a copy of what agents say to each other


@dataclass(frozen=True, slots=True)
class AgentThread:
    agent: str

    @property
    def value(self) -> str:
        return self.agent


def parse_thread(value: str | SharedThread | AgentThread) -> SharedThread | AgentThread:
    """The thread that was stored as its `value`."""
    if not isinstance(value, str):
        return value
    return next((one for one in SharedThread if one.value == value), None) or AgentThread(value)


Thread = Annotated[
    SharedThread | AgentThread,
    PlainValidator(parse_thread),
    PlainSerializer(lambda thread: thread.value, return_type=str),
]


@dataclass(frozen=True, slots=True)
class Address:
    thread: Thread
    channel: str = ""  # the one channel that shows it; empty for each that serves the thread

    def on(self, channel: str) -> "Address":
        return Address(self.thread, channel)


GENERAL = Address(SharedThread.GENERAL)
MIRROR = Address(SharedThread.MIRROR)
