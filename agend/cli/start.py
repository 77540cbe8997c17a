"""agend start"""

import asyncio
import os
import sys
from pathlib import Path

import click

from agend import log, runtime
from agend.cli.options import config_option, existing
from agend.config import environment, load
from agend.config.env import env_warnings
from agend.home import Home


@click.command()
@config_option
@click.option(
    "--or-init",
    is_flag=True,
    help="Prefer ./fleet.yaml once it is filled in; with no configuration, set one up.",
)
@click.pass_context
def start(ctx: click.Context, config_path: Path | None, or_init: bool) -> None:
    """Run the fleet in the foreground, until Ctrl-C or SIGTERM."""
    home = Home.from_environment()
    if or_init and config_path is None:
        config_path = _filled_in(Path("fleet.yaml").absolute(), home)
        if config_path is None and not home.config.exists():
            _first_run(ctx)
            return
    run_fleet(config_path or home.config)


def run_fleet(path: Path) -> None:
    home = Home.from_environment()
    config = load(existing(path), home)
    runtime.require_token(home, config)
    restart, variables = asyncio.Event(), dict(os.environ)

    def restart_if_sound(_: object) -> None:
        runtime.require_token(home, load(existing(path), home))
        restart.set()

    async def until_restart() -> None:
        await restart.wait()

    with runtime.open_fleet(home, config) as fleet:
        log.configure(home, fleet.redact, console=True)
        home.remember_config(path)
        click.echo(f"Running the fleet in {path}")
        for warning in (*config.warnings, *env_warnings(environment(home, path))):
            click.echo(f"Warning: {fleet.redact(warning)}", err=True)
        if config.channel is None:
            click.echo("No Telegram channel is set up. Talk to the agents with `agend chat`.")
        fleet.server.requests["restart"] = restart_if_sound
        asyncio.run(runtime.run(fleet, until_restart))
    if restart.is_set():  # in place, so that a terminal or a service manager keeps its process
        command = [sys.executable, "-P", "-m", "agend", "start", "--config", str(path)]
        os.execve(sys.executable, command, variables)


def _filled_in(path: Path, home: Home) -> Path | None:
    if not path.exists():
        return None
    channel = load(path, home).channel
    return None if channel and channel.group_id is None else path


def _first_run(ctx: click.Context) -> None:
    from agend.cli.demo import demo
    from agend.cli.init import init

    if sys.stdin.isatty():
        ctx.invoke(init)
    else:
        ctx.invoke(demo)
        click.echo("It asks questions, so run it, or `make run`, in a terminal.")
