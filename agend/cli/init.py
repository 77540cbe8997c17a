"""`agend init`."""

from pathlib import Path
from typing import Any

import click

from adapters.registry import BACKENDS
from agend.cli.options import config_option
from agend.errors import UserError
from agend.home import Home
from agend.locales import LOCALES


@click.command()
@config_option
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
    """Set up a bot, a chat and a first agent, then start. Never overwrites a file."""
    from agend import log
    from agend.config.values import TELEGRAM_API_ROOT, api_root
    from agend.setup.wizard import Flags, Wizard

    log.silence()
    try:
        root = api_root(telegram_api_root or TELEGRAM_API_ROOT)
    except ValueError as error:
        raise UserError(f"--telegram-api-root {error}.") from None
    home = Home.from_environment()
    path = config_path or home.config
    fleet = Wizard(home, path, Flags(root, **answers)).run()
    advice = f"write in the group's new topic, {fleet.name}."
    if fleet.is_private:
        advice = f"write to the bot, and {fleet.name} will answer."
    if not start:
        click.echo(
            f"\nRun `agend start{f' --config {path}' if config_path else ''}`, then {advice}"
        )
        return
    from agend.cli.foreground import run_fleet

    click.echo(f"\nNow {advice} Ctrl-C stops the fleet; `agend install` runs it for good.")
    run_fleet(path)
