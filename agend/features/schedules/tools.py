"""The fleet tools for schedules."""

from collections.abc import Callable
from functools import partial

from pydantic import Field

from adapters.session import Json
from agend.features.schedules.editor import ScheduleChanges, ScheduleEditor
from agend.fleet.agent import Agent
from agend.fleet.tools import Arguments, Line, Tool, Toolbox, ToolSet
from agend.services.schedules.store import Schedule
from agend.wording import clip

# A hundred whole messages would not fit one reply.
LISTED_MESSAGE_CHARS = 80
LISTED_AT_ONCE = 40


class ScheduleArgs(Arguments):
    cron: str | None = Field(None, description="Five fields. Give this or `at`.")
    at: str | None = Field(None, description="Once: ISO 8601, HH:MM, or a delay such as +90m.")
    target: str | None = Field(None, description="An instance. By default, you.")
    label: str | None = None
    timezone: str | None = Field(None, description="IANA name. By default, the fleet's.")
    silent: bool | None = Field(None, description="Post nothing unless the turn fails.")
    notify: bool | None = Field(None, description="Post, and notify, only when there is news.")


class CreateScheduleArgs(ScheduleArgs):
    message: str


class ScheduleIdArgs(Arguments):
    id: Line


class UpdateScheduleArgs(ScheduleArgs, ScheduleIdArgs):
    message: str | None = None
    enabled: bool | None = None


class ListSchedulesArgs(Arguments):
    target: Line | None = None
    id: Line | None = Field(None, description="Show this one, with its whole message.")
    offset: int = Field(0, ge=0)


def _create(editor: ScheduleEditor, agent: Agent, args: CreateScheduleArgs) -> Json:
    return _brief(editor.create(ScheduleChanges(**args.model_dump()), agent))


def _update(editor: ScheduleEditor, agent: Agent, args: UpdateScheduleArgs) -> Json:
    return _brief(editor.update(args.id, ScheduleChanges(**args.model_dump(exclude={"id"})), agent))


def _delete(editor: ScheduleEditor, agent: Agent, args: ScheduleIdArgs) -> str:
    return f"Deleted schedule {editor.delete(args.id, agent).id}."


def _list(editor: ScheduleEditor, _: Agent, args: ListSchedulesArgs) -> Json:
    if args.id:
        return editor.find(args.id).to_json()
    found = [one for one in editor.all() if args.target in (None, one.target)]
    page = found[args.offset : args.offset + LISTED_AT_ONCE]
    return {"total": len(found), "schedules": [_brief(one) for one in page]}


def _brief(schedule: Schedule) -> Json:
    whole = schedule.to_json() | {"message": clip(schedule.message, LISTED_MESSAGE_CHARS)}
    return {key: value for key, value in whole.items() if value not in (None, "")}


def _as_caller(
    run: Callable[..., Json | str], editor: ScheduleEditor, agent: Agent, args: Arguments
) -> Json | str:
    return run(editor.for_agent(agent), agent, args)


def install(toolbox: Toolbox, editor: ScheduleEditor) -> None:
    send = "Send an instance a message later, or repeatedly."
    own = "a schedule that you made or that targets you."
    tools = (
        ("create_schedule", send, CreateScheduleArgs, _create),
        ("list_schedules", "List the fleet's schedules.", ListSchedulesArgs, _list),
        ("update_schedule", f"Change, pause or resume {own}", UpdateScheduleArgs, _update),
        ("delete_schedule", f"Delete {own}", ScheduleIdArgs, _delete),
    )
    for name, description, arguments, run in tools:
        toolbox.add(
            Tool(name, description, ToolSet.FULL, arguments, partial(_as_caller, run, editor))
        )
