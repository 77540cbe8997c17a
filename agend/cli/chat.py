"""agend chat"""

import asyncio
from pathlib import Path

import click

from agend.channels.terminal.client import Client
from agend.cli.client import FleetDown
from agend.cli.options import existing, last_config_option
from agend.control import protocol
from agend.home import Home


@click.command()
@click.argument("agent", required=False)
@last_config_option
def chat(agent: str | None, config_path: Path | None) -> None:
    """Talk to AGENT here. Joins the running fleet, or runs one without Telegram until you leave.

    Type a button's number to press it. Ctrl-C cancels a turn, and Ctrl-D leaves.
    """
    home = Home.from_environment()
    try:
        asyncio.run(_join(home, agent))
    except FleetDown:
        _host(home, existing(config_path or home.last_config), agent)


async def _join(home: Home, agent: str | None) -> None:
    connection = await protocol.open_stream(home, "chat", {"agent": agent})
    if connection is None:
        raise FleetDown
    try:
        await Client(connection).run()
    finally:
        await connection.close()


def _host(home: Home, path: Path, agent: str | None) -> None:
    from agend import log, runtime
    from agend.config import load

    with runtime.open_fleet(home, load(path, home), standby=True) as fleet:
        log.configure(home, fleet.redact, console=False)
        asyncio.run(runtime.run(fleet, lambda: _join(home, agent)))
