"""Where in the group a message goes: one of the fleet's threads, or a topic that is none."""

from dataclasses import dataclass

from agend.messaging.address import Thread, parse_thread


@dataclass(frozen=True, slots=True)
class UnassignedTopic:
    """A topic that has no agent. It is written to only to say so, or to close it."""

    id: int

    @property
    def value(self) -> str:
        return f"/{self.id}"


Destination = Thread | UnassignedTopic


def parse_destination(value: str) -> Destination:
    """The destination that was stored as its `value`, in a column named `place`."""
    if value.startswith("/") and value[1:].isdecimal():
        return UnassignedTopic(int(value[1:]))
    return parse_thread(value)
