"""What the person has allowed "from now on". AgEnD keeps it, as no CLI can take it back."""

import uuid
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

from adapters.events import Category


@dataclass(frozen=True, slots=True)
class Grant:
    key: Hashable  # what its adapter knows it by
    kind: Category
    covers: str = ""  # a command, path, host or tool, unredacted; empty for all of its kind
    conversation: str = ""  # the one that it lasts for; without one, it ends with its session
    # Where forgetting it is not enough, tells the CLI. False when only a restart can do that.
    withdraw: Callable[[], Awaitable[bool]] | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Grants:
    """One agent's. Its sessions add to them, and the person may remove one at any time."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, Grant] = {}

    def add(self, grant: Grant) -> None:
        self._by_key.setdefault(grant.key, grant)

    def remove(self, grant: Grant) -> None:
        self._by_key.pop(grant.key, None)

    def has(self, key: Hashable) -> bool:
        return key in self._by_key

    def in_force(self, conversation: str | None = None) -> list[Grant]:
        return [one for one in self._by_key.values() if one.conversation in ("", conversation)]

    def end_session(self) -> None:
        self._by_key = {key: one for key, one in self._by_key.items() if one.conversation}
