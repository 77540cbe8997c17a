"""The fleet tools for schedules."""

from functools import partial

from pydantic import Field

from adapters.session import Json
from agend.features.schedules.planner import Changes, Planner
from agend.features.schedules.store import Schedule
from agend.fleet.tools import Arguments, Line, Tool, ToolSet, offer
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.wording import clip

# A hundred whole messages would not fit one reply.
LISTED_MESSAGE_CHARS = 80
LISTED_AT_ONCE = 40


class Settings(Arguments):
    cron: str | None = Field(None, description="Five fields. Give this or `at`.")
    at: str | None = Field(None, description="Once: ISO 8601, HH:MM, or a delay such as +90m.")
    target: str | None = Field(None, description="An instance. By default, you.")
    label: str | None = None
    timezone: str | None = Field(None, description="IANA name. By default, the fleet's.")
    silent: bool | None = Field(None, description="Post nothing unless the turn fails.")


class Creation(Settings):
    message: str


class Which(Arguments):
    id: Line


class Update(Settings, Which):
    message: str | None = None
    enabled: bool | None = None


class Query(Arguments):
    target: Line | None = None
    id: Line | None = Field(None, description="Show this one, with its whole message.")
    offset: int = Field(0, ge=0)


def _create(planner: Planner, agent: Agent, args: Creation) -> Json:
    return _brief(planner.create(Changes(**args.model_dump()), agent))


def _update(planner: Planner, agent: Agent, args: Update) -> Json:
    return _brief(planner.update(args.id, Changes(**args.model_dump(exclude={"id"})), agent))


def _delete(planner: Planner, agent: Agent, args: Which) -> str:
    return f"Deleted schedule {planner.delete(args.id, agent).id}."


def _list(planner: Planner, _: Agent, args: Query) -> Json:
    if args.id:
        return planner.find(args.id).to_json()
    found = [one for one in planner.schedules.all() if args.target in (None, one.target)]
    page = found[args.offset : args.offset + LISTED_AT_ONCE]
    return {"total": len(found), "schedules": [_brief(one) for one in page]}


def _brief(schedule: Schedule) -> Json:
    whole = schedule.to_json() | {"message": clip(schedule.message, LISTED_MESSAGE_CHARS)}
    return {key: value for key, value in whole.items() if value not in (None, "")}


def install(fleet: Fleet, planner: Planner) -> None:
    own = "a schedule that you made or that targets you."
    tools = (
        ("create_schedule", "Send an instance a message later, or repeatedly.", Creation, _create),
        ("list_schedules", "List the fleet's schedules.", Query, _list),
        ("update_schedule", f"Change, pause or resume {own}", Update, _update),
        ("delete_schedule", f"Delete {own}", Which, _delete),
    )
    offer(
        fleet,
        [
            Tool(name, description, ToolSet.FULL, arguments, partial(run, planner))
            for name, description, arguments, run in tools
        ],
    )
