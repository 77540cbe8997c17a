"""`agend install` and `agend uninstall`."""

import sys
from pathlib import Path

import click

from agend.cli.options import existing, last_config_option
from agend.control import protocol
from agend.errors import UserError
from agend.home import Home
from agend.setup.service import manager_for, program_for
from memory.files import write_atomically


@click.command()
@last_config_option
@click.option("--print", "only_print", is_flag=True, help="Print the service's file, and stop.")
@click.option("--start/--no-start", default=True, help="Also start it now.")
@click.option("--allow-sleep", is_flag=True, help="Let an idle Mac sleep, and the bot with it.")
def install(config_path: Path, only_print: bool, start: bool, allow_sleep: bool) -> None:
    """Run the fleet as a systemd user service or a launchd agent, with this shell's PATH."""
    home = Home.from_environment()
    manager = manager_for(home)
    definition = manager.definition(program_for(home, config_path, keep_awake=not allow_sleep))
    if only_print:
        click.echo(definition, nl=False)
        return
    needed = _check_that_it_can_start(home, config_path)
    is_new = not manager.file.exists()
    if start and is_new and (client := protocol.connect(home)):
        client.close()
        raise UserError("The fleet is running by hand. Run `agend stop`, then this again.")
    home.create()
    write_atomically(manager.file, definition)
    try:
        manager.enable(start=start)
    except UserError:
        if is_new:
            manager.file.unlink()
        raise
    click.echo(f"Installed {manager.file}.")
    click.echo(f"It runs {config_path} {'now and ' if start else ''}at each login.")
    click.echo(manager.advice)
    for warning in manager.warnings(needed):
        click.echo(f"Warning: {warning}", err=True)


@click.command()
def uninstall() -> None:
    """Stop and remove the service. The configuration and all data stay."""
    manager = manager_for(Home.from_environment())
    if not manager.file.exists():
        click.echo(f"No service is installed: there is no {manager.file}.")
        return
    manager.remove()
    click.echo(f"Removed {manager.file}.")


def _check_that_it_can_start(home: Home, path: Path) -> list[Path]:
    """Returns the paths that it will need."""
    from agend.config import environment, load

    config = load(existing(path), home)
    tokens = [channel.bot_token_env for channel in config.channels.values()]
    if tokens and not any(map(environment(home, path).get, tokens)):
        raise UserError(
            f"A service does not get your shell's variables. "
            f"Add {tokens[0]}=TOKEN to {home.env_file}."
        )
    projects = (agent.working_directory for agent in config.instances.values())
    return [Path(sys.prefix), home.root, path, *projects]
