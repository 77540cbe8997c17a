"""The questions of `agend init` for a new fleet, in order."""

import os
import shlex
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from adapters.registry import BACKENDS
from adapters.session import Permissions
from agend.config import environment, name_problem
from agend.config.loader import USUAL_TOKEN_NAMES
from agend.config.models import system_locale
from agend.control import protocol
from agend.errors import UserError
from agend.home import Home
from agend.locales import LOCALES
from agend.setup import pairing
from agend.setup.clis import Cli, cli_environment, probe_all
from agend.setup.findings import failed, ok, show
from agend.setup.first_fleet import RESERVED_NAMES, BotChat, FirstFleet, name_for
from agend.setup.questions import Flags, ask

CLAUDE_LOGINS = (
    "Anthropic restricts claude.ai logins in other products. Before you use one here, read\n"
    "    https://code.claude.com/docs/en/legal-and-compliance\n"
    "For unattended use, put ANTHROPIC_API_KEY in .env, or CLAUDE_CODE_OAUTH_TOKEN from "
    "`claude setup-token`."
)
FIRST_PROJECT = "my-project"


class Wizard:
    def __init__(self, home: Home, path: Path, flags: Flags) -> None:
        self._home = home
        self._path = path
        self._flags = flags

    def run(self) -> FirstFleet:
        self._check_flags()
        # The lock keeps a running fleet's messages from being read here instead.
        with protocol.exclusive(self._home):
            chat = None if self._flags.no_telegram else self._choose_chat()
            backend = self._choose_backend(chat)
            question = f"Language of the {'bot' if chat else 'fleet'}'s messages"
            locale = self._flags.locale or ask(question, system_locale(), LOCALES)
            project = self._choose_project()
            name = self._flags.name or name_for(project)
            fleet = FirstFleet(chat, backend, locale, name, project)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600, exist_ok=False)
            self._path.write_text(fleet.to_yaml(), encoding="utf-8")
        show(ok("Configuration", f"written to {self._path}"))
        return fleet

    def _check_flags(self) -> None:
        flags = self._flags
        if flags.name in RESERVED_NAMES:
            raise UserError(f"--name: `{flags.name}` has another use. Choose another name.")
        if flags.name is not None and (problem := name_problem(flags.name)):
            raise UserError(f"--name: {problem}.")
        if flags.project is not None and not _directory(flags.project).is_dir():
            raise UserError(f"--project: {flags.project} is not a directory. Create it first.")

    def _choose_chat(self) -> BotChat | None:
        with ExitStack() as stack:
            advice = " For no Telegram, run `agend init --no-telegram`."
            if not (bot := pairing.connect(stack, self._home, self._path, self._flags, advice)):
                return None
            bot.save_token(self._home)  # at once, so that a second try need not ask for it
            return pairing.pair(bot, self._flags)

    def _choose_backend(self, chat: BotChat | None) -> str:
        click.echo("\nLooking for coding CLIs…")
        variables = environment(self._home, self._path)
        env = cli_environment(variables, USUAL_TOKEN_NAMES | ({chat.token_name} if chat else set()))
        names = [self._flags.backend] if self._flags.backend else list(BACKENDS)
        statuses = probe_all(map(Cli, names), env)
        installed = {status.cli.backend: status for status in statuses if status.is_installed}
        for status in installed.values() or statuses:
            show(status.finding())
        if not installed:
            raise UserError("There is no CLI to run. Install one as above, then run this again.")
        best = min(installed, key=lambda name: installed[name].probe.failure is not None)
        if len(installed) > 1:
            best = ask("CLI for your agents", best, tuple(installed))
        for finding in installed[best].sandbox_findings([Permissions.WORKSPACE]):
            show(finding)
        if best == "claude-code":
            click.echo(CLAUDE_LOGINS)
        if installed[best].probe.failure:
            click.echo("Your agents cannot answer until that is mended. No restart is needed.")
        return best

    def _choose_project(self) -> Path:
        if self._flags.project is not None:
            return _directory(self._flags.project)
        fresh = self._home.workspace(self._flags.name or FIRST_PROJECT)
        while True:
            project = _directory(ask("Directory of your first project", str(fresh)))
            if project == fresh or project.is_dir():
                return project
            show(failed("Project", f"{project} is not a directory.", "Create it, or give another."))


def _directory(typed: str) -> Path:
    """A folder dragged into a terminal arrives quoted, or with its spaces escaped."""
    spellings = [typed.strip()]
    with suppress(ValueError):
        spellings.append(" ".join(shlex.split(typed)))
    paths = [Path(os.path.abspath(os.path.expanduser(one))) for one in spellings]  # noqa: PTH100, PTH111
    return next(filter(Path.is_dir, paths), paths[0])
