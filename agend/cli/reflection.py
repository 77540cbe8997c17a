"""`agend reflection`."""

import click

from agend.cli.client import FleetDown, ask, ask_running
from agend.cli.deciding import decide
from agend.cli.options import agent_option, ids_argument, json_option
from agend.cli.output import say, to_json
from agend.cli.score import score


@click.group(invoke_without_command=True)
@agent_option
@click.pass_context
def reflection(context: click.Context, agent: str | None) -> None:
    """Show the counters and the last reviews, or decide on proposals."""
    if context.invoked_subcommand is None:
        say(ask("reflection.overview", agent=agent))
    elif agent:
        raise click.UsageError("Name the agent after the subcommand.")


reflection.add_command(score)


@reflection.command()
@agent_option
@json_option
def pending(agent: str | None, as_json: bool) -> None:
    """List the proposals that wait for you."""
    found = ask("reflection.pending", agent=agent)
    say(to_json(found["proposals"]) if as_json else found["text"])


@reflection.command()
@click.argument("proposal_id", metavar="ID")
def show(proposal_id: str) -> None:
    """Show a proposal in full, with its evidence."""
    say(ask("reflection.show", id=proposal_id))


@reflection.command()
@ids_argument
def approve(ids: tuple[str, ...]) -> None:
    """Approve proposals, or `all`."""
    decide("reflection.decide", ids, approve=True)


@reflection.command()
@ids_argument
def reject(ids: tuple[str, ...]) -> None:
    """Reject proposals, or `all`."""
    decide("reflection.decide", ids, approve=False)


@reflection.command()
@click.argument("agent", required=False)
def run(agent: str | None) -> None:
    """Review one agent's work now, or every agent's."""
    try:
        ask_running("reflection.run", agent=agent)
        say("Reviewing now. `agend reflection` will show how it went.")
    except FleetDown:
        ask("reflection.run", agent=agent)
        say("The fleet is not running. The review will begin when it starts.")
