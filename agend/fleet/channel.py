"""All that the fleet knows about a chat platform. Telegram and the terminal both implement it.

A *place* is where a conversation happens: an agent's name, or `GENERAL`. The dispatcher agent
lives in General, so a channel reports what is said there as `GENERAL` and never by its name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Protocol

GENERAL = ""
MIRROR = "/mirror"  # gets a copy of what agents say to each other; no agent can have this name


class Priority(IntEnum):
    """Lower goes first. Progress comes after all of these."""

    APPROVAL = 0
    REPLY = 1
    ANSWER = 2
    NOTICE = 3


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    token: str  # opaque ASCII, at most 64 bytes


Keyboard = tuple[tuple[Button, ...], ...]


@dataclass(frozen=True, slots=True)
class Message:
    """Already redacted when a channel gets it. Shown in the order text, code, details, footer."""

    place: str
    text: str
    priority: Priority = Priority.NOTICE
    markdown: bool = False  # otherwise `text` is shown exactly as it is
    code: str = ""  # a command or diff, in a fixed-width block
    details: str = ""  # collapsed when long
    preface: str = ""  # plain text above everything else, collapsed after line one when long
    footer: str = ""
    buttons: Keyboard = ()
    files: tuple[Path, ...] = ()
    buzz: bool = False  # whether the phone should notify
    key: str | None = None  # a later message with the same key replaces this one in place
    asks_for_text: bool = False  # opens the reply box; the reply comes with `replies_to=key`


@dataclass(frozen=True, slots=True)
class ProgressView:
    """The present state of one turn's progress message. Only the newest matters."""

    place: str
    key: str
    text: str  # plain
    line: str  # the same in one line, for the board that shows every busy agent
    buttons: Keyboard = ()
    final: bool = False  # the digest; dropped if the message was never shown


@dataclass(frozen=True, slots=True)
class Incoming:
    """What a person who is allowed to talk has said."""

    id: str  # unique across channels, and the same if it is delivered again
    channel: str
    place: str
    user: str
    text: str
    listed: bool = True  # false for someone admitted only because access is open
    forwards: tuple[str, ...] = ()  # other people's messages, passed on with the text
    quoted: str = ""  # the message that this one replies to
    replies_to: str | None = None  # that message's key, if it has one
    images: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class Tap:
    channel: str
    place: str
    user: str
    token: str  # untrusted
    listed: bool = True


class Receiver(Protocol):
    """The fleet, as a channel sees it.

    Calls return at once and never wait for an agent. When they return, the input is stored.
    They join the caller's transaction if there is one, and raise only if storage fails.
    """

    def receive(self, incoming: Incoming) -> None: ...

    def withdraw(self, place: str, incoming_id: str) -> bool:
        """Take back a place's latest message, to send it again with more. False if too late."""

    def tap(self, tap: Tap) -> str:
        """Returns a short acknowledgement for the person who tapped."""

    def menu(self) -> Sequence[tuple[str, str]]:
        """Each command's name and description."""


class Channel(Protocol):
    name: str

    def post(self, message: Message) -> None:
        """Accept a message for delivery, within the caller's transaction. Never blocks."""

    def amend(self, key: str, footer: str) -> None:
        """Take the buttons off a message and add a last line, when there is time for it."""

    def show(self, view: ProgressView) -> None: ...

    def issues(self) -> Sequence[tuple[str, str]]:
        """What is wrong now, each as a reason and a remedy."""

    async def run(self, receiver: Receiver) -> None:
        """Serve until cancelled. Raises `UserError` when only a person can mend it."""
