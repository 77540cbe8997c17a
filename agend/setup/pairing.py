"""The Telegram part of `agend init`: a bot, a chat, and its owner."""

import os
import secrets
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import click

from agend.channels.telegram.setup import BadToken, Heard, SetupBot
from agend.config import environment, set_env
from agend.config.models import BOT_TOKEN_ENV
from agend.errors import UserError
from agend.home import Home
from agend.setup.findings import Finding, Level, failed, ok, show
from agend.setup.first_fleet import BotChat
from agend.setup.group import check_group
from agend.setup.questions import Flags, ask, can_ask

CODE_LIFE_SECONDS = 15 * 60
RECHECK_SECONDS = 2

_MAKE_A_BOT = "open https://t.me/BotFather, send /newbot, and copy the token."


@dataclass(frozen=True, slots=True)
class Bot:
    api: SetupBot
    token_name: str
    token: str = field(repr=False)

    def save_token(self, home: Home) -> None:
        set_env(home.env_file, self.token_name, self.token)
        show(ok("Bot", f"@{self.api.username}. Its token is in {home.env_file}"))


def connect(stack: ExitStack, home: Home, path: Path, flags: Flags, advice: str = "") -> Bot | None:
    """None if they would rather have no bot. `advice` is for those who are not asked."""
    stored = environment(home, path)
    token = flags.token or {**os.environ, **stored}.get(BOT_TOKEN_ENV)
    if not (token or can_ask()):
        raise UserError(f"No terminal to ask in. Set {BOT_TOKEN_ENV}, or give --token.{advice}")
    if token and not flags.for_telegram:
        click.echo(f"Using the bot whose token is in {BOT_TOKEN_ENV}.{advice}")
    while True:
        if not (token := (token or _ask_for_token(flags)).strip()):
            return None
        try:
            api = stack.enter_context(SetupBot(token, flags.api_root, stored))
            break
        except BadToken as problem:
            if flags.token or not can_ask():
                raise
            show(failed("Bot", problem.cause, problem.fix))
            token = None
    # Another bot's token may be there already, and is not ours to replace.
    names = (BOT_TOKEN_ENV + (f"_{n}" if n > 1 else "") for n in count(1))
    return Bot(api, next(name for name in names if stored.get(name, token) == token), token)


def pair(bot: Bot, flags: Flags) -> BotChat:
    chat, owner = _find_owner(bot.api, flags)
    if chat != owner:  # a private chat has its user's id
        chat = _wait_for_rights(bot.api, chat)
    return BotChat(bot.token_name, flags.api_root, chat, owner)


def _ask_for_token(flags: Flags) -> str:
    if flags.for_telegram:
        click.echo(f"Make a bot: {_MAKE_A_BOT}")
        return str(click.prompt("Bot token (not shown as you paste)", hide_input=True))
    click.echo(
        f"  {click.style('With Telegram:', bold=True)} {_MAKE_A_BOT}\n"
        f"  {click.style('No Telegram for now:', bold=True)} press Enter. You talk to your agents "
        "in the browser,\n    and `agend init` adds a bot whenever you like.\n"
    )
    question = "Bot token (not shown as you paste), or Enter for no Telegram"
    return str(click.prompt(question, "", hide_input=True, show_default=False))


def _find_owner(bot: SetupBot, flags: Flags) -> tuple[int, int]:
    if flags.chat_id:
        return flags.chat_id, flags.chat_id
    if flags.group_id and flags.owner:
        return flags.group_id, flags.owner
    if bot.has_webhook():
        detail = "A webhook sends this bot's messages to another program."
        if ask(f"{detail} Take the bot over?", "no", ("yes", "no")) == "no":
            raise UserError(f"{detail} Make a new bot with @BotFather, or remove the webhook.")
        bot.delete_webhook()
    while (heard := _wait_for_code(bot)).user_id is None:
        # The group has seen that code, so anyone there could now send it.
        fix = (
            "In the group, tap its name, then Edit, then Administrators, then your own name, "
            "and turn off Remain Anonymous. Then use the new code."
        )
        show(failed("Owner", "The code was sent anonymously.", fix))
    bot.acknowledge()
    show(ok("Owner", f"{heard.user_name} ({heard.user_id})"))
    return heard.chat_id, heard.user_id


def _wait_for_rights(bot: SetupBot, group_id: int) -> int:
    shown: list[Finding] = []
    while True:
        group = bot.group(group_id)
        findings = check_group(group, bot.username, has_privacy_mode=bot.has_privacy_mode)
        news = [finding for finding in findings if finding not in shown]
        for finding in news:
            show(finding)
        if all(finding.level is not Level.FAILED for finding in findings):
            return group.id
        if not can_ask():
            raise UserError("The group is not ready. Do the above, then run this again.")
        if news:
            click.echo("Waiting for that…")
        shown = findings
        time.sleep(RECHECK_SECONDS)


def _wait_for_code(bot: SetupBot) -> Heard:
    code = secrets.token_hex(5)
    # A command, because privacy mode hides other text from a bot that is not yet an admin.
    click.echo(
        "\nThe quickest start is a private chat. Open this link, and tap Start:\n"
        f"    https://t.me/{bot.username}?start={code}\n"
        "\nFor a topic for each agent, or for colleagues, use a group instead. Create one, tap its "
        "name,\nthen Edit, and turn on Topics. Then open this link and choose the group:\n"
        f"    https://t.me/{bot.username}?startgroup={code}&admin=manage_topics+pin_messages\n"
        f"Or add @{bot.username} to the group yourself, and send this there:\n"
        f"    /start@{bot.username} {code}\n"
        "\nWhoever sends the code becomes the owner. Waiting…"
    )
    for heard in bot.listen(CODE_LIFE_SECONDS):
        if code in heard.text.lower():
            return heard
    raise UserError("The code has expired. Run `agend init` again for a new one.")
