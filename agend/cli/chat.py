"""agend chat"""

import asyncio
from pathlib import Path

import click

from agend.channels.terminal.client import Client
from agend.cli.client import FleetDown, stream
from agend.cli.options import existing, last_config_option


@click.command()
@click.argument("agent", required=False)
@last_config_option
def chat(agent: str | None, config_path: Path) -> None:
    """Talk to AGENT here. Joins the running fleet, or runs one without Telegram until you leave.

    Type a button's number to press it. Ctrl-C cancels a turn, and Ctrl-D leaves.
    """
    try:
        asyncio.run(_join(agent))
    except FleetDown:
        from agend.cli.foreground import host_fleet

        host_fleet(existing(config_path), lambda: _join(agent))


async def _join(agent: str | None) -> None:
    async with stream("chat", agent=agent) as connection:
        await Client(connection).run()
