"""Which channels are served, and who may talk in each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agend.config.checks import mapping_at, suggestion, validated, warn_of_unused_keys
from agend.config.document import ConfigError, Data, Document, Key, read_text
from agend.config.layout import AccessEntry, ChannelEntry
from agend.config.models import ANONYMOUS_ADMIN, FIRST_CHANNEL, ChatAccess, TelegramSettings
from agend.config.values import name_problem
from agend.home import Home

PRIVATE_WRITES_PER_MINUTE = 60  # Telegram's 20 is for groups, and one a second for any chat


@dataclass(frozen=True, slots=True)
class Channels:
    ids: tuple[str, ...]  # as written, those that are skipped too
    served: dict[str, TelegramSettings]
    token_names: frozenset[str]

    def find(self, written_id: str) -> str | None:
        """Its key in `served`."""
        return next((key for key, one in self.served.items() if one.id == written_id), None)


def read_channels(document: Document, home: Home) -> Channels:
    ids: list[str] = []
    token_names = set()
    served: dict[str, TelegramSettings] = {}
    for key, data in _entries(document):
        kind = str(data.get("type") or "telegram")
        name = str(data.get("id") or kind)
        if name in ids:
            raise document.error(key, f"another channel is also `{name}`. Give each its own `id`.")
        if problem := name_problem(name):
            raise document.error((*key, "id"), f"{problem}.")
        if isinstance(variable := data.get("bot_token_env"), str):
            token_names.add(variable)
        if kind.lower() != "telegram":
            # Skipping a misspelt type would take every agent away with it.
            if hint := suggestion(kind, ["telegram"]):
                raise document.error((*key, "type"), f"is not a type of channel.{hint}")
            document.warn(key, f"is skipped: `{kind}` channels are not supported.")
        else:
            record = home.root / "access" / (f"access-{name}.json" if ids else "access.json")
            channel = _telegram(document, key, data, record, name)
            twins = (one for one in served.values() if one.identity == channel.identity)
            if twin := next(twins, None):
                document.warn(key, f"is skipped: `{twin.id}` has the same bot and chat.")
            else:
                served[name if served else FIRST_CHANNEL] = channel
        ids.append(name)
    return Channels(tuple(ids), served, frozenset(token_names))


def followed(channel_id: str, before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The key that a channel has after an edit of fleet.yaml, given each key's `identity`.

    One that is gone goes by its identity, so that what it left reaches no other chat.
    """
    if (identity := before.get(channel_id)) is None:
        return channel_id
    is_edited_in_place = channel_id in after and after[channel_id] not in before.values()
    moved = (key for key, now in after.items() if now == identity)
    return next(moved, channel_id if is_edited_in_place or not after else identity)


def _entries(document: Document) -> list[tuple[Key, Data]]:
    one, several = document.data.get("channel"), document.data.get("channels")
    if not several:
        return [(("channel",), mapping_at(document, ("channel",), one))] if one else []
    if not isinstance(several, list):
        raise document.error(("channels",), "must be a list. For one bot, write `channel:`.")
    if one:
        document.warn(("channel",), "has no effect: `channels` is used instead.")
    return [
        (("channels", index), mapping_at(document, ("channels", index), data))
        for index, data in enumerate(several)
    ]


def _telegram(
    document: Document, key: Key, data: Data, record: Path, name: str
) -> TelegramSettings:
    entry = validated(ChannelEntry, data, document, key)
    warn_of_unused_keys(ChannelEntry, data, document, key)
    if entry.group_id and entry.chat_id:
        problem = "goes in place of `group_id`. Keep one, or list both chats under `channels`."
        raise document.error((*key, "chat_id"), problem)
    if not (entry.group_id or entry.chat_id):
        document.warn((*key, "group_id"), "is not filled in. Set it, or run `agend init`.")
    access = _access(document, (*key, "access"), entry, record)
    if not data.get("access") and access.mode == "locked" and not entry.chat_id:
        document.warn(
            key,
            "has no `access` block, so it is locked (the earlier AgEnD let everybody in). "
            "List your user id under `access.allowed_users`.",
        )
    elif access.mode != "open" and not (access.allowed_users or access.paired_users):
        document.warn(
            (*key, "access", "allowed_users"), "is empty, so nobody can talk. Add your user id."
        )
    resolved = {"id": name, "access": access, "key": key}
    if entry.chat_id and "messages_per_minute" not in entry.model_fields_set:
        resolved["messages_per_minute"] = PRIVATE_WRITES_PER_MINUTE
    return TelegramSettings.model_validate(dict(entry) | resolved)


def _access(document: Document, key: Key, channel: ChannelEntry, record: Path) -> ChatAccess:
    written, recorded = channel.access, _recorded_access(document, key, record)
    overruled = "mode" in recorded.model_fields_set and recorded.mode != written.mode
    mode = recorded.mode if overruled else written.mode
    if overruled:
        document.warn(
            (*key, "mode"), f"is overruled by `{mode}` in {record}. Remove `mode` from that file."
        )
    if mode == "open" and channel.chat_id:  # anybody on Telegram can write to a bot
        document.warn((*key, "mode"), "`open` is for groups, and acts as `pairing` here.")
        mode = "pairing"
    if mode == "open":
        document.warn(
            (*key, "mode"),
            "is OPEN: ANYONE in the group can run commands on this machine through the agents. "
            "Use `locked` unless you trust every member.",
        )
    if ANONYMOUS_ADMIN in written.allowed_users:
        document.warn(
            (*key, "allowed_users"),
            f"{ANONYMOUS_ADMIN} is ignored: every anonymous admin shares it. "
            "List your own id, and turn off Remain Anonymous in the group.",
        )
    listed = [*([str(channel.chat_id)] if channel.chat_id else []), *written.allowed_users]
    return ChatAccess(
        mode=mode,
        allowed_users=tuple(user for user in dict.fromkeys(listed) if user != ANONYMOUS_ADMIN),
        paired_users=frozenset(recorded.allowed_users) - {*listed, ANONYMOUS_ADMIN},
        max_pending_codes=written.max_pending_codes,
    )


def _recorded_access(document: Document, key: Key, record: Path) -> AccessEntry:
    """What the earlier AgEnD's pairing left behind."""
    try:
        return AccessEntry.model_validate(json.loads(read_text(record) or "{}"))
    except (ConfigError, ValueError, RecursionError):
        document.warn(key, f"{record} is damaged, and is ignored. Repair it or delete it.")
        return AccessEntry()
