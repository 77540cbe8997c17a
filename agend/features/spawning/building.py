"""Makes an agent that was agreed to. Each step can be repeated, so a restart finishes the job."""

import asyncio
from dataclasses import asdict
from functools import partial
from pathlib import Path

from agend.config import set_values
from agend.errors import UserError
from agend.features.cooperation.courier import notify
from agend.git import Git, GitError
from agend.features.spawning.plan import Plan, check, entry_for, written
from agend.fleet.bus import FleetStarted
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.store import persist

_AGREED = "spawning.agreed"  # plans by name, until they are built or fail


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(FleetStarted, lambda _: _resume(fleet))


def build(fleet: Fleet, plan: Plan) -> None:
    """Raises `UserError` now, or reports later in the place where it was asked for."""
    check(fleet, plan)
    agreed = fleet.store.get(_AGREED, {})
    if plan.name in agreed:
        raise UserError(fleet.text("cooperation.name_taken", name=plan.name))
    fleet.store.set(_AGREED, agreed | {plan.name: asdict(plan)})
    fleet.spawn(partial(_build, fleet, plan))


def tell_caller(fleet: Fleet, plan: Plan, news: str) -> None:
    if caller := fleet.agents.get(plan.caller):
        notify(caller, fleet.redact.certain(news))


def _resume(fleet: Fleet) -> None:
    for saved in fleet.store.get(_AGREED, {}).values():
        fleet.spawn(partial(_build, fleet, Plan(**saved)))


async def _build(fleet: Fleet, plan: Plan) -> None:
    try:
        await persist(fleet.db, partial(_reload, fleet))  # a broken file is not added to
        await _make_directory(fleet, plan)
        await persist(fleet.db, partial(_add, fleet, plan))
    except (UserError, GitError, OSError) as error:
        await persist(fleet.db, partial(_fail, fleet, plan, str(error)))


async def _make_directory(fleet: Fleet, plan: Plan) -> None:
    directory = Path(plan.directory)
    if not plan.branch:
        await asyncio.to_thread(directory.mkdir, parents=True, exist_ok=True)
    elif not await asyncio.to_thread((directory / ".git").exists):
        git = await Git.inside(Path(plan.source), fleet.backends.env)
        if await git.resolve(f"refs/heads/{plan.branch}"):
            await git.run("worktree", "add", "--quiet", plan.directory, plan.branch)
        else:
            await git.run("worktree", "add", "--quiet", "-b", plan.branch, plan.directory)


def _add(fleet: Fleet, plan: Plan) -> None:
    instances = written(fleet, "instances")
    if plan.name not in instances:
        set_values(fleet.config.path, {("instances", plan.name): entry_for(fleet, plan)})
    elif (instances[plan.name] or {}).get("working_directory") != plan.directory:
        raise UserError(fleet.text("cooperation.name_taken", name=plan.name))
    _reload(fleet)
    agent = fleet.agent_named(plan.name)
    fleet.chat.post(Message(agent.place, fleet.text("cooperation.welcome", path=plan.directory)))
    _conclude(fleet, plan, fleet.text("cooperation.created", name=plan.name))
    tell_caller(fleet, plan, f"The person approved the agent {plan.name}. It is ready for work.")


def _reload(fleet: Fleet) -> None:
    fleet.tables.requests["reload"]({})


def _fail(fleet: Fleet, plan: Plan, reason: str) -> None:
    _conclude(fleet, plan, fleet.text("cooperation.not_created", name=plan.name, reason=reason))
    tell_caller(fleet, plan, f"The agent {plan.name} could not be created: {reason!r}")


def _conclude(fleet: Fleet, plan: Plan, report: str) -> None:
    others = {name: one for name, one in fleet.store.get(_AGREED, {}).items() if name != plan.name}
    fleet.store.set(_AGREED, others or None)
    fleet.chat.post(Message(plan.place, report, Priority.REPLY))
