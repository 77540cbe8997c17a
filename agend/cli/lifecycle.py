"""agend stop, restart and reload"""

import contextlib
import time
from collections.abc import Callable

import click

from agend.cli.client import FleetDown, ask_running
from agend.control import protocol
from agend.errors import UserError
from agend.home import Home

PATIENCE_SECONDS = 30


@click.command()
def stop() -> None:
    """Stop the running fleet. Turns under way are reported at the next start."""
    try:
        ask_running("stop")
    except FleetDown:
        click.echo("The fleet is not running.")
        return
    _wait_until(lambda: not protocol.is_locked(Home.from_environment()), "stop")
    click.echo("Stopped.")


@click.command()
def restart() -> None:
    """Restart the running fleet where it runs, on the installed version and the present .env."""
    earlier = ask_running("health")["started_at"]
    ask_running("restart")

    def is_back() -> bool:
        with contextlib.suppress(UserError):
            return bool(ask_running("health")["started_at"] != earlier)
        return False

    _wait_until(is_back, "come back")
    click.echo("Restarted.")


@click.command()
def reload() -> None:
    """Apply fleet.yaml now. Saving the file does the same."""
    changes = ask_running("reload")
    for warning in changes.pop("warnings"):
        click.echo(f"Warning: {warning}", err=True)
    lines = [f"{kind.title()}: {', '.join(names)}" for kind, names in changes.items() if names]
    click.echo("\n".join(lines) or "Applied. No agent changed.")


def _wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise UserError(f"The fleet did not {what} in {PATIENCE_SECONDS} s. See `agend logs`.")
        time.sleep(0.1)
