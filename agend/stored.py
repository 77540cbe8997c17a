"""Typed values in `state.db`. Whatever is stored as JSON is declared with one of these.

A declared type may gain fields that have defaults. Any other change to it, or to a `name` or
`kind`, needs a migration.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter

from memory.db import Database

T = TypeVar("T")

_READ_AHEAD = ContextVar[dict[tuple[str, str], str] | None]("read_ahead", default=None)


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Codec(Generic[T]):
    """Turns a `T` into JSON and back: `Codec[Message]()`."""

    __orig_class__: Any  # set by `Generic`

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(get_args(self.__orig_class__)[0])

    def encode(self, value: T) -> Any:
        return self._adapter.dump_python(value, mode="json", by_alias=True)

    def decode(self, data: Any) -> T:
        return self._adapter.validate_python(data)

    # Through `json`, because pydantic's own writer refuses half of a surrogate pair.
    def dumps(self, value: T) -> str:
        return json.dumps(self.encode(value))

    def loads(self, text: str) -> T:
        return self.decode(json.loads(text))


class Key(Codec[T]):
    """The name and type of one stored value: `PAUSED = Key[bool]("paused", False)`."""

    def __init__(self, name: str, default: T) -> None:
        self.name = name
        self.default = default  # shared by every reader, so never change it in place


@dataclass(frozen=True, slots=True)
class Store:
    """One owner's values, for state too small to deserve a table."""

    db: Database
    owner: str = ""  # an agent's name, or empty for the whole fleet

    def get(self, key: Key[T]) -> T:
        if (values := _READ_AHEAD.get()) is not None:
            value = values.get((self.owner, key.name))
        else:
            sql = "SELECT value FROM store WHERE owner = ? AND key = ?"
            value = row[0] if (row := self.db.one(sql, self.owner, key.name)) else None
        return key.default if value is None else key.loads(value)

    def set(self, key: Key[T], value: T) -> None:
        if value == key.default:
            self.delete(key)
        else:
            sql = "INSERT OR REPLACE INTO store VALUES (?, ?, ?)"
            self.db.execute(sql, self.owner, key.name, key.dumps(value))

    def delete(self, key: Key[Any]) -> None:
        self.db.execute("DELETE FROM store WHERE owner = ? AND key = ?", self.owner, key.name)


@contextmanager
def read_ahead(db: Database) -> Iterator[None]:
    """One query in place of thousands, for a look at every agent. The block may only read."""
    rows = db.all("SELECT owner, key, value FROM store")
    token = _READ_AHEAD.set({(owner, key): value for owner, key, value in rows})
    try:
        yield
    finally:
        _READ_AHEAD.reset(token)
