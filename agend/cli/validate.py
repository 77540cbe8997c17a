"""`agend validate`."""

from pathlib import Path

import click

from agend.cli.options import config_option, existing
from agend.home import Home


@click.command()
@config_option
def validate(config_path: Path | None) -> None:
    """Check fleet.yaml and .env, and list the keys that have no effect."""
    from agend.config import environment, load
    from agend.config.env import env_warnings, missing_keys
    from agend.config.layout import EARLIER_DEFAULTS

    home = Home.from_environment()
    usual = home.config if home.config.exists() else home.last_config
    config = load(existing(config_path or usual), home)
    variables = environment(home, config.path)
    warnings = [*config.warnings, *env_warnings(variables), *missing_keys(config, variables)]
    for warning in warnings:
        click.echo(f"Warning: {warning}")
    if config.changed_defaults:
        click.echo("Some defaults differ from the earlier AgEnD's. To restore one, add its line:")
        click.echo("  defaults:")
        for key in config.changed_defaults:
            click.echo(f"    {key}: {EARLIER_DEFAULTS[key]}")
    counts = _count(len(config.instances), "agent"), _count(len(warnings), "warning")
    click.echo(f"{config.path} is valid: {', '.join(counts)}.")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
