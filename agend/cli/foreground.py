"""Runs a fleet in this process, for `agend start` and the end of `agend init`."""

import asyncio
import os
import sys
from pathlib import Path

import click

from agend import log, runtime
from agend.cli.options import existing
from agend.config import environment, load
from agend.config.env import env_warnings
from agend.config.loader import refuse_skipping
from agend.home import Home


def run_fleet(path: Path) -> None:
    home = Home.from_environment()
    config = load(existing(path), home)
    runtime.require_token(home, config)
    restart, variables = asyncio.Event(), dict(os.environ)

    def restart_if_sound(_: object) -> None:
        runtime.require_token(home, saved := load(existing(path), home))
        refuse_skipping(fleet.config.current, saved)
        restart.set()

    with runtime.open_fleet(home, config) as fleet:
        log.configure(home, fleet.redact, console=True)
        home.remember_config(path)
        click.echo(f"Running the fleet in {path}")
        for warning in (*config.warnings, *env_warnings(environment(home, path))):
            click.echo(f"Warning: {fleet.redact(warning)}", err=True)
        if config.channel is None:
            click.echo("No Telegram channel is set up. Talk to the agents with `agend chat`.")
        fleet.server.requests["restart"] = restart_if_sound
        asyncio.run(runtime.run(fleet, restart.wait))
    if restart.is_set():  # in place, so that a terminal or a service manager keeps its process
        command = [sys.executable, "-P", "-m", "agend", "start", "--config", str(path)]
        os.execve(sys.executable, command, variables)
