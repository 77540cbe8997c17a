"""`agend guard`."""

import os
import shlex

import click

from agend.cli.client import ask
from agend.cli.options import agent_option, json_option, scope_options
from agend.cli.output import say, to_json
from agend.errors import UserError
from agend.home import Home

OPERATORS = {"&&", "||", "|", ";", "&"}


class TakesWords(click.Command):
    """Its words are a command, such as `git reset --hard`, `ls -h` or `git checkout -- .`"""

    ignore_unknown_options = True

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args == ["-h"]:
            args = ["--help"]
        elif "--" in args:
            before = args[: args.index("--")]
            words = self.make_parser(ctx).parse_args(list(before))[0]["words"]
            if isinstance(words, tuple) and words:  # click drops the first `--`
                args.insert(len(before), "--")
        return super().parse_args(ctx, args)


@click.group()
def guard() -> None:
    """Manage what is stopped before it runs. The fleet need not be running."""


@guard.command("list")
@agent_option
@json_option
def list_guards(agent: str | None, as_json: bool) -> None:
    """List the guards in force and on offer, and how often each has fired."""
    listed = ask("guards.list", agent=agent)
    say(to_json(listed["guards"]) if as_json else listed["text"])


@guard.command(cls=TakesWords)
@click.argument("words", metavar="[COMMAND]", nargs=-1)
@click.option("--command", help="A program, its subcommands, and options that must be present.")
@click.option("--edit", metavar="GLOB", help="Files that may not be written.")
@click.option("--tool", metavar="GLOB", help="Tools that may not be called.")
@click.option("--finish", is_flag=True, help="Send back a turn that edited files without a test.")
@click.option("--action", type=click.Choice(["deny", "ask"]), help="Default: deny.")
@click.option("--unless", type=click.Choice(["tests_passed"]), help="When to let it pass.")
@click.option("--reason", help="Told to the model and to you.")
@scope_options
def add(
    words: tuple[str, ...],
    scope: str | None,
    agent: str | None,
    project: str | None,
    **options: str | bool | None,
) -> None:
    """Add a guard, as in `agend guard add git push`. With no option, every agent has it."""
    _refuse_agents()
    fields = {name: value for name, value in options.items() if value}
    if len(fields.keys() & {"command", "edit", "tool", "finish"}) + bool(words) != 1:
        raise click.UsageError("Give one of COMMAND, --edit, --tool and --finish, in quotes.")
    if words:
        fields["command"] = _command_line(words)
    if "finish" in fields:
        fields.setdefault("unless", "tests_passed")
    say(ask("guards.add", guard=fields, scope=scope, agent=agent, project=project))


@guard.command(cls=TakesWords)
@click.argument("words", metavar="PATTERN|ID", nargs=-1, required=True)
@agent_option
def remove(words: tuple[str, ...], agent: str | None) -> None:
    """Remove a guard. A rule that was learned stays, and is no longer enforced."""
    _refuse_agents()
    say(ask("guards.remove", name=_command_line(words), agent=agent))


@guard.command(cls=TakesWords)
@click.argument("words", metavar="COMMAND", nargs=-1, required=True)
@click.option("--agent", metavar="NAME", help="Default: the guards that every agent has.")
@json_option
def test(words: tuple[str, ...], agent: str | None, as_json: bool) -> None:
    """Say whether a shell command would be allowed, asked about or denied. It runs nothing.

    Quote the command, or put `--` before it, if it has an option of the same name as these.
    """
    tested = ask("guards.test", command=_command_line(words), agent=agent)
    say(to_json(tested["result"]) if as_json else tested["text"])


def _command_line(words: tuple[str, ...]) -> str:
    """One argument is a whole command line. Several have been through the shell already."""
    if words[0].startswith("-"):
        raise click.NoSuchOption(words[0])
    if len(words) == 1:
        return words[0]
    return " ".join(word if word in OPERATORS else shlex.quote(word) for word in words)


def _refuse_agents() -> None:
    """An agent that has been stopped may well try to be helpful."""
    from adapters.transport.processes import FLEET_MARK

    if os.environ.get(FLEET_MARK) == str(Home.from_environment().root):
        raise UserError("Only a person changes guards: with /guards, or in their own terminal.")
