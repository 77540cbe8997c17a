"""`agend doctor`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from agend.cli.options import last_config_option
from agend.cli.output import to_json
from agend.home import Home
from agend.setup.findings import Level, show


@click.command()
@last_config_option
@click.option("--topics", is_flag=True, help="Post and delete a silent message in each topic.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as a JSON array.")
def doctor(config_path: Path, topics: bool, as_json: bool) -> None:
    """Check the configuration, the bot, the group, the CLIs and the stored data.

    Each failure comes with its fix, and makes the exit status 1.
    """
    from agend import log
    from agend.setup.doctor import examine

    log.silence()
    findings = []
    for finding in examine(Home.from_environment(), config_path, post_in_topics=topics):
        findings.append(finding)
        if not as_json:
            show(finding)
    if as_json:
        click.echo(to_json(list(map(asdict, findings))))
    if any(finding.level is Level.FAILED for finding in findings):
        sys.exit(1)
