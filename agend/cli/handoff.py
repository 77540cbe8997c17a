"""agend handoff"""

import asyncio
import shlex
from pathlib import Path

import click

from adapters.registry import BACKENDS
from agend.cli.client import accepted, stream
from agend.control.protocol import Json
from agend.errors import UserError
from agend.printable import printable


@click.command()
@click.option(
    "--agent", metavar="NAME", help="Which agent, if several work here, or a new one's name."
)
@click.option("--yes", "-y", is_flag=True, help="Create the agent without asking.")
def handoff(agent: str | None, yes: bool) -> None:
    """Send this directory's latest terminal session to its agent, and go on from the phone."""
    here = str(Path.cwd())
    reply = asyncio.run(_request("handoff", directory=here, agent=agent))
    if "agent" not in reply:
        directory, backend = reply["directory"], reply["backend"]
        name = agent or Path(directory).name
        if above := reply.get("above"):
            click.echo(f"{above} works higher up, but a session goes on only where it began.")
        question = f"Create the agent {name} ({BACKENDS[backend].title}) for {directory}?"
        if not (yes or _confirm(question)):
            raise UserError("Nothing was sent. `agend handoff --yes` creates the agent unasked.")
        asyncio.run(_request("spawn", name=name, directory=directory, backend=backend))
        reply = asyncio.run(_request("handoff", directory=here, agent=name))
    when = "once its turn has ended" if reply["busy"] else "now"
    click.echo(f"{reply['agent']} takes up “{printable(reply['title'])}” {when}.")
    click.echo(f"Go on in its topic{': ' + reply['link'] if reply['link'] else '.'}")
    click.echo(f"To come back to the desk, run: agend attach {shlex.quote(reply['agent'])}")


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question, default=True)
    except click.Abort:  # there is no keyboard, as when a CLI runs it
        click.echo()
        return False


async def _request(call: str, **params: object) -> Json:
    async with stream(call, **params) as connection:
        return accepted(await connection.receive())
