"""`agend attach`: the person takes the conversation to their terminal, and AgEnD reads along."""

import asyncio
from functools import partial

import psutil

from adapters.session import BackendError, Json
from adapters.transport.processes import is_alive
from agend.errors import UserError
from agend.features.answers import explain
from agend.fleet.agent import Agent, Hold, State
from agend.fleet.bus import FleetStarted
from agend.fleet.control import Connection
from agend.fleet.fleet import Fleet
from agend.fleet.spec import spec_for

ATTACHED = "attached"
CHECK_SECONDS = 0.2


async def attach(fleet: Fleet, params: Json, connection: Connection) -> None:
    """It lasts as long as the terminal's process does, even if the fleet restarts meanwhile."""
    agent, terminal = fleet.agent_named(params["agent"]), psutil.Process(params["pid"])
    if ATTACHED in agent.holds:
        raise UserError(f"{agent.name} is already attached in another terminal.")
    if agent.busy:
        connection.send({"waiting": True})
    async with agent.between_turns():
        opening = await _opening(agent)
        _hold(agent)
        try:
            await agent.link.sleep()
            await agent.outside.catch_up()  # AgEnD's own prompts must not pass for typed ones
            agent.store.set(ATTACHED, [terminal.pid, terminal.create_time()])
            connection.send(opening)
            await _read_along(agent, terminal)
        finally:
            agent.release(ATTACHED)


async def _opening(agent: Agent) -> Json:
    """How the terminal opens the conversation. Raises `UserError` before anything is stopped."""
    backends, spec, saved = agent.fleet.backends, spec_for(agent), agent.conversation
    here = (agent.settings.backend, str(spec.directory))
    if saved.session_id is None or (saved.backend, saved.directory) != here:
        raise UserError(f"{agent.name} has no conversation yet. Send it a message first.")
    if agent.link.has_background_work:
        raise UserError(
            f"{agent.name} has work running in the background, which attaching would end. "
            "Wait for it, or send /cancel in its topic."
        )
    try:
        command = (await backends.get(agent.settings)).attach_command(spec)
    except BackendError as error:
        raise UserError(" ".join(explain(agent, error.failure))) from None
    return {"command": command, "directory": str(spec.directory), "env": dict(backends.env)}


def resume_attachments(fleet: Fleet, _: FleetStarted) -> None:
    for agent in fleet.agents.values():
        if saved := agent.store.get(ATTACHED):
            _hold(agent)
            agent.outside.attached = True
            fleet.spawn(partial(_resume, agent, *saved))


async def _resume(agent: Agent, pid: int, created: float) -> None:
    try:
        terminal = psutil.Process(pid)
        is_same = terminal.create_time() == created
    except psutil.Error:
        is_same = False
    async with agent.between_turns():
        await _read_along(agent, terminal if is_same else None)
        agent.release(ATTACHED)


def _hold(agent: Agent) -> None:
    agent.hold(ATTACHED, Hold(State.ATTACHED, agent.fleet.text("lifecycle.attached")))


async def _read_along(agent: Agent, terminal: psutil.Process | None) -> None:
    agent.outside.attached = True
    while terminal and is_alive(terminal):
        await asyncio.sleep(CHECK_SECONDS)
    await agent.outside.catch_up()
    await agent.outside.finish()
    agent.outside.attached = False
    agent.store.set(ATTACHED, None)


def install(fleet: Fleet) -> None:
    fleet.tables.streams["attach"] = partial(attach, fleet)
    fleet.bus.subscribe(FleetStarted, partial(resume_attachments, fleet))
