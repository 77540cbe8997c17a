"""The options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from agend.errors import UserError
from agend.home import Home


def _absolute(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """A shell leaves the `~` of `--config=~/fleet.yaml` as it is."""
    return path and (path.expanduser() if path.parts[:1] == ("~",) else path).absolute()


def _or_last(ctx: click.Context, option: click.Parameter, path: Path | None) -> Path:
    return _absolute(ctx, option, path) or Home.from_environment().last_config


_config = partial(
    click.option, "--config", "config_path", type=click.Path(dir_okay=False, path_type=Path)
)
config_option = _config(callback=_absolute, help="Default: $AGEND_HOME/fleet.yaml.")
last_config_option = _config(
    callback=_or_last, help="Default: the file last started, or $AGEND_HOME/fleet.yaml."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
agent_option = click.option("--agent", metavar="NAME", help="Only what concerns this agent.")
ids_argument = click.argument("ids", nargs=-1, required=True)


def scope_options(command: Callable[..., None]) -> Callable[..., None]:
    scopes = click.Choice(["user", "project", "agent"])
    for option in (
        click.option("--project", metavar="NAME", help="A memory_project, or an absolute path."),
        click.option("--agent", metavar="NAME", help="The agent, or an agent of the project."),
        click.option("--scope", type=scopes, help="Whom it reaches."),
    ):
        command = option(command)
    return command


def existing(config_path: Path) -> Path:
    """`load` reads a missing file as an empty fleet, which nobody means to run or check."""
    try:
        config_path.stat()
    except FileNotFoundError:
        raise UserError(
            f"{config_path} does not exist. Run `agend init`, or name a file with --config."
        ) from None
    return config_path
