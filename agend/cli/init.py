"""`agend init`."""

import os
import shlex
from pathlib import Path
from typing import Any

import click

from adapters.registry import BACKENDS
from agend.cli.client import FleetDown, ask_running
from agend.cli.options import config_option
from agend.control.protocol import Json
from agend.errors import UserError
from agend.home import Home
from agend.locales import LOCALES


@click.command()
@config_option
@click.option("--no-telegram", is_flag=True, help="No bot for now: use the browser.")
@click.option("--token", help="The bot's token. Setting AGEND_BOT_TOKEN keeps it out of `ps`.")
@click.option(
    "--chat-id", type=click.IntRange(min=1), help="Your user id, for a private chat with no code."
)
@click.option("--group-id", type=click.IntRange(max=-1), help="With --owner, skips the code.")
@click.option("--owner", type=click.IntRange(min=1), help="Your Telegram user id.")
@click.option("--backend", type=click.Choice(list(BACKENDS)), help="The CLI for your agents.")
@click.option("--locale", type=click.Choice(LOCALES, case_sensitive=False), help="The language.")
@click.option("--project", metavar="DIRECTORY", help="The first agent's working directory.")
@click.option("--name", help="The first agent's name.  [default: the directory's]")
@click.option("--telegram-api-root", metavar="URL", help="A Bot API server on this machine.")
@click.option("--start/--no-start", default=True, help="Start the fleet afterwards.")
def init(
    config_path: Path | None, telegram_api_root: str | None, start: bool, **answers: Any
) -> None:
    """Set up a first agent, with or without Telegram, then start. Never overwrites a file.

    On a fleet that has no Telegram, it adds a bot and keeps all the rest.
    """
    from agend import log
    from agend.config.values import TELEGRAM_API_ROOT, api_root
    from agend.setup.later_bot import add_bot
    from agend.setup.questions import Flags
    from agend.setup.wizard import Wizard

    log.silence()
    try:
        root = api_root(telegram_api_root or TELEGRAM_API_ROOT)
    except ValueError as error:
        raise UserError(f"--telegram-api-root {error}.") from None
    home, flags = Home.from_environment(), Flags(root, **answers)
    path = config_path or home.config
    option = f" --config {shlex.quote(str(path))}" if config_path else ""
    console_at = None
    if os.path.lexists(path):
        if not (chat := add_bot(home, path, flags, is_running=bool(_running_on(path)))):
            click.echo(f"Nothing was changed. `agend web{option}` opens the console.")
            return
        advice = "write to the bot." if chat.is_private else "write in an agent's new topic."
        if health := _running_on(path):
            _restart(health, advice, may=start)
            return
    else:
        fleet = Wizard(home, path, flags).run()
        if not fleet.chat:
            console_at, advice = fleet.name, f"write to {fleet.name} in the browser."
        elif fleet.chat.is_private:
            advice = f"write to the bot, and {fleet.name} will answer."
        else:
            advice = f"write in the group's new topic, {fleet.name}."
    if not start:
        click.echo(f"\nRun `agend {'web' if console_at else 'start'}{option}`, then {advice}")
        return
    from agend.cli.foreground import run_fleet

    click.echo(f"\nNow {advice} Ctrl-C stops the fleet; `agend install` runs it for good.")
    run_fleet(path, console_at=console_at)


def _running_on(path: Path) -> Json | None:
    """The health of the fleet that runs on this file, if one does."""
    try:
        health: Json = ask_running("health")
    except FleetDown:
        return None
    return health if Path(health["config"]).resolve() == path.resolve() else None


def _restart(health: Json, advice: str, *, may: bool) -> None:
    """A fleet connects to Telegram only as it starts."""
    from agend.cli.lifecycle import restart
    from agend.setup.questions import ask

    agents = health["instances"].items()
    busy = [name for name, agent in agents if agent["state"] in ("working", "waiting", "attached")]
    if may and busy:
        question = f"The bot needs a restart, which cuts off {', '.join(busy)}. Restart now?"
        may = ask(question, "no", ("yes", "no")) == "yes"
    if not may:
        click.echo(f"\nThe fleet is still running without it. Run `agend restart`, then {advice}")
        return
    try:
        click.get_current_context().invoke(restart)
    except UserError:  # such as one that `agend chat` runs, which cannot restart itself
        click.echo(f"\nThe fleet did not restart. Run `agend stop`, `agend start`, then {advice}")
    else:
        click.echo(f"\nNow {advice}")
