"""What goes out to people, and what comes in from them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from agend.messaging.address import Address, is_on
from agend.messaging.people import Person


class Priority(IntEnum):
    """Lower goes first. Progress comes after all of these."""

    APPROVAL = 0
    REPLY = 1
    ANSWER = 2
    NOTICE = 3


@dataclass(frozen=True, slots=True)
class KeyboardButton:
    label: str
    token: str  # opaque ASCII, at most 64 bytes


Keyboard = tuple[tuple[KeyboardButton, ...], ...]


@dataclass(frozen=True, slots=True)
class Message:
    """Already redacted when a channel gets it. Shown in the order text, code, details, footer."""

    address: Address
    text: str
    priority: Priority = Priority.NOTICE
    markdown: bool = False  # otherwise `text` is shown exactly as it is
    code: str = ""  # a command or diff, in a fixed-width block
    details: str = ""  # collapsed when long
    preface: str = ""  # plain text above everything else, collapsed after line one when long
    footer: str = ""
    appendix: str = ""  # Markdown below the footer, collapsed after line one when long
    hint: str = ""  # how to answer it: the last line, which an amendment takes away
    buttons: Keyboard = ()
    files: tuple[Path, ...] = ()  # copies in the home, which nothing changes
    patch: Path | None = None  # a long diff, for a channel that draws it in place of `files`
    buzz: bool = False  # whether the phone should notify
    buzz_on: str = ""  # the one channel that may; empty for each
    key: str | None = None  # a later message with the same key replaces this one in place
    asks_for_text: bool = False  # opens the reply box; the reply comes with `replies_to=key`
    mentions: tuple[str, ...] = ()  # agents. A name that heads a line of plain `text` is a link
    closes_thread: bool = False  # the last word of an agent that has been retired
    is_repeat: bool = False  # of one in another thread, so one place for all threads leaves it out
    is_echo: bool = False  # of a person's request, for those who were not where it was made

    def buzzes_on(self, channel: str) -> bool:
        return self.buzz and is_on(self.buzz_on, channel)


@dataclass(frozen=True, slots=True)
class Amendment:
    """Takes the buttons off the message with this key, and adds a last line."""

    address: Address
    key: str
    footer: str


Outgoing = Message | Amendment


@dataclass(frozen=True, slots=True)
class ProgressView:
    """The present state of one turn's progress message. Only the newest matters."""

    address: Address
    key: str
    text: str  # plain
    line: str  # what it is doing, for the board. With no clock: each change costs a write
    buttons: Keyboard = ()
    final: bool = False  # the digest; dropped if the message was never shown
    kept: bool = False  # but this digest is shown even then, as is one with buttons
    waiting: bool = False  # for the person
    # Parts of the above, for a channel that does not redraw it all.
    step: str = ""  # where the agent is in its plan
    receipt: str = ""  # what has become of the messages sent during the turn
    steer: KeyboardButton | None = None  # hands them to the turn


@dataclass(frozen=True, slots=True)
class Draft:
    """An answer while it is being written. It is never stored, and may be skipped."""

    address: Address  # where the turn was asked for
    number: int  # positive, and the same for as long as one message grows
    # Markdown, redacted. A channel asks only when it can show it; empty once the message is whole.
    read: Callable[[], str]


@dataclass(frozen=True, slots=True)
class Incoming:
    """What a person who is allowed to talk has said."""

    id: str  # unique across channels, and the same if it is delivered again
    address: Address  # where it was said, and so where a reply goes
    person: Person
    text: str
    forwards: tuple[str, ...] = ()  # other people's messages, passed on with the text
    quoted: str = ""  # the message that this one replies to
    replies_to: str | None = None  # that message's key, if it has one
    images: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class Tap:
    channel: str
    person: Person
    token: str  # untrusted


@dataclass(frozen=True, slots=True)
class Stranger:
    """Someone who wrote where they may not talk. Their words are not kept."""

    channel_id: str
    user: str
    name: str  # as they chose it, so untrusted
    handle: str  # such as @name; may be empty
    address: Address  # where they can be told that they are admitted
    in_private: bool = False
