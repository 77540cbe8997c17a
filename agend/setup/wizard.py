"""The questions of `agend init`, in order. A question whose flag was given is not asked."""

import os
import secrets
import shlex
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import click

from adapters.registry import BACKENDS
from adapters.session import Permissions
from agend.channels.telegram.setup import BadToken, Heard, SetupBot
from agend.config import environment, name_problem, set_env
from agend.config.loader import USUAL_TOKEN_NAMES
from agend.config.models import ANONYMOUS_ADMIN, BOT_TOKEN_ENV, system_locale
from agend.control import protocol
from agend.errors import UserError
from agend.home import Home
from agend.locales import LOCALES
from agend.setup.clis import Cli, cli_environment, probe_all
from agend.setup.findings import Finding, Level, failed, ok, show
from agend.setup.first_fleet import RESERVED_NAMES, FirstFleet, name_for
from agend.setup.group import check_group

CODE_LIFE_SECONDS = 15 * 60
CLAUDE_LOGINS = (
    "Anthropic restricts claude.ai logins in other products. Before you use one here, read\n"
    "    https://code.claude.com/docs/en/legal-and-compliance\n"
    "For unattended use, put ANTHROPIC_API_KEY in .env, or CLAUDE_CODE_OAUTH_TOKEN from "
    "`claude setup-token`."
)
RECHECK_SECONDS = 2
FIRST_PROJECT = "my-project"


@dataclass(frozen=True, slots=True)
class Flags:
    api_root: str
    token: str | None = None
    group_id: int | None = None
    owner: int | None = None
    chat_id: int | None = None
    backend: str | None = None
    locale: str | None = None
    project: str | None = None
    name: str | None = None


