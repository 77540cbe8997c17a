"""/help, and the /start that Telegram sends when a chat is opened."""

import re
from functools import partial
from itertools import groupby

from agend.fleet.commands import Call, Command, Commands
from agend.locales import Translator


def install(commands: Commands) -> None:
    commands.add("help", partial(_help, commands), "help.command", anyone=True)
    commands.add("start", partial(_help, commands), None, anyone=True)


def _help(commands: Commands, call: Call) -> None:
    text = call.text
    sections = [
        "\n".join([text(f"help.group_{group}"), *(_line(text, one) for one in members)])
        for group, members in groupby(commands.listed(), lambda command: command.group)
    ]
    intro = text("help.intro_private" if call.person.in_private else "help.intro")
    call.reply("\n\n".join([intro, *sections, text("help.outro")]))


def _line(text: Translator, command: Command) -> str:
    args = re.sub(r"[A-Z]+", lambda word: text(f"help.arg_{word[0].lower()}"), command.args)
    return f"/{command.name} {args}".strip() + f" — {text(command.description)}"
