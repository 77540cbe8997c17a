"""Chat commands and button presses: where they are added, and what their handlers are given.

A handler is not async, so it cannot wait for an agent: it queues a job or spawns a task. It runs
in one transaction. A `UserError` or `Declined` undoes what it wrote, and is shown to the person.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any, TypeVar

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.messaging.address import Address, GeneralThread
from agend.messaging.buttons import Action, Button, Rows
from agend.messaging.chat import Chat
from agend.messaging.messages import Incoming, Message, Priority
from agend.messaging.people import Person, Role

A = TypeVar("A", bound=Action)


@dataclass(frozen=True, slots=True)
class Context:
    """Who acted and where, what they may see, and how to answer them there."""

    _chat: Chat
    agents: Agents  # only theirs. A handler looks up and lists agents here, and nowhere else
    text: Translator
    address: Address
    person: Person

    @property
    def in_general(self) -> bool:
        return isinstance(self.address.thread, GeneralThread)

    @property
    def agent_here(self) -> Agent | None:
        return self.agents.at(self.address.thread)

    @property
    def agent(self) -> Agent:
        if (agent := self.agent_here) is None:
            area = "addressing" if self.person.in_private else "fleet"
            raise UserError(self.text(f"{area}.no_agent_here"))
        return agent

    def subject(self, name: str = "") -> Agent | None:
        """The agent that is named, else this thread's. None, in General, is all of `agents`."""
        return self.agents.typed(name) if name else None if self.in_general else self.agent

    def require(self, role: Role) -> None:
        if self.person.role < role:
            raise UserError(self.text(f"people.needs_{role.name.lower()}"))

    def signed(self, decision: str) -> str:
        """With who made it, where there are several who could have."""
        name = self.person.name
        return f"{decision.rstrip('.。')} · {name}" if decision and name else decision

    def reply(self, text: str, buttons: Rows = (), **fields: Any) -> None:
        """`fields` are further fields of `Message`."""
        rows = [[self._as_asked(button) for button in row] for row in buttons]
        self._chat.post(Message(self.address, text, Priority.REPLY, **fields), rows)

    def _as_asked(self, button: Button) -> Button:
        """A reply shows what its asker may see, and must not lend that to the next who taps."""
        is_wide = self.person.sees_all and button.action.role > Role.MEMBER
        return replace(button, fleet_wide=button.fleet_wide or is_wide)


@dataclass(frozen=True, slots=True)
class Call(Context):
    incoming: Incoming
    args: str  # what follows the command's name; for a plain message, all of it


@dataclass(frozen=True, slots=True)
class Press(Context):
    message: str  # the key of the message; reply with `key=press.message` to redraw it


class Group(StrEnum):
    """The sections of /help, in their order. The menu follows it."""

    DAILY = auto()
    AGENT = auto()  # one agent's conversation and settings
    FLEET = auto()
    LEARNING = auto()
    MORE = auto()


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    run: Callable[[Call], None]
    description: str  # a locale key; empty keeps it out of the menu and /help
    group: Group
    args: str  # such as "[AGENT|all]". Each word in capitals is an `arg_` key in help.toml
    first: bool  # leads its group, whose other commands keep the order that they were added in
    role: Role  # the least that may use it


@dataclass(frozen=True, slots=True)
class ReplyHandler:
    run: Callable[[Call], None]
    role: Role


class Commands:
    def __init__(self, text: Translator) -> None:
        self.by_name: dict[str, Command] = {}
        self.presses: dict[str, tuple[type[Action], Callable[[Press, Any], str]]] = {}
        # Given a name that is no command of ours: what to use instead, if no CLI could run it.
        self.advise: Callable[[Call, str], str] = lambda *_: ""
        # Every handler runs inside this, which may limit what it can change.
        self.limits: Callable[[Context], AbstractContextManager[None]] = lambda _: nullcontext()
        self._replies: dict[str, ReplyHandler] = {}
        self._text = text

    def add(
        self,
        name: str,
        run: Callable[[Call], None],
        description: str | None,
        group: Group = Group.MORE,
        args: str = "",
        *,
        first: bool = False,
        role: Role = Role.ADMIN,
    ) -> None:
        assert name not in self.by_name, name
        self.by_name[name] = Command(name, run, description or "", group, args, first, role)

    def on_press(self, action: type[A], handle: Callable[[Press, A], str]) -> None:
        """`handle` returns a short acknowledgement."""
        assert action.kind not in self.presses, action.kind
        self.presses[action.kind] = action, handle

    def on_reply(
        self, prefix: str, run: Callable[[Call], None], *, role: Role = Role.ADMIN
    ) -> None:
        """Take the replies to the messages whose keys begin with `prefix`."""
        assert prefix not in self._replies, prefix
        self._replies[prefix] = ReplyHandler(run, role)

    def reply_handler(self, key: str | None) -> ReplyHandler | None:
        handlers = self._replies.items()
        return next((handle for prefix, handle in handlers if (key or "").startswith(prefix)), None)

    def listed(self) -> list[Command]:
        shown = (command for command in self.by_name.values() if command.description)
        return sorted(shown, key=lambda one: (list(Group).index(one.group), not one.first))

    def menu(self) -> list[tuple[str, str]]:
        return [(command.name, self._text(command.description)) for command in self.listed()]
