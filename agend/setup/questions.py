"""How `agend init` asks. A question whose flag was given is not asked."""

import sys
from dataclasses import dataclass

import click

from agend.config.models import ANONYMOUS_ADMIN
from agend.errors import UserError


@dataclass(frozen=True, slots=True)
class Flags:
    api_root: str
    no_telegram: bool = False
    token: str | None = None
    group_id: int | None = None
    owner: int | None = None
    chat_id: int | None = None
    backend: str | None = None
    locale: str | None = None
    project: str | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if self.no_telegram and self.for_telegram:
            raise UserError(f"--no-telegram does not go with {self.for_telegram}. Leave one out.")
        if self.chat_id and (self.group_id or self.owner):
            raise UserError("--chat-id goes in place of --group-id and --owner.")
        if (self.group_id is None) != (self.owner is None):
            raise UserError("Give both --group-id and --owner, or neither to have them found.")
        if str(self.owner) == ANONYMOUS_ADMIN:
            raise UserError("--owner: every anonymous admin shares that id. Give your own.")

    @property
    def for_telegram(self) -> str:
        return self._given("token", "chat_id", "group_id", "owner")

    @property
    def for_a_new_fleet(self) -> str:
        return self._given("backend", "locale", "project", "name")

    def _given(self, *names: str) -> str:
        given = (name for name in names if getattr(self, name) is not None)
        return ", ".join(f"--{name.replace('_', '-')}" for name in given)


def can_ask() -> bool:
    return sys.stdin.isatty()


def ask(question: str, default: str, choices: tuple[str, ...] = ()) -> str:
    if not can_ask():
        return default
    kind = click.Choice(choices, case_sensitive=False) if choices else str
    return str(click.prompt(f"\n{question}", default, type=kind))
