"""Where a message goes: which chat, and there a thread of the fleet's or a topic that is none."""

from dataclasses import dataclass

from agend.config import FIRST_CHANNEL
from agend.messaging.address import Thread, parse_thread

CHANNEL = "telegram"


@dataclass(frozen=True, slots=True)
class ChatKey:
    """The chat that a channel names or, with `user`, another person's private chat with its bot."""

    channel_id: str = FIRST_CHANNEL
    user: str = ""

    @property
    def value(self) -> str:
        return f"{self.channel_id}/{self.user}".rstrip("/")

    @property
    def via(self) -> str:
        """As `Address.channel`, for what was asked here."""
        return f"{CHANNEL}/{self.user}".rstrip("/")

    @staticmethod
    def user_in(via: str) -> str:
        return via.removeprefix(CHANNEL).removeprefix("/")

    @staticmethod
    def parse(value: str) -> "ChatKey":
        return ChatKey(*value.split("/"))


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
