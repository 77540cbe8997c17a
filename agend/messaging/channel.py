"""All that the fleet knows about a chat platform, and all that a platform knows of the fleet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from agend.health import Issue
from agend.messaging.address import Address, Thread
from agend.messaging.messages import Draft, Incoming, Outgoing, ProgressView, Stranger, Tap
from agend.messaging.people import Person


class Receiver(Protocol):
    """Calls return at once and never wait for an agent. When they return, the input is stored.

    They join the caller's transaction if there is one, and raise only if storage fails.
    """

    def receive(self, incoming: Incoming) -> bool:
        """False if it was refused. The person has then been told why."""

    def withdraw(self, thread: Thread, incoming_id: str) -> bool:
        """Take back a thread's latest message, to send it again with more. False if too late."""

    def tap(self, tap: Tap) -> str:
        """Returns a short acknowledgement for the person who tapped."""

    def press(self, address: Address, person: Person, kind: str, data: dict[str, Any]) -> str:
        """As `tap`, for a button that is on no message: the `Action` of this kind and data."""

    def meet(self, stranger: Stranger) -> None: ...

    def menu(self) -> Sequence[tuple[str, str]]:
        """Each command's name and description."""


class Channel(Protocol):
    name: str

    def serves(self, thread: Thread) -> bool:
        """Whether it shows this thread now. Asked as each message is stored."""

    def link_to(self, thread: Thread) -> str:
        """A URL that opens the thread, or empty."""

    async def stage(self, files: Sequence[Path]) -> None:
        """Copy what it needs of the next message's files, which may go once that is accepted."""

    def accept(self, outgoing: Outgoing) -> None:
        """Take it from the message store, within a transaction. If this raises, it comes again."""

    def show(self, view: ProgressView) -> None: ...

    def draft(self, draft: Draft) -> None:
        """Called for every few words, so it only takes note."""

    def issues(self) -> Sequence[Issue]: ...

    async def run(self, receiver: Receiver) -> None:
        """Serve until cancelled. Raises `UserError` when only a person can mend it."""
