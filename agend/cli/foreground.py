"""Runs a fleet in this process."""

import asyncio
import os
import sys
from pathlib import Path

import click

from agend import log, runtime
from agend.background import Routine
from agend.cli.console_link import show_link
from agend.cli.options import existing
from agend.config import environment, load
from agend.config.env import env_warnings
from agend.config.loader import refuse_skipping
from agend.errors import UserError
from agend.home import Home


def run_fleet(path: Path, *, console_at: str | None = None) -> None:
    """With `console_at`, it opens that agent's page in a browser."""
    home = Home.from_environment()
    config = load(existing(path), home)
    runtime.require_token(home, config)
    variables = dict(os.environ)

    def restart_if_sound(_: object) -> None:
        runtime.require_token(home, saved := load(existing(path), home))
        refuse_skipping(fleet.config.current, saved)
        fleet.restart.set()

    async def until_restart() -> None:
        if console_at:
            await show_link(console_at)
        await fleet.restart.wait()

    with runtime.open_fleet(home, config) as fleet:
        log.configure(home, fleet.redact, console=True)
        home.remember_config(path)
        click.echo(f"Running the fleet in {path}")
        for warning in (*config.warnings, *env_warnings(environment(home, path))):
            click.echo(f"Warning: {fleet.redact(warning)}", err=True)
        if config.channel is None and not console_at:
            click.echo("No Telegram channel is set up. Use `agend web` or `agend chat`.")
        fleet.server.requests["restart"] = restart_if_sound
        asyncio.run(runtime.run(fleet, until_restart))
    # In place, so that a terminal or a service manager keeps its process.
    if fleet.restart.is_set():
        command = [sys.executable, "-P", "-m", "agend", "start", "--config", str(path)]
        os.execve(sys.executable, command, variables)


def host_fleet(path: Path, during: Routine) -> None:
    """Without Telegram, and only for as long as `during` lasts."""
    home = Home.from_environment()
    with runtime.open_fleet(home, load(path, home), standby=True) as fleet:
        log.configure(home, fleet.redact, console=False)
        fleet.server.requests["restart"] = _refuse_restart
        asyncio.run(runtime.run(fleet, during))


def _refuse_restart(_: object) -> None:
    raise UserError(
        "This fleet is run by `agend web` or `agend chat`. End that, and run it or `agend start`."
    )
