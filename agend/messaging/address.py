"""Where a message goes."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from agend.config import FIRST_CHANNEL, Instance

# No agent's name is empty or holds a slash, so no two threads have one `value`.
_GENERAL, _MIRROR = "/general", "/mirror"
WEB = "web"  # the console's channel. It shows all of a thread, and the others are told what it does


@dataclass(frozen=True, slots=True)
class GeneralThread:
    """A chat's own, and its dispatcher's."""

    channel_id: str = FIRST_CHANNEL

    @property
    def value(self) -> str:
        return f"{_GENERAL}/{self.channel_id}" if self.channel_id else ""


@dataclass(frozen=True, slots=True)
class MirrorThread:
    """Gets a copy of what a chat's agents say to others, and hear from them."""

    channel_id: str = FIRST_CHANNEL

    @property
    def value(self) -> str:
        return f"{_MIRROR}/{self.channel_id}".rstrip("/")


@dataclass(frozen=True, slots=True)
class AgentThread:
    agent: str

    @property
    def value(self) -> str:
        return self.agent


_AnyThread = GeneralThread | MirrorThread | AgentThread


def parse_thread(value: str | _AnyThread) -> _AnyThread:
    """The thread that was stored as its `value`."""
    if not isinstance(value, str):
        return value
    if value.startswith(_MIRROR):
        return MirrorThread(value.removeprefix(_MIRROR).removeprefix("/"))
    if value.startswith(_GENERAL) or not value:
        return GeneralThread(value.removeprefix(f"{_GENERAL}/"))
    return AgentThread(value)


Thread = Annotated[
    _AnyThread,
    PlainValidator(parse_thread),
    PlainSerializer(lambda thread: thread.value, return_type=str),
]


def thread_of(agent: Instance) -> Thread:
    return GeneralThread(agent.channel_id) if agent.general_topic else AgentThread(agent.name)


@dataclass(frozen=True, slots=True)
class Address:
    thread: Thread
    # The one channel that shows it; empty for each that serves the thread. After a slash, the
    # channel may name a part of itself, such as a colleague's private chat.
    channel: str = ""

    def on(self, channel: str) -> "Address":
        return Address(self.thread, channel)


def whole_channel(channel: str) -> str:
    """Without the part, if it names one."""
    return channel.partition("/")[0]


def is_in_console(channel: str) -> bool:
    return whole_channel(channel) == WEB


def is_on(wanted: str, channel: str) -> bool:
    """Whether what is meant for `wanted`, as in `Address.channel`, is for this channel."""
    return whole_channel(wanted) in ("", channel)


def general_of(channel_id: str) -> Address:
    return Address(GeneralThread(channel_id))


GENERAL = general_of(FIRST_CHANNEL)  # for what concerns the whole fleet
