"""`agend schedule`."""

from collections.abc import Callable

import click

from agend.cli.client import ask
from agend.cli.options import json_option
from agend.cli.output import table, to_json
from agend.control.protocol import Json
from agend.wording import clip

Handler = Callable[..., None]

MESSAGE_CHARS = 50

id_argument = click.argument("schedule_id", metavar="ID")


def settings_options(handler: Handler) -> Handler:
    options = (
        click.option("--cron", metavar="FIELDS", help='Repeat: "0 9 * * 1-5", "weekdays 9am".'),
        click.option("--at", metavar="TIME", help="Once: 2030-01-31T09:00, 9am or +90m."),
        click.option("--label", help="A short name."),
        click.option("--timezone", metavar="ZONE", help="An IANA name, such as Europe/Berlin."),
        click.option("--silent/--no-silent", default=None, help="Post only when the turn fails."),
        click.option(
            "--notify/--no-notify", default=None, help="Post, and notify, only when there is news."
        ),
        json_option,
    )
    for option in reversed(options):
        handler = option(handler)
    return handler


@click.group()
def schedule() -> None:
    """Manage scheduled messages. The fleet need not be running, but only then are they sent."""


@schedule.command("list")
@click.option("--target", metavar="AGENT", help="Only those for this agent.")
@json_option
def list_schedules(target: str | None, as_json: bool) -> None:
    """List the schedules."""
    found = ask("schedule.list", target=target)
    headings = ("ID", "TARGET", "WHEN", "ZONE", "NEXT", "MESSAGE")
    if as_json:
        click.echo(to_json(found))
    else:
        click.echo(table(headings, map(_row, found)) if found else "No schedules.")


@schedule.command()
@click.option("--target", metavar="AGENT", required=True, help="The agent that gets the message.")
@click.option("--message", required=True, help="What it is told.")
@settings_options
def add(as_json: bool, **changes: object) -> None:
    """Add a schedule, with --cron or --at."""
    _report("Added", ask("schedule.add", changes=changes), as_json)


@schedule.command()
@id_argument
@click.option("--target", metavar="AGENT", help="The agent that gets the message.")
@click.option("--message", help="What it is told.")
@settings_options
def update(schedule_id: str, as_json: bool, **changes: object) -> None:
    """Change what the options name, and keep the rest."""
    _report("Updated", ask("schedule.update", id=schedule_id, changes=changes), as_json)


@schedule.command()
@id_argument
def run(schedule_id: str) -> None:
    """Send a schedule's message now. One that repeats keeps its next time."""
    one = ask("schedule.run", id=schedule_id)
    spent = "" if one["cron"] else " It was to run once, so it will not run again."
    click.echo(f"Queued schedule {one['id']} for {one['target']}.{spent}")


@schedule.command()
@id_argument
def delete(schedule_id: str) -> None:
    """Delete a schedule."""
    click.echo(f"Deleted schedule {ask('schedule.delete', id=schedule_id)['id']}.")


@schedule.command()
@id_argument
def enable(schedule_id: str) -> None:
    """Resume a paused schedule."""
    _report("Enabled", ask("schedule.update", id=schedule_id, changes={"enabled": True}))


@schedule.command()
@id_argument
def disable(schedule_id: str) -> None:
    """Pause a schedule."""
    _report("Disabled", ask("schedule.update", id=schedule_id, changes={"enabled": False}))


def _report(verb: str, one: Json, as_json: bool = False) -> None:
    outlook = (
        f"Next run: {one['next_run']} ({one['timezone']})." if one["enabled"] else "It is paused."
    )
    click.echo(to_json(one) if as_json else f"{verb} schedule {one['id']}. {outlook}")


def _row(one: Json) -> tuple[object, ...]:
    return (
        one["id"],
        one["target"],
        ", ".join([one["cron"] or "once", *filter(one.get, ("silent", "notify"))]),
        one["timezone"],
        one["next_run"] or "paused",
        clip(one["label"] or one["message"], MESSAGE_CHARS),
    )
