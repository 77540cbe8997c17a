"""The `agend` command. Each subcommand is imported only when it runs, to keep start-up quick."""

import atexit
import gc
import io
import sys
from pkgutil import resolve_name

import click
from click.shell_completion import CompletionItem

from agend import __version__

# Name: where the click command is under agend.cli, and its line in --help.
COMMANDS = {
    "init": ("init:init", "Set up a first agent, or add a Telegram bot"),
    "login": ("login:login", "Log a CLI in, or a separate profile of it"),
    "demo": ("demo:demo", "See it work, offline, against a scripted model"),
    "start": ("start:start", "Run the fleet in the foreground"),
    "stop": ("lifecycle:stop", "Stop the running fleet"),
    "restart": ("lifecycle:restart", "Restart the running fleet"),
    "reload": ("lifecycle:reload", "Apply fleet.yaml to the running fleet"),
    "chat": ("chat:chat", "Talk to an agent in the terminal"),
    "web": ("web:web", "Open the console in a browser"),
    "attach": ("attach:attach", "Open an agent's conversation in its own CLI"),
    "handoff": ("handoff:handoff", "Send this directory's terminal session to its agent"),
    "health": ("health:health", "Report whether the fleet is well"),
    "status": ("health:status", "Show what each agent is doing"),
    "ls": ("health:ls", "List the agents"),
    "logs": ("logs:logs", "Show the log"),
    "validate": ("validate:validate", "Check fleet.yaml"),
    "doctor": ("doctor:doctor", "Check everything, with a fix for each failure"),
    "memory": ("memory:memory", "List, add, forget, export and import rules"),
    "guard": ("guard:guard", "List, add, remove and test guards"),
    "reflection": ("reflection:reflection", "See and decide the reviewer's proposals"),
    "schedule": ("schedule:schedule", "Manage scheduled messages"),
    "transcript": ("transcript:transcript", "Print a CLI's transcript as events"),
    "gatekeeper": ("gatekeeper:gatekeeper", "Summarise a history file, with no model"),
    "backup": ("backup:backup", "Archive the home, without secrets"),
    "install": ("service:install", "Run the fleet as a user service"),
    "uninstall": ("service:uninstall", "Remove that service"),
    "completion": ("completion:completion", "Print a shell completion script"),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            from difflib import get_close_matches

            if not ctx.resilient_parsing and (near := get_close_matches(cmd_name, COMMANDS, n=1)):
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
            return None
        command: click.Command = resolve_name(f"agend.cli.{COMMANDS[cmd_name][0]}")
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Unlike a plain group's, it imports no command."""
        return [
            CompletionItem(name, help=summary)
            for name, (_, summary) in COMMANDS.items()
            if name.startswith(incomplete)
        ] + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="agend %(version)s")
def cli() -> None:
    """Run coding agents from Telegram or a browser. Data lives in $AGEND_HOME (~/.agend)."""


def main() -> None:
    atexit.register(gc.freeze)  # Python's last collection would search every module, only to exit
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that is not UTF-8
    try:
        cli(prog_name="agend")
    except Exception as error:
        from agend.cli.failures import explain

        if (explanation := explain(error)) is None:
            sys.excepthook(type(error), error, error.__traceback__)  # to the log, once it is open
            explanation = f"This is a bug in AgEnD ({type(error).__name__}). See `agend logs`."
        sys.exit(f"Error: {explanation}")
