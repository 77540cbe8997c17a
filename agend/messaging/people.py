"""Who may talk in each chat, and as what: fleet.yaml's owners, and those whom they admitted."""

import time
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from agend.config import FIRST_CHANNEL, TelegramSettings
from agend.config.live import LiveConfig
from memory.db import Database


class Role(IntEnum):
    """Each may do all that those before it may."""

    GUEST = 0  # unknown, in an open group: works like a member, but teaches the fleet nothing
    MEMBER = 1  # gives work, steers and cancels
    ADMIN = 2  # approves, and manages agents, rules and guards
    OWNER = 3  # is in `allowed_users`, and admits people


class Admission(StrEnum):
    ADMIN = "admin"
    MEMBER = "member"
    ASKED = "asked"  # has written, and the owners have a card about it
    WAITING = "waiting"  # has written while too many cards were open
    IGNORED = "ignored"


_ROLES = {Admission.MEMBER: Role.MEMBER, Admission.ADMIN: Role.ADMIN}


@dataclass(frozen=True, slots=True)
class Person:
    """Someone who may talk, in the chat where they do."""

    id: str  # empty at the terminal of a fleet that has no chat
    role: Role = Role.OWNER
    channel_id: str = FIRST_CHANNEL
    sees_all: bool = True  # otherwise only that chat's agents
    name: str = ""  # empty while they are the fleet's only person, who needs none
    in_private: bool = False  # alone with the bot, where agents may have no topics


@dataclass(frozen=True, slots=True)
class Record:
    admission: Admission
    at: float = 0


class People:
    def __init__(self, db: Database, config: LiveConfig) -> None:
        self._db = db
        self._config = config

    def find(self, channel_id: str, user: str) -> Person | None:
        """None for anyone who may not talk there."""
        channels = self._config.current.channels
        if (role := self._role(channel_id, user)) is None:
            return None
        sees_all = len(channels) == 1 or user in self.owners(FIRST_CHANNEL)
        in_private = channels[channel_id].chat_id is not None
        return Person(user, role, channel_id, sees_all, self.name_of(user), in_private)

    def at_desk(self) -> Person:
        """Whoever can reach the machine owns the fleet, and is taken for its first owner."""
        first = self.first_owner(FIRST_CHANNEL)
        return Person(first, name=self.name_of(first) if first else "")

    def acting_in(self, channel_id: str, user: str) -> Person | None:
        """As they would be toward that chat's agents, from wherever they wrote."""
        is_fleet_owner = user in self.owners(FIRST_CHANNEL)
        return self.find(FIRST_CHANNEL if is_fleet_owner else channel_id, user)

    def owners(self, channel_id: str) -> tuple[str, ...]:
        channel = self._config.current.channels.get(channel_id)
        return channel.access.allowed_users if channel else ()

    def first_owner(self, channel_id: str) -> str:
        return next(iter(self.owners(channel_id)), "")

    def admitted(self, channel_id: str) -> set[str]:
        """Everyone who has a role there by name."""
        records = self.records(channel_id).items()
        return {
            *self.owners(channel_id),
            *(user for user, one in records if one.admission in _ROLES),
        }

    def everyone(self) -> set[str]:
        return {user for one in self._config.current.channels for user in self.admitted(one)}

    def only_in(self, channel_id: str) -> set[str]:
        others = self._config.current.channels.keys() - {channel_id}
        return self.admitted(channel_id).difference(*map(self.admitted, others))

    def open_to(self, channel_id: str) -> set[str]:
        """The chats whose agents everybody in this one may use anyway."""
        channels = self._config.current.channels
        if channel_id not in channels or channels[channel_id].access.mode == "open":
            return {channel_id}
        theirs = self.admitted(channel_id) - set(self.owners(FIRST_CHANNEL))
        return {other for other in channels if theirs <= self.admitted(other)}

    def name_of(self, user: str) -> str:
        """Empty while the fleet has one person. What has no `user` dates from such a time."""
        is_open = any(one.access.mode == "open" for one in self._config.current.channels.values())
        if not (is_open or len(self.everyone()) > 1):
            return ""
        return self.known_name(user) if user else self._config.text("people.an_owner")

    def known_name(self, user: str) -> str:
        row = self._db.one("SELECT name FROM people WHERE id = ?", user)
        return row[0] if row else user

    def note_name(self, user: str, name: str) -> None:
        if name and name != self.known_name(user):
            self._db.put("people", {"id": user, "name": name})

    def records(self, channel_id: str) -> dict[str, Record]:
        """Of everybody but its owners, the oldest first."""
        if (channel := self._config.current.channels.get(channel_id)) is None:
            return {}
        found = dict.fromkeys(sorted(channel.access.paired_users), Record(Admission.MEMBER))
        sql = "SELECT person, status, at FROM admissions WHERE chat = ? ORDER BY at"
        for user, status, at in self._db.all(sql, channel.identity):
            found[user] = Record(Admission(status), at)
        return {user: one for user, one in found.items() if user not in self.owners(channel_id)}

    def decide(self, channel_id: str, user: str, admission: Admission) -> None:
        chat = self._config.current.channels[channel_id].identity
        self._db.put(
            "admissions", {"chat": chat, "person": user, "status": admission, "at": time.time()}
        )

    def forget(self, channel_id: str, user: str) -> None:
        chat = self._config.current.channels[channel_id].identity
        self._db.execute("DELETE FROM admissions WHERE chat = ? AND person = ?", chat, user)
        sql = "DELETE FROM people WHERE id = ? AND id NOT IN (SELECT person FROM admissions)"
        if user not in self.everyone():
            self._db.execute(sql, user)

    def follow_move(self, channel: TelegramSettings, group_id: int) -> None:
        """A group that gets a new id keeps its people."""
        self._db.execute(
            "INSERT OR IGNORE INTO admissions SELECT ?, person, status, at FROM admissions"
            " WHERE chat = ?",
            *(channel.model_copy(update={"group_id": group_id}).identity, channel.identity),
        )

    def _role(self, channel_id: str, user: str) -> Role | None:
        if (channel := self._config.current.channels.get(channel_id)) is None:
            return None
        if user in channel.access.allowed_users:
            return Role.OWNER
        record = self.records(channel_id).get(user, Record(Admission.WAITING))
        is_guest = channel.access.mode == "open" and record.admission is not Admission.IGNORED
        return _ROLES.get(record.admission, Role.GUEST if is_guest else None)
