"""Which channel is served, and who may talk in it."""

import json
from dataclasses import dataclass
from pathlib import Path

from agend.config.checks import mapping_at, suggestion, validated, warn_of_unused_keys
from agend.config.document import ConfigError, Data, Document, Key, read_text
from agend.config.layout import AccessEntry, ChannelEntry
from agend.config.models import ANONYMOUS_ADMIN, ChatAccess, TelegramSettings
from agend.config.values import name_problem
from agend.home import Home


@dataclass(frozen=True, slots=True)
class Channels:
    ids: tuple[str, ...]  # the primary one first
    served_id: str | None
    served: TelegramSettings | None
    token_names: frozenset[str]


def read_channels(document: Document, home: Home) -> Channels:
    ids: list[str] = []
    token_names = set()
    served_id = served = None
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
        elif served:
            document.warn(key, "is skipped: only the first Telegram channel is served.")
        else:
            record = home.root / "access" / (f"access-{name}.json" if ids else "access.json")
            served_id, served = name, _telegram(document, key, data, record)
        ids.append(name)
    return Channels(tuple(ids), served_id, served, frozenset(token_names))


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


def _telegram(document: Document, key: Key, data: Data, record: Path) -> TelegramSettings:
    entry = validated(ChannelEntry, data, document, key)
    warn_of_unused_keys(ChannelEntry, data, document, key)
    if entry.group_id is None:
        document.warn((*key, "group_id"), "is not filled in. Set it, or run `agend init`.")
    access = _access(document, (*key, "access"), entry.access, record)
    if not data.get("access") and access.mode == "locked":
        document.warn(
            key,
            "has no `access` block, so it is locked (the earlier AgEnD let everybody in). "
            "List your user id under `access.allowed_users`.",
        )
    elif access.mode == "locked" and not access.allowed_users | access.paired_users:
        document.warn(
            (*key, "access", "allowed_users"), "is empty, so nobody can talk. Add your user id."
        )
    return TelegramSettings.model_validate(dict(entry) | {"access": access, "key": key})


def _access(document: Document, key: Key, written: AccessEntry, record: Path) -> ChatAccess:
    recorded = _recorded_access(document, key, record)
    overruled = "mode" in recorded.model_fields_set and recorded.mode != written.mode
    mode = recorded.mode if overruled else written.mode
    if overruled:
        document.warn(
            (*key, "mode"), f"is overruled by `{mode}` in {record}. Remove `mode` from that file."
        )
    if mode == "pairing":
        document.warn(
            (*key, "mode"), "`pairing` acts as `locked`. Add new people to `allowed_users`."
        )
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
    listed = frozenset(written.allowed_users) - {ANONYMOUS_ADMIN}
    return ChatAccess(
        mode="open" if mode == "open" else "locked",
        allowed_users=listed,
        paired_users=frozenset(recorded.allowed_users) - listed - {ANONYMOUS_ADMIN},
    )


def _recorded_access(document: Document, key: Key, record: Path) -> AccessEntry:
    """What the earlier AgEnD's pairing left behind."""
    try:
        return AccessEntry.model_validate(json.loads(read_text(record) or "{}"))
    except (ConfigError, ValueError, RecursionError):
        document.warn(key, f"{record} is damaged, and is ignored. Repair it or delete it.")
        return AccessEntry()
