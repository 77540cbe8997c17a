"""agend health, status and ls"""

from itertools import groupby

import click

from agend.cli.client import FleetDown, ask, ask_running
from agend.cli.options import json_option
from agend.cli.output import table, to_json
from agend.control.protocol import Json
from agend.errors import UserError
from agend.home import Home
from agend.locales import Translator
from agend.printable import printable
from agend.wording import age, some_of
from memory import integrity

FILES_SHOWN = 5


@click.command()
@json_option
@click.pass_context
def health(ctx: click.Context, as_json: bool) -> None:
    """Report whether the fleet is well. Exits 1 when it is down or has an issue."""
    try:
        report = ask_running("health")
    except FleetDown:
        issue = {"reason": "The fleet is not running.", "remedy": "Run `agend start`."}
        if problem := integrity.inspect(Home.from_environment().database):
            issue = {"reason": f"{issue['reason']} {problem.reason}", "remedy": problem.remedy}
        report = {"running": False, "instances": {}, "issues": [issue | {"agent": None}]}
    click.echo(to_json(report) if as_json else _summary(report))
    ctx.exit(1 if report["issues"] else 0)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show who needs you, who failed, who is working and who has finished."""
    report = ask_running("health")
    click.echo(to_json(report) if as_json else _overview(report))


@click.command()
@json_option
def ls(as_json: bool) -> None:
    """List the agents, whether or not the fleet is running."""
    try:
        instances = ask_running("health")["instances"]
    except FleetDown:
        stopped = {"state": "stopped", "activity": ""}
        instances = {name: agent | stopped for name, agent in ask("health")["instances"].items()}
    agents = [{"name": name} | agent for name, agent in sorted(instances.items())]
    columns = ("name", "backend", "state", "topic_id", "working_directory")
    rows = [[agent[column] or "-" for column in columns] for agent in agents]
    headings = ("AGENT", "BACKEND", "STATE", "TOPIC", "DIRECTORY")
    click.echo(to_json(agents) if as_json else table(headings, rows))


def _summary(report: Json) -> str:
    agents = report["instances"].values()
    stopped = [agent for agent in agents if agent["state"] in ("paused", "failed")]
    healthy = [agent for agent in agents if agent["healthy"] and agent not in stopped]
    lines = [
        "● Fleet running" if report["running"] else "○ Fleet not running",
        f"Instances: {len(healthy)} healthy",
        f"Issues: {len(report['issues'])}",
        f"Stopped: {len(stopped)}",
    ]
    for issue in report["issues"]:
        who = f"{issue['agent']}: " if issue["agent"] else ""
        lines += ["", f"✗ {who}{issue['reason']}", f"  {issue['remedy']}"]
    return printable("\n".join(lines))


def _overview(report: Json) -> str:
    if "locale" not in report:
        raise UserError("An older version of AgEnD is running. Run `agend restart`.")
    agents, text, sections = report["instances"], Translator(report["locale"]), []
    for group, members in groupby(agents, lambda name: agents[name]["group"]):
        blocks = [_block(name, agents[name], text) for name in members]
        heading = text("overview.heading", group=text(f"overview.{group}"), count=len(blocks))
        sections.append("\n".join([heading, *blocks]))
    return printable("\n\n".join(sections) or "The fleet has no agents.")


def _block(name: str, agent: Json, text: Translator) -> str:
    title = [
        name,
        agent["since"] and age(agent["since"], text),
        agent["queued"] and text("progress.queued", count=agent["queued"]),
        agent["link"],
    ]
    changed = agent["changed"] and f"✏️ {some_of(agent['changed'], FILES_SHOWN)}"
    details = filter(None, [agent["last_line"], *agent["notes"], changed])
    return "\n    ".join(["  " + " · ".join(filter(None, title)), *details])
