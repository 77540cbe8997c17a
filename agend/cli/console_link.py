"""Gets a link to the running fleet's console, prints it, and opens it."""

import os
import sys
from subprocess import DEVNULL, Popen

import click

from agend.cli.client import accepted, stream


async def show_link(agent: str | None = None, *, open_browser: bool = True) -> None:
    """Raises `FleetDown`."""
    async with stream("web", agent=agent) as connection:
        reply = accepted(await connection.receive())
    here, *tunnels = reply["links"]
    click.echo(f"This link opens the console once, within {reply['minutes']} minutes:\n{here}")
    for link in tunnels:
        click.echo(f"And this one, through your tunnel:\n{link}")
    if open_browser and _has_screen():
        # In a process of its own, which may wait for the browser, and which Ctrl-C here spares.
        command = [sys.executable, "-P", "-m", "webbrowser", "-t", here]
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _has_screen() -> bool:
    """Without one, Python would pick a text browser, which would use the link up unseen."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    is_at_a_mac = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
    return is_at_a_mac or any(map(os.environ.get, names))
