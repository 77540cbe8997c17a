"""`agend login`."""

import shutil
import subprocess
from pathlib import Path

import click

from adapters.registry import BACKENDS, login_command
from adapters.session import BackendError, Launch
from agend.cli.options import last_config_option
from agend.config import Config, Instance, environment, load
from agend.config.checks import suggestion
from agend.config.models import programs_in
from agend.config.values import PLAIN_NAME_RULE, is_plain_name
from agend.errors import UserError
from agend.fleet.accounts import Account
from agend.home import Home
from agend.setup.clis import cli_environment


@click.command()
@click.argument("backend")
@click.argument("arguments", nargs=-1)
@click.option("--profile", metavar="NAME", help="A separate login, for `credential_profile`.")
@last_config_option
def login(backend: str, arguments: tuple[str, ...], profile: str | None, config_path: Path) -> None:
    """Run BACKEND's own login. ARGUMENTS after `--` are passed on to it.

    \b
    agend login claude-code
    agend login codex --profile work -- --device-auth
    """
    home = Home.from_environment()
    config = load(config_path, home)
    account = _account(config, backend, profile)
    env = cli_environment(environment(home, config_path), config.secret_names)
    is_new = bool(profile) and not account.folder(home).exists()
    try:
        launch = account.launch(home, env, _configured_command(config, account))
        command = [*login_command(backend, launch), *arguments]
        home.create()
        account.prepare(home)
    except BackendError as error:
        fix = f" Run: {error.failure.fix}" if error.failure.fix else ""
        raise UserError(f"{account.title} cannot be run: {error.failure.detail}.{fix}") from None
    if not _succeeds(command, launch):
        if is_new:  # or it would be offered at a usage limit
            shutil.rmtree(account.folder(home), ignore_errors=True)
        raise UserError(f"The login to {account.title} did not finish.")
    if names := [one.name for one in _instances(config) if Account.of(one) == account]:
        click.echo(f"Used by {', '.join(names)}. If one is awake, send it /restart.")
    elif profile:
        click.echo("It is offered at a usage limit. To put an agent on it, give it in fleet.yaml:")
        click.echo(f"  backend_options:\n    {backend}:\n      credential_profile: {profile}")


def _account(config: Config, backend: str, profile: str | None) -> Account:
    if backend not in BACKENDS:
        options = [config.backend_options, *(one.backend_options for one in _instances(config))]
        if any(backend in programs_in(one) for one in options):
            raise UserError(f"AgEnD cannot log {backend} in. Use that program's own command.")
        hint = suggestion(backend, BACKENDS)
        raise UserError(f"There is no such backend.{hint} Use one of: {', '.join(BACKENDS)}.")
    if profile is not None and not is_plain_name(profile):
        raise UserError(f"--profile takes a name such as work, not a path: {PLAIN_NAME_RULE}.")
    if profile and not BACKENDS[backend].profiles:
        raise UserError(f"{BACKENDS[backend].title} has only one login. Leave out --profile.")
    return Account(backend, profile or "")


def _instances(config: Config) -> list[Instance]:
    return [*config.instances.values(), *config.reviewers.values()]


def _configured_command(config: Config, account: Account) -> tuple[str, ...]:
    """That of an agent on this account, else of `defaults`, else of any on the backend."""
    backend = account.backend
    on_it = [one for one in _instances(config) if one.backend == backend]
    candidates = [
        *(one.options_for(backend) for one in on_it if Account.of(one) == account),
        config.backend_options.get(backend),
        *(one.options_for(backend) for one in on_it),
    ]
    return next((options.command for options in candidates if options), ())


def _succeeds(command: list[str], launch: Launch) -> bool:
    try:
        return subprocess.run(command, env=launch.env, check=False).returncode == 0
    except OSError as error:
        raise UserError(f"{command[0]} cannot be run: {error.strerror}.") from None
    except KeyboardInterrupt:
        return False
