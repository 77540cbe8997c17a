"""`agend backup`."""

from pathlib import Path

import click

from agend.cli.options import last_config_option
from agend.errors import UserError
from agend.home import Home


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@last_config_option
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, config_path: Path, force: bool) -> None:
    """Write the configuration, database, summaries, skills and wiki to FILE, a .tar.gz.

    It is safe while the fleet runs, and leaves out .env, workspaces, snapshots, logs and uploads.
    To restore, unpack it into an empty home and put .env back.
    """
    from agend.setup.backup import write_backup

    if file.exists() and not (force and file.is_file()):
        raise UserError(f"{file} exists. Choose another name, or replace a file with --force.")
    if not file.parent.is_dir():
        raise UserError(f"{file.parent} is not a directory. Create it first.")
    for name in write_backup(Home.from_environment(), config_path, file):
        click.echo(f"Masked a secret in the copy of {name}.")
    click.echo(f"Wrote {file}. It has no .env, so keep your tokens elsewhere.")
