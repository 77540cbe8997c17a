"""Which chats have stored rows, and keeping those with their chat when fleet.yaml changes."""

from dataclasses import replace

from agend.channels.telegram.destination import ChatKey
from agend.config import Config
from agend.config.channels import followed
from agend.stored import Key, Store
from memory.db import Database

_TABLES = ("outbox", "keys", "threads", "topics", "topic_requests", "writes", "pause")
_UNDER_WAY = "//"  # ahead of a new key, as two chats may be swapping theirs

_IDENTITIES = Key[dict[str, str]]("telegram.identities", {})  # by the `channel_id` of stored rows


def stored_chats(db: Database) -> list[ChatKey]:
    sql = "SELECT chat_key FROM telegram_outbox UNION SELECT chat_key FROM telegram_threads"
    return [ChatKey.parse(row[0]) for row in db.all(sql)]


def follow_channels(db: Database, config: Config) -> None:
    """A channel's key changes with its `id`, and when it becomes or ceases to be the first."""
    store, after = Store(db), config.identities
    before = store.get(_IDENTITIES)
    moves = {old: followed(old, before, after) for old in before}
    now = {new: before[old] for old, new in moves.items()} | after
    if now == before:
        return
    with db.transaction():
        store.set(_IDENTITIES, now)
        for table in _TABLES:
            _move_rows(db, f"telegram_{table}", moves)


def _move_rows(db: Database, table: str, moves: dict[str, str]) -> None:
    stored = (ChatKey.parse(row[0]) for row in db.all(f"SELECT DISTINCT chat_key FROM {table}"))
    keys = {
        old: replace(old, channel_id=moves.get(old.channel_id, old.channel_id)) for old in stored
    }
    sql = f"UPDATE OR REPLACE {table} SET chat_key = ? WHERE chat_key = ?"
    for old, new in keys.items():
        db.execute(sql, _UNDER_WAY + new.value, old.value)
    for new in keys.values():
        db.execute(sql, new.value, _UNDER_WAY + new.value)
