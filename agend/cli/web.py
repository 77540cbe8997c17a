"""agend web"""

import asyncio
from pathlib import Path

import click

from agend.cli.client import FleetDown, ask
from agend.cli.console_link import show_link
from agend.cli.options import existing, last_config_option


@click.command()
@click.argument("agent", required=False)
@click.option("--open/--no-open", "open_browser", default=True, help="Open the link in a browser.")
@click.option("--sign-out", is_flag=True, help="Sign every browser out, and open nothing.")
@last_config_option
def web(agent: str | None, open_browser: bool, sign_out: bool, config_path: Path) -> None:
    """Open the console, at AGENT if one is named, and print its one-time link.

    It joins the running fleet, or runs one without Telegram until Ctrl-C.
    """
    if sign_out:
        ask("sign_out")
        click.echo("Every browser is signed out.")
        return
    try:
        asyncio.run(show_link(agent, open_browser=open_browser))
    except FleetDown:
        from agend.cli.foreground import host_fleet

        host_fleet(existing(config_path), lambda: _serve(agent, open_browser))


async def _serve(agent: str | None, open_browser: bool) -> None:
    await show_link(agent, open_browser=open_browser)
    click.echo("The fleet runs here, without Telegram, until Ctrl-C.")
    await asyncio.Event().wait()
