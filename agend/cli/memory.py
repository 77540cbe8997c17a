"""`agend memory`."""

import os
import re
from pathlib import Path
from typing import BinaryIO

import click

from agend.cli.client import ask
from agend.cli.deciding import decide
from agend.cli.options import agent_option, ids_argument, json_option, scope_options
from agend.cli.output import say, to_json, write_file
from agend.errors import UserError
from memory.files import decode

# Escaped as JSON, the largest file still fits one line of the control socket.
MAX_IMPORT_BYTES = 2 * 1024 * 1024
# What CLIs read: CLAUDE.md, CLAUDE.local.md, AGENTS.md, AGENTS.override.md, GEMINI.md.
_FOR_AGENTS = re.compile(r"(claude|agents|gemini)(\.\w+)?\.md", re.IGNORECASE)
# Where they keep instructions that hold in every project.
_PERSONAL_FOLDERS = (".claude", ".codex", ".gemini", ".kiro", ".config/opencode")
_PERSONAL_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME")


@click.group()
def memory() -> None:
    """Manage the rules that agents know. The fleet need not be running."""


@memory.command("list")
@agent_option
@json_option
def list_rules(agent: str | None, as_json: bool) -> None:
    """List active and pending rules."""
    listed = ask("memory.list", agent=agent)
    say(to_json(listed["rules"]) if as_json else listed["text"])


@memory.command()
@click.argument("words", metavar="RULE", nargs=-1, required=True)
@scope_options
def add(words: tuple[str, ...], scope: str | None, agent: str | None, project: str | None) -> None:
    """Add a rule. With no option, it reaches every agent."""
    say(ask("memory.add", text=" ".join(words), scope=scope, agent=agent, project=project))


@memory.command()
@click.argument("rule_id", metavar="ID")
def show(rule_id: str) -> None:
    """Show a rule's evidence and history."""
    say(ask("memory.show", id=rule_id))


@memory.command()
@ids_argument
def forget(ids: tuple[str, ...]) -> None:
    """Forget rules, and withdraw them from agents that know them."""
    say(ask("memory.forget", ids=ids))


@memory.command()
@ids_argument
def approve(ids: tuple[str, ...]) -> None:
    """Approve pending rules, or `all`."""
    decide("memory.decide", ids, approve=True)


@memory.command()
@ids_argument
def reject(ids: tuple[str, ...]) -> None:
    """Reject pending rules, or `all`."""
    decide("memory.decide", ids, approve=False)


@memory.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@agent_option
def export(file: str | None, agent: str | None) -> None:
    """Write the rules as Markdown, to FILE or standard output."""
    markdown = ask("memory.export", agent=agent)
    if file in (None, "-"):
        click.echo(markdown, nl=False)
    else:
        write_file(Path(str(file)), markdown)


@memory.command("import")
@click.argument("file", type=click.File("rb"))
@scope_options
def import_rules(file: BinaryIO, **scope: str | None) -> None:
    """Put the bullets of a CLAUDE.md or AGENTS.md up for approval, or restore an export.

    With no option, bullets are for the project that holds FILE. Those of your own
    ~/.claude/CLAUDE.md or ~/.codex/AGENTS.md, or of standard input (`-`), are for every agent.
    """
    from agend.markdown.bullets import bullets
    from memory.rules.import_export import is_export

    markdown, path = _read(file), Path(str(file.name))
    if is_export(markdown, for_agents=bool(_FOR_AGENTS.fullmatch(path.name))):
        if any(scope.values()):
            raise UserError("The file's headings name its scopes. Leave out the options.")
        say(ask("memory.import", markdown=markdown))
    elif found := bullets(markdown):  # read here, because a long file would stall the fleet
        say(ask("memory.suggest", bullets=found, folder=_project_folder(path), **scope))
    else:
        raise UserError("The file holds no rules. Each is a bullet, like `- Use pnpm`.")


def _read(file: BinaryIO) -> str:
    data = file.read(MAX_IMPORT_BYTES + 1)
    if len(data) > MAX_IMPORT_BYTES:
        raise UserError(f"{file.name} is over {MAX_IMPORT_BYTES >> 20} MB. Import it in parts.")
    try:
        return decode(data)
    except UnicodeDecodeError:
        raise UserError(f"{file.name} is not Unicode text. Save it as UTF-8.") from None


def _project_folder(file: Path) -> str | None:
    """None for a pipe, and for a file that holds in every project. A link counts where it is."""
    if not file.is_file() or file.is_relative_to("/dev"):
        return None
    home, folder = Path.home().resolve(), file.absolute().parent.resolve()
    personal = [home / name for name in _PERSONAL_FOLDERS]
    personal += [Path(value) for value in map(os.environ.get, _PERSONAL_VARIABLES) if value]
    if folder == home or any(folder.is_relative_to(one.resolve()) for one in personal):
        return None
    return str(folder.parent if folder.name in _PERSONAL_FOLDERS else folder)
