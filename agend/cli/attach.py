"""agend attach"""

import asyncio
import os
import sys

import click

from adapters.transport.processes import FLEET_MARK
from agend.cli.client import accepted, stream
from agend.control import protocol
from agend.errors import UserError

# The CLI gets the fleet's logins and settings, and this terminal's abilities.
TERMINAL_VARIABLES = ("TERM", "COLORTERM", "TERM_PROGRAM", "TMUX", "LANG", "LC_ALL", "SSH_TTY")


@click.command()
@click.argument("agent")
def attach(agent: str) -> None:
    """Open AGENT's conversation in its CLI's own interface. Chat messages wait until you leave."""
    opening = asyncio.run(_take_over(agent))
    env = opening["env"] | {n: os.environ[n] for n in TERMINAL_VARIABLES if n in os.environ}
    env.pop(FLEET_MARK)  # or a restart of the fleet would end it
    sys.stdout.flush()
    try:
        os.chdir(opening["directory"])
        os.execvpe(opening["command"][0], opening["command"], env)
    except OSError as error:
        raise UserError(f"Cannot open {agent}'s CLI: {error}. See `agend doctor`.") from None


async def _take_over(agent: str) -> protocol.Json:
    async with stream("attach", agent=agent, pid=os.getpid()) as connection:
        while (reply := await connection.receive()) and "waiting" in reply:
            click.echo(f"Waiting for {agent} to finish its turn…")
    return accepted(reply)
