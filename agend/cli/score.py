"""`agend reflection score`."""

import sys
from pathlib import Path

import click

from agend.cli.options import existing, json_option, last_config_option
from agend.cli.output import to_json
from agend.home import Home
from agend.printable import printable


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--agent", help="Score this agent's reviewer. Default: the first agent's.")
@click.option("--reviewer", help="Score this reviewer instead.")
@last_config_option
@json_option
def score(
    file: Path, agent: str | None, reviewer: str | None, config_path: Path, as_json: bool
) -> None:
    """Score a reviewer on a file of labelled corrections.

    It calls the model about three times for each line, and leaves your memory alone. It exits 1
    unless both goals are met.
    """
    import asyncio

    from agend import log
    from agend.config import load
    from agend.scoring import report
    from agend.scoring.corrections import read_corrections
    from agend.scoring.scratch import borrow_reviewer
    from agend.scoring.trials import planned, run_trials

    if agent and reviewer:
        raise click.UsageError("Give --agent or --reviewer, not both.")
    log.silence()
    corrections, home = read_corrections(file), Home.from_environment()
    config = load(existing(config_path), home)

    async def run() -> bool:
        async with borrow_reviewer(home, config, agent, reviewer) as model:
            length, hidden = len(planned(corrections)), not sys.stderr.isatty()
            with click.progressbar(length=length, file=sys.stderr, hidden=hidden) as bar:
                tallies = report.tally(await run_trials(corrections, model, lambda: bar.update(1)))
        if as_json:
            click.echo(to_json(report.as_json(model.title, tallies)))
        else:
            click.echo(printable(model.redact(report.as_text(model.title, tallies))))
        return all(one.meets_goals for one in tallies)

    if not asyncio.run(run()):
        sys.exit(1)
