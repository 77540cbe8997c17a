"""The fleet.yaml that `agend init` writes."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import available_timezones

from agend.config import Reflection
from agend.config.schema import SCHEMA_FILE
from agend.config.values import TELEGRAM_API_ROOT

RESERVED_NAMES = ("general", Reflection().reviewer)
_MAX_DERIVED_NAME = 30  # characters, which is within a name's limit in any script

_TEMPLATE = """\
# yaml-language-server: $schema={schema}
# Saving this file applies it. `agend validate` checks it.

{reached_by}

# Every instance starts from these.
defaults:
  backend: {backend}
  locale: {locale}
  permissions: workspace  # free inside its directory, asks beyond it; or ask, full
  scheduler:
    default_timezone: {time_zone}

{instances}
  {name}:
    working_directory: {project}
"""
_TELEGRAM = """\
channel:
  type: telegram
  bot_token_env: {token_name}  # the token itself is in .env
  {chat}
{api_root}  access:
    mode: locked{pairing}
    allowed_users: [{owner}]  # the owners, who can admit others"""
_BROWSER = """\
# `agend web` opens the console. While there is no `channel`, `agend init` adds a Telegram bot.
web:
  enabled: true"""
_IN_A_GROUP = """\
# One agent for each topic. A missing topic is created, and its topic_id is saved here.
instances:
  general:
    general_topic: true"""
_IN_PRIVATE = """\
# With several agents, /agent chooses whom you are talking to.
instances:"""


@dataclass(frozen=True, slots=True)
class BotChat:
    token_name: str
    api_root: str
    chat: int  # a group, or the owner for a private chat
    owner: int

    @property
    def is_private(self) -> bool:
        return self.chat == self.owner

    def to_yaml(self) -> str:
        is_usual = self.api_root == TELEGRAM_API_ROOT
        return _TELEGRAM.format(
            token_name=self.token_name,
            chat=f"{'chat_id' if self.is_private else 'group_id'}: {self.chat}",
            pairing="  # or pairing, to be asked when someone else writes" * self.is_private,
            api_root="" if is_usual else f"  telegram_api_root: {_text(self.api_root)}\n",
            owner=self.owner,
        )


@dataclass(frozen=True, slots=True)
class FirstFleet:
    chat: BotChat | None
    backend: str
    locale: str
    name: str
    project: Path

    def to_yaml(self) -> str:
        instances = "instances:"
        if self.chat:
            instances = _IN_PRIVATE if self.chat.is_private else _IN_A_GROUP
        return _TEMPLATE.format(
            schema=SCHEMA_FILE.as_uri(),
            reached_by=self.chat.to_yaml() if self.chat else _BROWSER,
            instances=instances,
            backend=self.backend,
            locale=self.locale,
            time_zone=system_time_zone(),
            name=_text(self.name),
            project=_text(str(self.project)),
        )


def name_for(project: Path) -> str:
    """One word, so that it can be typed after a chat command."""
    name = re.sub(r"[^\w-]+", "-", project.name)[:_MAX_DERIVED_NAME].strip("-") or "project"
    return f"{name}-project" if name in RESERVED_NAMES else name


def system_time_zone() -> str:
    linked = str(Path("/etc/localtime").resolve()).rpartition("zoneinfo/")[2]
    known = available_timezones()
    return next((zone for zone in (os.environ.get("TZ"), linked) if zone and zone in known), "UTC")


def _text(value: str) -> str:
    is_plain = re.fullmatch(r"(?:[^\W\d]|/)[\w/.-]*", value)
    is_keyword = value.lower() in ("null", "true", "false")
    return value if is_plain and not is_keyword else json.dumps(value, ensure_ascii=False)
