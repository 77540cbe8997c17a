"""The two ways to ask for an agent, and the person's approval."""

import json
import shlex
from dataclasses import asdict, replace
from pathlib import Path
from uuid import uuid4

from pydantic import AliasChoices, Field

from adapters.registry import BACKENDS
from adapters.session import Permissions
from agend.config.instances import FILE_PREFIX
from agend.errors import UserError
from agend.features.spawning.building import build, tell_caller
from agend.features.spawning.plan import Plan, check, least, locate, worktree_for
from agend.fleet.tools import Arguments, Line, Texts, Tool, ToolSet, offer
from agend.fleet.agent import Agent
from agend.messaging.buttons import Action
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Command, Press

MAX_WAITING = 10  # requests from one agent
MAX_PROMPT_CHARS = 2_000  # the person reads all of it before approving
MAX_TAGS = 20
_PLAIN_QUOTES = str.maketrans("“”", '""')  # as phones type them


class Creation(Arguments):
    directory: str
    name: Line = Field(
        "",
        validation_alias=AliasChoices("name", "topic_name"),
        description="Default: the directory's name.",
    )
    description: Line = ""
    backend: Line = Field("", description=", ".join(BACKENDS))
    model: Line = ""
    tags: Texts = Field(default_factory=list, max_length=MAX_TAGS)
    branch: Line = Field("", description="Work in a new git worktree, on this branch.")
    permissions: Permissions | None = None
    system_prompt: str = Field("", alias="systemPrompt", max_length=MAX_PROMPT_CHARS)


def create_instance(agent: Agent, args: Creation) -> str:
    fleet, plan = agent.fleet, _plan_for(agent, args)
    check(fleet, plan)
    waiting = fleet.chat.buttons.messages(_key(agent.name))
    if any(key.startswith(_key(agent.name, plan.name)) for key in waiting):
        raise UserError(f"The person has yet to answer about {plan.name}.")
    if len(waiting) >= MAX_WAITING:
        raise UserError(f"The person has yet to answer {MAX_WAITING} such requests of yours.")
    _ask(fleet, plan, fleet.text("cooperation.wants_agent", caller=agent.name, name=plan.name))
    return f"The person is asked about {plan.name}. Their answer will start a new turn of yours."


def spawn_command(call: Call) -> None:
    fleet = call.fleet
    try:
        words = shlex.split(call.args.translate(_PLAIN_QUOTES))
    except ValueError:
        words = []
    if len(words) not in (2, 3):
        raise UserError(fleet.text("cooperation.spawn_usage", known=", ".join(BACKENDS)))
    name, typed, *backend = words
    places = [locate(fleet, typed, base) for base in fleet.config.project_roots or [Path.home()]]
    directory = next(filter(Path.exists, places), places[0])
    settings = {"backend": backend[0].lower()} if backend else {}
    plan = Plan(name, str(directory), call.place, settings=settings)
    if directory.exists():
        build(fleet, plan)
    else:  # it may be a slip of the thumb
        check(fleet, plan)
        _ask(fleet, plan, fleet.text("cooperation.confirm_agent", name=name))


def approve(press: Press) -> str:
    plan = Plan(**press.data)
    if plan.caller:
        allowed = press.fleet.agent_named(plan.caller).settings.permissions
        level = least(allowed, Permissions(plan.settings["permissions"]))
        plan = replace(plan, settings=plan.settings | {"permissions": level})
    build(press.fleet, plan)
    return press.fleet.text("cooperation.approved")


def deny(press: Press) -> str:
    plan = Plan(**press.data)
    tell_caller(press.fleet, plan, f"The person declined the agent {plan.name}. Do not ask again.")
    return press.fleet.text("cooperation.denied")


def _plan_for(agent: Agent, args: Creation) -> Plan:
    fleet, own = agent.fleet, agent.settings.permissions
    if args.permissions and least(args.permissions, own) is not args.permissions:
        raise UserError(f"A new agent cannot have more than your own permissions, {own}.")
    if any(piece.strip().startswith(FILE_PREFIX) for piece in args.system_prompt.split(",")):
        raise UserError(f"systemPrompt must be the text itself, without {FILE_PREFIX}")
    given = args.model_dump_json()
    if fleet.redact(given) != given:
        raise UserError("The request seems to hold a secret, and fleet.yaml is no place for one.")
    keys = {"description", "backend", "model", "tags", "system_prompt"}
    settings = args.model_dump(include=keys, by_alias=True, exclude_defaults=True)
    settings["permissions"] = args.permissions or least(own, Permissions.WORKSPACE)
    directory = locate(fleet, args.directory, agent.settings.working_directory)
    name = args.name or "-".join(filter(None, [directory.name, *args.branch.split("/")]))
    plan = Plan(name, str(directory), agent.place, agent.name, settings=settings)
    if not args.branch:
        return plan
    worktree = str(worktree_for(fleet, directory, name))
    return replace(plan, directory=worktree, source=str(directory), branch=args.branch)


def _ask(fleet: Fleet, plan: Plan, question: str) -> None:
    text = fleet.text
    lines = [question, f"📁 {plan.directory}"]
    if plan.branch:
        lines.append(text("cooperation.as_worktree", path=plan.source, branch=plan.branch))
    elif not Path(plan.directory).exists():
        lines.append(text("cooperation.new_folder"))
    # Quoted, so that a value cannot pass for another line of the question.
    settings = "\n".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in plan.settings.items()
    )
    key = _key(plan.caller, plan.name) + uuid4().hex
    message = Message(
        plan.place, "\n".join(lines), Priority.APPROVAL, code=settings, buzz=True, key=key
    )
    yes = Action(text("cooperation.create"), "spawn.approve", asdict(plan))
    fleet.chat.post(message, [[yes, Action(text("cooperation.deny"), "spawn.deny", asdict(plan))]])


def _key(*names: str) -> str:
    return "/".join(["spawn", *names, ""])  # no name holds a slash


def install(fleet: Fleet) -> None:
    description = "Ask the person to add an agent to the fleet."
    offer(fleet, [Tool("create_instance", description, ToolSet.FULL, Creation, create_instance)])
    fleet.tables.commands["spawn"] = Command(spawn_command, "cooperation.spawn_command")
    fleet.tables.actions.update({"spawn.approve": approve, "spawn.deny": deny})