class Wizard:
    def __init__(self, home: Home, path: Path, flags: Flags) -> None:
        self._home = home
        self._path = path
        self._flags = flags
        self._can_ask = sys.stdin.isatty()

    def run(self) -> FirstFleet:
        self._check_flags()
        # The lock keeps a running fleet's messages from being read here instead.
        with protocol.exclusive(self._home), ExitStack() as stack:
            bot, token_name = self._connect(stack)
            chat, owner = self._pair(bot)
            if chat != owner:  # a private chat has its user's id
                chat = self._wait_for_rights(bot, chat)
            backend = self._choose_backend(token_name)
            locale = self._flags.locale or self._ask(
                "Language of the bot's messages", system_locale(), LOCALES
            )
            project = self._choose_project()
            name = self._flags.name or name_for(project)
            fleet = FirstFleet(
                token_name, self._flags.api_root, chat, owner, backend, locale, name, project
            )
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600, exist_ok=False)
            self._path.write_text(fleet.to_yaml(), encoding="utf-8")
        show(ok("Configuration", f"written to {self._path}"))
        return fleet

    def _check_flags(self) -> None:
        flags = self._flags
        if os.path.lexists(self._path):
            raise UserError(
                f"{self._path} exists, and is never overwritten. "
                "Run `agend start` to use it, or move it away to begin again."
            )
        if flags.chat_id and (flags.group_id or flags.owner):
            raise UserError("--chat-id goes in place of --group-id and --owner.")
        if (flags.group_id is None) != (flags.owner is None):
            raise UserError("Give both --group-id and --owner, or neither to have them found.")
        if str(flags.owner) == ANONYMOUS_ADMIN:
            raise UserError("--owner: every anonymous admin shares that id. Give your own.")
        if flags.name in RESERVED_NAMES:
            raise UserError(f"--name: `{flags.name}` has another use. Choose another name.")
        if flags.name is not None and (problem := name_problem(flags.name)):
            raise UserError(f"--name: {problem}.")
        if flags.project is not None and not _directory(flags.project).is_dir():
            raise UserError(f"--project: {flags.project} is not a directory. Create it first.")

    def _ask(self, question: str, default: str, choices: tuple[str, ...] = ()) -> str:
        if not self._can_ask:
            return default
        kind = click.Choice(choices, case_sensitive=False) if choices else str
        return str(click.prompt(f"\n{question}", default, type=kind))

    def _connect(self, stack: ExitStack) -> tuple[SetupBot, str]:
        stored = environment(self._home, self._path)
        token = self._flags.token or {**os.environ, **stored}.get(BOT_TOKEN_ENV)
        while True:
            token = (token or self._ask_for_token()).strip()
            try:
                bot = stack.enter_context(SetupBot(token, self._flags.api_root, stored))
                break
            except BadToken as problem:
                if self._flags.token or not self._can_ask:
                    raise
                show(failed("Bot", problem.cause, problem.fix))
                token = None
        # Another bot's token may be there already, and is not ours to replace.
        names = (BOT_TOKEN_ENV + (f"_{n}" if n > 1 else "") for n in count(1))
        name = next(name for name in names if stored.get(name, token) == token)
        set_env(self._home.env_file, name, token)
        show(ok("Bot", f"@{bot.username}. Its token is in {self._home.env_file}"))
        return bot, name

    def _ask_for_token(self) -> str:
        if not self._can_ask:
            raise UserError(f"No terminal to ask in. Set {BOT_TOKEN_ENV}, or give --token.")
        click.echo("Make a bot: open https://t.me/BotFather, send /newbot, and copy the token.")
        return str(click.prompt("Bot token (not shown as you paste)", hide_input=True))

    def _pair(self, bot: SetupBot) -> tuple[int, int]:
        if self._flags.chat_id:
            return self._flags.chat_id, self._flags.chat_id
        if self._flags.group_id and self._flags.owner:
            return self._flags.group_id, self._flags.owner
        if bot.has_webhook():
            detail = "A webhook sends this bot's messages to another program."
            if self._ask(f"{detail} Take the bot over?", "no", ("yes", "no")) == "no":
                raise UserError(f"{detail} Make a new bot with @BotFather, or remove the webhook.")
            bot.delete_webhook()
        while (heard := _wait_for_code(bot)).user_id is None:
            # The group has seen that code, so anyone there could now send it.
            fix = (
                "In the group, tap its name, then Edit, then Administrators, then your own name, "
                "and turn off Remain Anonymous. Then use the new code."
            )
            show(failed("Owner", "The code was sent anonymously.", fix))
        bot.acknowledge()
        show(ok("Owner", f"{heard.user_name} ({heard.user_id})"))
        return heard.chat_id, heard.user_id

    def _wait_for_rights(self, bot: SetupBot, group_id: int) -> int:
        shown: list[Finding] = []
        while True:
            group = bot.group(group_id)
            findings = check_group(group, bot.username, has_privacy_mode=bot.has_privacy_mode)
            news = [finding for finding in findings if finding not in shown]
            for finding in news:
                show(finding)
            if all(finding.level is not Level.FAILED for finding in findings):
                return group.id
            if not self._can_ask:
                raise UserError("The group is not ready. Do the above, then run this again.")
            if news:
                click.echo("Waiting for that…")
            shown = findings
            time.sleep(RECHECK_SECONDS)

    def _choose_backend(self, token_name: str) -> str:
        click.echo("\nLooking for coding CLIs…")
        variables = environment(self._home, self._path)
        env = cli_environment(variables, {token_name, *USUAL_TOKEN_NAMES})
        names = [self._flags.backend] if self._flags.backend else list(BACKENDS)
        statuses = probe_all(map(Cli, names), env)
        installed = {status.cli.backend: status for status in statuses if status.is_installed}
        for status in installed.values() or statuses:
            show(status.finding())
        if not installed:
            raise UserError("There is no CLI to run. Install one as above, then run this again.")
        best = min(installed, key=lambda name: installed[name].probe.failure is not None)
        if len(installed) > 1:
            best = self._ask("CLI for your agents", best, tuple(installed))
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
            project = _directory(self._ask("Directory of your first project", str(fresh)))
            if project == fresh or project.is_dir():
                return project
            show(failed("Project", f"{project} is not a directory.", "Create it, or give another."))


def _wait_for_code(bot: SetupBot) -> Heard:
    code = secrets.token_hex(5)
    # A command, because privacy mode hides other text from a bot that is not yet an admin.
    click.echo(
        "\nThe quickest start is a private chat. Open this link, and tap Start:\n"
        f"    https://t.me/{bot.username}?start={code}\n"
        "\nFor a topic for each agent, or for colleagues, use a group instead. Create one, tap its "
        "name,\nthen Edit, and turn on Topics. Then open this link and choose the group:\n"
        f"    https://t.me/{bot.username}?startgroup={code}&admin=manage_topics+pin_messages\n"
        f"Or add @{bot.username} to the group yourself, and send this there:\n"
        f"    /start@{bot.username} {code}\n"
        "\nWhoever sends the code becomes the owner. Waiting…"
    )
    for heard in bot.listen(CODE_LIFE_SECONDS):
        if code in heard.text.lower():
            return heard
    raise UserError("The code has expired. Run `agend init` again for a new one.")


def _directory(typed: str) -> Path:
    """A folder dragged into a terminal arrives quoted, or with its spaces escaped."""
    spellings = [typed.strip()]
    with suppress(ValueError):
        spellings.append(" ".join(shlex.split(typed)))
    paths = [Path(os.path.abspath(os.path.expanduser(one))) for one in spellings]  # noqa: PTH100, PTH111
    return next(filter(Path.is_dir, paths), paths[0])
