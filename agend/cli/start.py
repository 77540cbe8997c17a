"""agend start"""

import sys
from pathlib import Path

import click

from agend.cli.foreground import run_fleet
from agend.cli.options import config_option
from agend.config import load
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
    path = config_path or home.config
    run_fleet(path, console_at=_first_page(path, home) if or_init else None)


def _first_page(path: Path, home: Home) -> str | None:
    """A fleet that has only the console opens it again, as it did when it was set up."""
    config = load(path, home)
    is_wanted = config.web.enabled and not config.channels and sys.stdin.isatty()
    return next(iter(config.instances), None) if is_wanted else None


def _filled_in(path: Path, home: Home) -> Path | None:
    if not path.exists():
        return None
    channel = load(path, home).channel
    return None if channel and channel.chat is None else path


def _first_run(ctx: click.Context) -> None:
    from agend.cli.demo import demo
    from agend.cli.init import init

    if sys.stdin.isatty():
        ctx.invoke(init)
    else:
        ctx.invoke(demo)
        click.echo("It asks questions, so run it, or `make run`, in a terminal.")
