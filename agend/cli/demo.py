"""agend demo"""

import click


@click.command()
def demo() -> None:
    """An offline tour in a temporary home. It needs no account, and changes nothing of yours."""
    click.echo(
        "This is the real fleet and the agents' real programs, offline, in a temporary home.\n"
        "The model is scripted: the demo shows what AgEnD does, not what a model can do."
    )
    from agend.demo.tour import play, second_backend

    if second_backend() == "codex":
        click.echo("The agent shop is Claude Code, and docs is Codex.")
    else:
        click.echo(
            "Both agents are Claude Code. With the package openai-codex-cli-bin, one is Codex."
        )
    play()
    click.echo("That is the tour. `agend init` sets up a fleet of your own.")
