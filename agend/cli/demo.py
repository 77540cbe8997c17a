"""agend demo"""

import shlex

import click

from agend.home import Home
from agend.locales import LOCALES


@click.command()
@click.option("--web", is_flag=True, help="A busy fleet to click through in the browser.")
@click.option("--no-open", is_flag=True, help="With --web: only print the link.")
@click.option(
    "--locale",
    type=click.Choice(LOCALES, case_sensitive=False),
    help="With --web: the console's language.  [default: en]",
)
def demo(web: bool, no_open: bool, locale: str | None) -> None:
    """An offline tour in a temporary home. It needs no account, and changes nothing of yours."""
    if not web and (no_open or locale):
        raise click.UsageError("--no-open and --locale go with --web.")
    click.echo(
        "This is the real fleet and the agents' real programs, offline, in a temporary home.\n"
        "The model is scripted: the demo shows what AgEnD does, not what a model can do."
    )
    if web:
        _show_console(locale or "en", open_browser=not no_open)
    else:
        _tour()


def _tour() -> None:
    from agend.demo.tour import play, second_backend

    if second_backend() == "codex":
        click.echo("The agent shop is Claude Code, and docs is Codex.")
    else:
        click.echo(
            "Both agents are Claude Code. With the package openai-codex-cli-bin, one is Codex."
        )
    play()
    click.echo("That is the tour. `agend init` sets up a fleet of your own.")


def _show_console(locale: str, *, open_browser: bool) -> None:
    from agend.cli.console_link import show_link
    from agend.demo.busy import show
    from agend.setup.first_fleet import system_time_zone

    async def invite(home: Home) -> None:
        await show_link(open_browser=open_browser)
        click.echo(
            f"For another link: AGEND_HOME={shlex.quote(str(home.root))} agend web\n"
            "The agents set to work over the next half minute. Ctrl-C ends it and removes it all."
        )

    click.echo("The shop and its history are invented: the rules, costs, schedules and tasks.\n")
    show.run(locale, system_time_zone(), invite)
    click.echo("\nThat was the demo. `agend init` sets up a fleet of your own.")
