"""/help, and the /start that Telegram sends when a chat is opened."""

import re
from functools import partial
from itertools import groupby

from agend.fleet.commands import Call, Command, Commands
from agend.locales import Translator
from agend.messaging.people import Role


def install(commands: Commands) -> None:
    commands.add("help", partial(_help, commands), "help.command", role=Role.GUEST)
    commands.add("start", partial(_help, commands), None, role=Role.GUEST)


def _help(commands: Commands, call: Call) -> None:
    text = call.text
    theirs = [command for command in commands.listed() if command.role <= call.person.role]
    sections = [
        "\n".join([text(f"help.group_{group}"), *(_line(text, one) for one in members)])
        for group, members in groupby(theirs, lambda command: command.group)
    ]
    intro = text("help.intro_private" if call.person.in_private else "help.intro")
    call.reply("\n\n".join([intro, *sections, text("help.outro")]))


def _line(text: Translator, command: Command) -> str:
    args = re.sub(r"[A-Z]+", lambda word: text(f"help.arg_{word[0].lower()}"), command.args)
    return f"/{command.name} {args}".strip() + f" — {text(command.description)}"
