"""Buttons that outlive a restart and act once.

A channel gets only a random token. What a button does stays here, so a tap cannot be forged.
"""

import secrets
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from agend.messaging.address import Address, parse_thread
from agend.messaging.messages import Keyboard, KeyboardButton
from agend.messaging.people import Role
from agend.stored import Codec, Model
from memory.db import Database

KEPT_SECONDS = 90 * 86_400


class Action(Model):
    """What a button does: `class Undo(Action, kind="undo")`. It is stored, so never a secret."""

    kind: ClassVar[str]
    role: ClassVar[Role]  # the least that may tap it

    def __init_subclass__(cls, kind: str, role: Role = Role.ADMIN) -> None:
        cls.kind, cls.role = kind, role


class Spends(StrEnum):
    """Which buttons stop working after a tap."""

    MESSAGE = "message"  # all of them; the handler's reply becomes the message's last line
    BUTTON = "button"
    NOTHING = "nothing"


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    action: Action
    spends: Spends = Spends.MESSAGE
    fleet_wide: bool = False  # it may act on another chat's agents, so only `sees_all` may tap it


Rows = Sequence[Sequence[Button]]


@dataclass(frozen=True, slots=True)
class StoredAction:
    name: str  # its class's `kind`
    data: dict[str, Any]  # read only through that class
    spends: Spends
    fleet_wide: bool = False


@dataclass(frozen=True, slots=True)
class StoredButton:
    action: StoredAction
    message: str  # the key of the message that carries it
    address: Address


_CODEC = Codec[StoredAction]()


class Buttons:
    def __init__(self, db: Database) -> None:
        self._db = db

    def offer(self, message: str, address: Address, rows: Rows) -> Keyboard:
        """Replaces whatever buttons the message had."""
        self.withdraw(message)
        return tuple(
            tuple(self._store(message, address, button) for button in row) for row in rows if row
        )

    def find(self, token: str) -> StoredButton | None:
        if not token.isascii():
            return None
        row = self._db.one("SELECT * FROM buttons WHERE token = ?", token)
        if row is None:
            return None
        address = Address(parse_thread(row["thread"]))
        return StoredButton(_CODEC.loads(row["action"]), row["message"], address)

    def messages(self, prefix: str) -> list[str]:
        """The keys that begin with `prefix`, of messages whose buttons still work."""
        sql = "SELECT DISTINCT message FROM buttons WHERE message BETWEEN ? AND ?"
        return [row[0] for row in self._db.all(sql, prefix, prefix + chr(sys.maxunicode))]

    def spend(self, token: str) -> None:
        self._db.execute("DELETE FROM buttons WHERE token = ?", token)

    def withdraw(self, message: str) -> Address | None:
        """The message's address, if it had any."""
        row = self._db.one("DELETE FROM buttons WHERE message = ? RETURNING thread", message)
        return Address(parse_thread(row[0])) if row else None

    def prune(self) -> None:
        self._db.execute("DELETE FROM buttons WHERE at < ?", time.time() - KEPT_SECONDS)

    def _store(self, message: str, address: Address, button: Button) -> KeyboardButton:
        token, action = secrets.token_urlsafe(12), button.action
        data = action.model_dump(mode="json", by_alias=True)
        stored = StoredAction(action.kind, data, button.spends, button.fleet_wide)
        self._db.execute(
            "INSERT INTO buttons VALUES (?, ?, ?, ?, ?)",
            *(token, message, address.thread.value, _CODEC.dumps(stored), time.time()),
        )
        return KeyboardButton(button.label, token)
